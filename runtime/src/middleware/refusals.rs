//! Turns replies in which a tool refuses into errors with a code, and waits if one asks for that.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::{Middleware, Next};
use crate::{Error, ErrorKind, Reply, Request};

/// A wait of zero mustn't become a busy loop.
const MIN_WAIT: Duration = Duration::from_millis(20);

pub struct Refusals {
    pub max_wait: Duration,
}

impl Middleware for Refusals {
    async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
        let started = Instant::now();
        loop {
            let result = next.run(request.clone()).await;
            let reply = result.as_ref().map_or_else(Error::reply, Some);
            let Some((refusal, reply)) = reply.and_then(|reply| Some((in_reply(reply)?, reply)))
            else {
                return result;
            };
            // The caller has said that this server's refusals mean that nothing was done.
            match refusal.retry_after().map(|wait| wait.max(MIN_WAIT)) {
                Some(wait) if started.elapsed().saturating_add(wait) <= self.max_wait => {
                    next.wait(wait).await?;
                }
                _ => return Err(refusal.with_reply(reply.clone())),
            }
        }
    }
}

fn in_reply(reply: &Reply) -> Option<Error> {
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
        let refusal = Error::ran(ErrorKind::Tool, message).with_retry_after(wait(error));
        return Some(code.into_iter().fold(refusal, Error::with_code));
    }
    let (code, _) = reply.text().split_once(": ").filter(|(code, _)| is_error && is_code(code))?;
    Some(Error::ran(ErrorKind::Tool, reply.text()).with_code(code))
}

fn wait(error: &Value) -> Option<Duration> {
    let milliseconds = error["retry_after_ms"].as_f64().map(|count| count / 1000.0);
    Duration::try_from_secs_f64(milliseconds.or(error["retry"]["after_s"].as_f64())?).ok()
}

fn is_code(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase())
        && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}
