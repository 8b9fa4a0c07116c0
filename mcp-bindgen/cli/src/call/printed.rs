//! What is printed of a reply. Snippets are built with this file too, so that they print alike.

use crate::{Content, Reply, Value};

/// The structured content if there is any, and else the text.
pub fn text<T>(reply: &Reply<T>) -> String {
    match reply.structured().map(|_| reply.value()) {
        Some(Value::String(text)) => text,
        Some(value) => format!("{value:#}"),
        None => reply.text().to_owned(),
    }
}

/// How many blocks [`text`] leaves out.
pub fn other_blocks<T>(reply: &Reply<T>) -> usize {
    reply.content().iter().filter(|block| !matches!(block, Content::Text(_))).count()
}
