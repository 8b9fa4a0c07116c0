//! Recognises replies in which a tool refuses, with a code and perhaps a time to wait.

use std::time::Duration;

use serde_json::Value;

use crate::{Error, ErrorKind, Reply};

pub fn in_reply(reply: &Reply) -> Option<Error> {
    let is_error = reply.raw.parts.is_error;
    let value = reply.value();
    let error = &value["error"];
    if value["success"] == false || is_error && error.is_object() {
        let code = match &error["code"] {
            Value::Null => None,
            Value::String(code) => Some(code.clone()),
            other => Some(other.to_string()),
        };
        let said =
            [&error["message"], error, &value["message"]].into_iter().find_map(Value::as_str);
        let message = code.iter().map(String::as_str).chain(said.or(Some("the tool refused")));
        let message = message.collect::<Vec<_>>().join(": ");
        return Some(
            Error::ran(ErrorKind::Tool, message).with_code(code).with_retry_after(wait(error)),
        );
    }
    let (code, _) = reply.text().split_once(": ").filter(|(code, _)| is_error && is_code(code))?;
    Some(Error::ran(ErrorKind::Tool, reply.text()).with_code(Some(code)))
}

fn wait(error: &Value) -> Option<Duration> {
    let milliseconds = error["retry_after_ms"].as_f64().map(|count| count / 1000.0);
    Duration::try_from_secs_f64(milliseconds.or(error["retry"]["after_s"].as_f64())?).ok()
}

fn is_code(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}
