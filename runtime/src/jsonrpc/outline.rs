//! The outer levels of a message that is too large, too deep or too broken to read.

const MAX_OUTLINE: usize = 4096;
/// No id, method or key that matters is longer.
const MAX_STRING: usize = 128;

/// Keeps the top level: `{"result":{},"id":7}`.
///
/// The id may come after the payload, and it is what says which call to fail.
#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    nesting: Nesting,
    /// Where the contents of the current string start in `kept`.
    string_start: usize,
}

impl Outline {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let was_in_string = self.nesting.in_string;
            if self.nesting.depth_of(byte) > 1 || self.kept.len() >= MAX_OUTLINE {
                continue;
            }
            let is_long = was_in_string && self.kept.len() - self.string_start >= MAX_STRING;
            match (was_in_string, self.nesting.in_string) {
                (true, true) if is_long => continue,
                (true, false) if is_long => self.kept.truncate(self.string_start),
                (false, true) => self.string_start = self.kept.len() + 1,
                _ => {}
            }
            self.kept.push(byte);
        }
    }

    /// Without digits at the end, which may be half of an id.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.kept)
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .to_owned()
    }
}

/// `json` with spaces for all that lies deeper than `depth`.
pub fn blank_below(depth: usize, mut json: Vec<u8>) -> Vec<u8> {
    let mut nesting = Nesting::default();
    json.iter_mut().filter(|byte| nesting.depth_of(**byte) > depth).for_each(|byte| *byte = b' ');
    json
}

#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    /// Takes the next byte. Brackets lie outside what they enclose.
    fn depth_of(&mut self, byte: u8) -> usize {
        let before = self.depth;
        match byte {
            _ if self.escaped => self.escaped = false,
            b'\\' => self.escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            b'{' | b'[' if !self.in_string => self.depth += 1,
            b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        before.min(self.depth)
    }
}
