//! Undoes one layer of escaping, and remembers where each byte came from.

use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Escaping {
    /// That of JSON, of Rust's `Debug`, of Python's `repr` and of regular expressions.
    Backslash,
    /// That of URLs.
    Percent,
}

pub struct Unescaped {
    pub text: Vec<u8>,
    /// Where each escape ends, in `text` and in the source.
    ends: Vec<(usize, usize)>,
}

impl Escaping {
    pub const ALL: [Self; 2] = [Self::Backslash, Self::Percent];

    /// `None` if `source` has no such escape. What isn't a valid one stays as it is.
    pub fn undo(self, source: &[u8]) -> Option<Unescaped> {
        let (mark, read): (u8, fn(&[u8]) -> _) = match self {
            Self::Backslash => (b'\\', after_backslash),
            Self::Percent => (b'%', |rest| Some((Unit::Byte(hex(rest.get(..2)?)? as u8), 2))),
        };
        let (mut text, mut ends, mut copied) = (Vec::new(), Vec::new(), 0);
        for at in memchr::memchr_iter(mark, source) {
            if at >= copied
                && let Some((unit, length)) = read(&source[at + 1..])
            {
                text.extend_from_slice(&source[copied..at]);
                match unit {
                    Unit::Byte(byte) => text.push(byte),
                    Unit::Char(c) => text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                }
                copied = at + 1 + length;
                ends.push((text.len(), copied));
            }
        }
        (copied > 0).then(|| {
            text.extend_from_slice(&source[copied..]);
            Unescaped { text, ends }
        })
    }
}

impl Unescaped {
    /// The part of the source that `range` of the text came from.
    pub fn source_of(&self, range: &Range<usize>) -> Range<usize> {
        let source = |at: usize| {
            let earlier = &self.ends[..self.ends.partition_point(|&(end, _)| end <= at)];
            earlier.last().map_or(at, |(end, source_end)| source_end + (at - end))
        };
        source(range.start)..source(range.end)
    }
}

enum Unit {
    Byte(u8),
    Char(char),
}

/// What the escape stands for, and its length without the backslash.
fn after_backslash(rest: &[u8]) -> Option<(Unit, usize)> {
    let byte = match *rest.first()? {
        b'u' => return unicode(&rest[1..]).map(|(c, length)| (Unit::Char(c), 1 + length)),
        b'x' => return Some((Unit::Byte(hex(rest.get(1..3)?)? as u8), 3)),
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 8,
        b'f' => 12,
        b'0' => 0,
        other if other.is_ascii_punctuation() || other == b' ' => other,
        _ => return None,
    };
    Some((Unit::Byte(byte), 1))
}

/// `{e9}`, `00e9`, or the two halves of a surrogate pair.
fn unicode(rest: &[u8]) -> Option<(char, usize)> {
    if let Some(inside) = rest.strip_prefix(b"{") {
        let digits = inside.iter().take(7).position(|&byte| byte == b'}')?;
        return Some((char::from_u32(hex(&inside[..digits])?)?, digits + 2));
    }
    let first = hex(rest.get(..4)?)?;
    char::from_u32(first).map(|c| (c, 4)).or_else(|| {
        let second = hex(rest.get(4..10)?.strip_prefix(b"\\u")?)?;
        Some((char::decode_utf16([first as u16, second as u16]).next()?.ok()?, 10))
    })
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)?))
}
