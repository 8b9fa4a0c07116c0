//! Keeps the top level of a message too large or too broken to read: `{"result":{},"id":7}`.
//!
//! The id may come after the payload, and it is what says which call to fail.

const MAX_OUTLINE: usize = 1024;

#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Outline {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let outer = self.depth;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if outer.min(self.depth) <= 1 && self.kept.len() < MAX_OUTLINE {
                self.kept.push(byte);
            }
        }
    }

    /// Without digits at the end, which may be half of an id.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.kept)
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .to_owned()
    }
}
