//! What to ask a server.

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::tool::Callee;

/// What to ask a server.
#[derive(Clone)]
pub struct Request {
    pub method: &'static str,
    /// The parameters other than `arguments` and a tool's name.
    pub params: Value,
    /// Serialised once, however often they are sent.
    pub arguments: Option<Arc<Box<RawValue>>>,
    pub callee: Callee,
    /// The arguments as the caller gave them, for a fake's handler.
    #[cfg(feature = "testing")]
    pub typed: Option<Arc<dyn std::any::Any + Send + Sync>>,
}

impl Request {
    pub fn new(method: &'static str, callee: Callee, params: Value) -> Self {
        Self {
            method,
            params,
            arguments: None,
            callee,
            #[cfg(feature = "testing")]
            typed: None,
        }
    }

    /// A request that changes nothing on the server, about `subject` if that isn't empty.
    pub fn read(method: &'static str, subject: &str, params: Value) -> Self {
        let mut callee = Callee { name: subject.to_owned().into(), ..Callee::default() };
        callee.hints.read_only = true;
        Self::new(method, callee, params)
    }

    pub fn is_tool_call(&self) -> bool {
        self.method == "tools/call"
    }

    pub fn tool(&self) -> Option<&str> {
        self.is_tool_call().then_some(&self.callee.name)
    }

    /// Whether it is about one tool, prompt or resource.
    pub fn has_subject(&self) -> bool {
        !self.callee.name.is_empty()
    }

    /// Every parameter but `arguments`.
    #[cfg(feature = "testing")]
    pub fn named_params(&self) -> Value {
        let mut params = self.params.clone();
        if let Some(tool) = self.tool() {
            params["name"] = tool.into();
        }
        params
    }

    pub fn arguments_value(&self) -> Value {
        let json = self.arguments.as_ref().map_or("{}", |raw| raw.get());
        serde_json::from_str(json).unwrap_or_default()
    }
}
