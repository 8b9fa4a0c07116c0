//! Finds a string among an enum's values.

use std::fmt;

/// A string that isn't one of an enum's values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnknownValue {
    /// The string that was given.
    pub found: String,
    /// The strings that would have done.
    pub expected: &'static [&'static str],
}

impl fmt::Display for UnknownValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected one of {:?}, found {:?}", self.expected, self.found)
    }
}

impl std::error::Error for UnknownValue {}

/// The one of `values` that stands where `text` does in `texts`.
pub fn look_up<T: Clone>(
    text: &str,
    texts: &'static [&'static str],
    values: &[T],
) -> Result<T, UnknownValue> {
    let known = texts.iter().zip(values).find(|(known, _)| **known == text);
    let unknown = || UnknownValue { found: text.into(), expected: texts };
    known.map(|(_, value)| value.clone()).ok_or_else(unknown)
}
