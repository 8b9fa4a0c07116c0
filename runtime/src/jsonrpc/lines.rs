//! Splits a stream into lines, in bounded memory and without copying a long one.

use super::into_text;
use super::outline::Outline;

const READ_SIZE: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Line {
    Whole(String),
    /// The outline so far of a line over the limit. It comes again as the line goes on.
    Oversized(String),
}

pub struct Lines {
    limit: usize,
    buffer: Vec<u8>,
    /// Where the current line starts.
    start: usize,
    /// Up to here, it has no newline.
    searched: usize,
    oversized: Option<Outline>,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { limit, buffer: Vec::new(), start: 0, searched: 0, oversized: None }
    }

    /// Where to append what comes next.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        (self.start, self.searched) = (0, self.searched - self.start);
        self.buffer.reserve(READ_SIZE);
        &mut self.buffer
    }
}

impl Iterator for Lines {
    type Item = Line;

    /// `None` until more has been appended.
    fn next(&mut self) -> Option<Line> {
        let newline = memchr::memchr(b'\n', &self.buffer[self.searched..]);
        let end = newline.map_or(self.buffer.len(), |at| self.searched + at);
        let next = end + usize::from(newline.is_some());
        self.searched = next;
        if next == self.start {
            return None;
        }

        if self.oversized.is_some() || end - self.start > self.limit {
            let outline = self.oversized.get_or_insert_default();
            outline.feed(&self.buffer[self.start..end]);
            let text = outline.text();
            self.oversized.take_if(|_| newline.is_some());
            self.start = next;
            if next == self.buffer.len() {
                (self.buffer, self.start, self.searched) = (Vec::new(), 0, 0);
            }
            return Some(Line::Oversized(text));
        }

        newline?;
        let line = if self.start == 0 && end > READ_SIZE {
            let rest = self.buffer.split_off(next);
            self.searched = 0;
            self.buffer.truncate(end);
            std::mem::replace(&mut self.buffer, rest)
        } else {
            self.buffer[std::mem::replace(&mut self.start, next)..end].to_vec()
        };
        Some(Line::Whole(into_text(line)))
    }
}
