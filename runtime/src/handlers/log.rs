//! A server's log messages.

use serde_json::Value;

use crate::secrets::Secrets;

/// A message that a server has logged, without its config's secrets.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Log {
    /// The server's name in the config.
    pub server: String,
    /// One of syslog's, from `debug` to `emergency`.
    pub level: String,
    /// The part of the server that wrote it.
    pub logger: Option<String>,
    /// Text, or any other JSON.
    pub data: Value,
}

impl Log {
    pub(crate) fn new(server: &str, mut params: Value, secrets: &Secrets) -> Self {
        secrets.redact_json(&mut params);
        Self {
            server: server.to_owned(),
            level: params["level"].as_str().unwrap_or("info").to_owned(),
            logger: params["logger"].as_str().map(str::to_owned),
            data: params.get_mut("data").map(Value::take).unwrap_or_default(),
        }
    }
}
