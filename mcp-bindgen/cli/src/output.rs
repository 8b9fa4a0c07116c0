//! Results go to stdout, and all else to stderr.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use mcp_bindgen_schema::text::visible;

/// Prints a result, and gives the exit status for success. The reader may leave, as `head` does.
pub fn print(text: impl Display) -> Result<u8> {
    let text = text.to_string();
    let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    match write!(io::stdout().lock(), "{text}{newline}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(0),
    }
}

pub fn json(value: &serde_json::Value) -> Result<u8> {
    print(format_args!("{value:#}"))
}

pub fn note(text: impl Display) {
    _ = writeln!(io::stderr().lock(), "{}", visible(&text.to_string()));
}

pub fn warning(text: impl Display) {
    note(format_args!("warning: {text}"));
}

pub fn error(text: impl Display) {
    note(format_args!("error: {text}"));
}

/// "1 tool", "2 tools".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
