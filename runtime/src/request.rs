//! What to ask a server.

use std::sync::Arc;

use mcp_bindgen_schema::Hints;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::tool::Callee;
use crate::{Error, ErrorKind};

/// A tool call, or another request such as a listing. Cloning it doesn't copy the arguments.
#[derive(Clone)]
pub struct Request {
    pub(crate) method: &'static str,
    /// The parameters other than `arguments`, `_meta` and a tool's name.
    pub(crate) params: Value,
    /// Serialised once, however often they are sent.
    pub(crate) arguments: Option<Arc<Box<RawValue>>>,
    pub(crate) meta: Map<String, Value>,
    pub(crate) callee: Callee,
}

impl Request {
    /// A request that changes nothing on the server, about `subject` if that isn't empty.
    pub(crate) fn read(method: &'static str, subject: &str, params: Value) -> Self {
        let mut callee = Callee { name: subject.to_owned().into(), ..Callee::default() };
        (callee.hints.read_only, callee.hints.destructive) = (true, false);
        Self { method, params, arguments: None, meta: Map::new(), callee }
    }

    pub(crate) fn call(callee: Callee) -> Self {
        Self {
            method: "tools/call",
            params: Value::Null,
            arguments: None,
            meta: Map::new(),
            callee,
        }
    }

    /// The JSON-RPC method, such as `tools/call`.
    pub fn method(&self) -> &str {
        self.method
    }

    /// The tool's name, if this is a tool call.
    pub fn tool(&self) -> Option<&str> {
        (self.method == "tools/call").then_some(&self.callee.name)
    }

    /// What is believed about its effects. Any request but a tool call is read-only.
    pub fn hints(&self) -> Hints {
        self.callee.hints
    }

    /// The arguments of a tool or a prompt.
    pub fn arguments(&self) -> Value {
        crate::reply::value_or_text(self.arguments_json())
    }

    /// The same, as the JSON text that is sent.
    pub fn arguments_json(&self) -> &str {
        self.arguments.as_ref().map_or("{}", |raw| raw.get())
    }

    /// Replaces the arguments. They have to be a JSON object.
    pub fn set_arguments(&mut self, arguments: impl Serialize) -> Result<(), Error> {
        self.set_serialized(to_raw_value(&arguments))
    }

    pub(crate) fn set_serialized(
        &mut self,
        arguments: serde_json::Result<Box<RawValue>>,
    ) -> Result<(), Error> {
        let object = arguments.and_then(|json| match json.get() {
            "null" => to_raw_value(&Map::new()),
            text if !text.starts_with('{') => {
                Err(serde::ser::Error::custom("they must be a JSON object"))
            }
            // Only a `RawValue` of the caller's can hold one, and it would end a stdio message.
            text if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() => {
                RawValue::from_string(text.replace(['\n', '\r'], " "))
            }
            _ => Ok(json),
        });
        let bad = |error| Error::not_sent(ErrorKind::Arguments, format!("bad arguments: {error}"));
        self.arguments = Some(Arc::new(object.map_err(bad)?));
        Ok(())
    }

    /// The parameters other than the arguments and `_meta`.
    pub fn params(&self) -> Value {
        let mut params = self.params.clone();
        self.tool().inspect(|tool| params["name"] = (*tool).into());
        params
    }

    /// What [`Request::set_meta`] has set.
    pub fn meta(&self) -> &Map<String, Value> {
        &self.meta
    }

    /// Sets a member of `_meta`. The protocol's own are refused.
    pub fn set_meta(&mut self, key: &str, value: impl Into<Value>) -> Result<(), Error> {
        if key == "progressToken" || key.starts_with("io.modelcontextprotocol/") {
            let message = format!("the client sets {key:?} in `_meta` itself; use another key");
            return Err(Error::not_sent(ErrorKind::Arguments, message));
        }
        self.meta.insert(key.to_owned(), value.into());
        Ok(())
    }

    /// The tool, prompt or resource that it is about.
    pub(crate) fn subject(&self) -> Option<&str> {
        Some(&*self.callee.name).filter(|name| !name.is_empty())
    }
}

/// Without the arguments, which may hold a secret.
impl std::fmt::Debug for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut request = f.debug_struct("Request");
        request.field("method", &self.method).field("tool", &self.tool()).finish_non_exhaustive()
    }
}
