//! What the tests share: misbehaving servers, scratch projects, and ways to watch processes.

pub mod http;
pub mod mock;
pub mod process;
pub mod scratch;

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_has(text: impl std::fmt::Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
