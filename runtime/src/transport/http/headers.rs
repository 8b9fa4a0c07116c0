//! The headers in which protocol 2026-07-28 repeats parts of a message.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::Request;

pub fn mirror(method: &str, request: Option<&Request>, headers: &mut HeaderMap) {
    let mut set = |name: &str, text: &str| {
        let name = HeaderName::try_from(name);
        headers.extend(name.ok().zip(HeaderValue::try_from(encode(text)).ok()));
    };
    set("mcp-method", method);
    let Some(request) = request else { return };
    let named = || ["name", "uri", "taskId"].iter().find_map(|key| request.params[key].as_str());
    request.tool().or_else(named).inspect(|name| set("mcp-name", name));

    if request.callee.headers.is_empty() {
        return;
    }
    let arguments = request.arguments();
    for argument in &request.callee.headers {
        let name = format!("mcp-param-{}", argument.header);
        match arguments.pointer(&argument.pointer) {
            Some(Value::String(text)) => set(&name, text),
            Some(scalar @ (Value::Bool(_) | Value::Number(_))) => set(&name, &scalar.to_string()),
            _ => {}
        }
    }
}

fn encode(text: &str) -> String {
    let plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    if plain { text.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}
