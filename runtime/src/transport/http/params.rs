//! `Mcp-Param-*` headers. rmcp adds them only for tools that it has seen listed.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderName, HeaderValue};
use serde_json::Value;

use super::Headers;
use crate::transport::Request;

pub fn mirror(request: &Request, headers: &mut Headers) {
    // rmcp sets this one for just the protocol versions that have the others.
    let modern = headers.contains_key(&HeaderName::from_static("mcp-method"));
    if !modern || request.callee.headers.is_empty() {
        return;
    }
    let arguments = request.arguments_value();
    for argument in &request.callee.headers {
        let text = match arguments.pointer(&argument.pointer) {
            Some(Value::String(text)) => encode(text),
            Some(scalar @ (Value::Bool(_) | Value::Number(_))) => scalar.to_string(),
            _ => continue,
        };
        let name = HeaderName::try_from(format!("mcp-param-{}", argument.header));
        headers.extend(name.ok().zip(HeaderValue::try_from(text).ok()));
    }
}

fn encode(text: &str) -> String {
    let plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    if plain { text.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}
