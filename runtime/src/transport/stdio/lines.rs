//! Splits a stream into lines, in bounded memory and without copying a long one.

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::transport::outline::Outline;

const READ_SIZE: usize = 64 << 10;

pub enum Line {
    Whole(String),
    /// The outline so far of a line over the limit. It comes again as the line goes on.
    Oversized(String),
}

pub struct Lines<R> {
    source: R,
    limit: usize,
    buffer: Vec<u8>,
    /// Where the current line starts.
    start: usize,
    /// Up to here, it has no newline.
    searched: usize,
    oversized: Option<Outline>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { source, limit, buffer: Vec::new(), start: 0, searched: 0, oversized: None }
    }

    /// `None` at the end of the stream. Safe to cancel.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            if let Some(line) = self.buffered() {
                return Some(line);
            }
            self.buffer.drain(..self.start);
            (self.start, self.searched) = (0, self.buffer.len());
            self.buffer.reserve(READ_SIZE);
            if self.source.read_buf(&mut self.buffer).await.ok()? == 0 {
                if self.buffer.is_empty() {
                    return None;
                }
                self.buffer.push(b'\n');
            }
        }
    }

    fn buffered(&mut self) -> Option<Line> {
        let newline = memchr::memchr(b'\n', &self.buffer[self.searched..]);
        let end = newline.map_or(self.buffer.len(), |at| self.searched + at);
        let next = end + usize::from(newline.is_some());
        if next == self.start {
            return None;
        }

        if self.oversized.is_some() || end - self.start > self.limit {
            let outline = self.oversized.get_or_insert_default();
            outline.feed(&self.buffer[self.start..end]);
            let text = outline.text();
            self.oversized.take_if(|_| newline.is_some());
            (self.buffer, self.start, self.searched) = (self.buffer[next..].to_vec(), 0, 0);
            return Some(Line::Oversized(text));
        }

        newline?;
        let line = if self.start == 0 && end > READ_SIZE {
            let rest = self.buffer.split_off(next);
            self.searched = 0;
            std::mem::replace(&mut self.buffer, rest)
        } else {
            let line = self.buffer[self.start..end].to_vec();
            (self.start, self.searched) = (next, next);
            line
        };
        Some(Line::Whole(crate::transport::into_text(line)))
    }
}
