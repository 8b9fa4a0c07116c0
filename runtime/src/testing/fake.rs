//! A server made of closures.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Answer, Double};
use crate::reply::RawReply;
use crate::request::Request;
use crate::tool::Packaging;
use crate::{Bindings, Error, ErrorKind, Spec, Tool};

/// An in-process server for the generated client `B`, which records its calls.
///
/// A handler's `Err` is a tool's error. A call to a tool without a handler fails.
pub struct Fake<B> {
    server: Arc<Server>,
    bindings: PhantomData<fn() -> B>,
}

/// Gives `None` for a call that didn't come with typed arguments.
type Handler = Arc<dyn Fn(&Request) -> Option<Result<Value, String>> + Send + Sync>;

pub(crate) struct Server {
    tools: &'static [&'static Spec],
    handlers: Mutex<HashMap<String, Handler>>,
    calls: Mutex<Vec<Request>>,
}

impl<B: Bindings> Default for Fake<B> {
    fn default() -> Self {
        let server =
            Server { tools: B::TOOLS, handlers: Mutex::default(), calls: Mutex::default() };
        Self { server: Arc::new(server), bindings: PhantomData }
    }
}

impl<B: Bindings> Fake<B> {
    /// A fake with no handlers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers a tool with its typed output.
    #[must_use]
    pub fn on<T: Tool<B, Output: Serialize>>(
        self,
        handler: impl Fn(&T) -> Result<T::Output, String> + Send + Sync + 'static,
    ) -> Self {
        self.on_typed(move |arguments: &T| {
            let output = serde_json::to_value(handler(arguments)?).map_err(|e| e.to_string())?;
            Ok(structured(match T::SPEC.packaging {
                Packaging::Bare => output,
                Packaging::Wrapped => json!({ "result": output }),
                Packaging::Quoted => json!({ "result": output.to_string() }),
            }))
        })
    }

    /// Answers a tool with text.
    #[must_use]
    pub fn on_text<T: Tool<B>>(
        self,
        handler: impl Fn(&T) -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        self.on_typed(move |arguments: &T| Ok(json!({ "content": text(&handler(arguments)?) })))
    }

    /// Answers a tool by name. Only such a handler can serve calls that come as JSON, as those of
    /// a toolbox do.
    #[must_use]
    pub fn on_json(
        self,
        tool: &str,
        handler: impl Fn(Value) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.with(
            tool,
            Arc::new(move |request| Some(handler(request.arguments_value()).map(structured))),
        )
    }

    fn on_typed<T: Tool<B>>(
        self,
        result: impl Fn(&T) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.with(T::SPEC.name, Arc::new(move |request| typed(request).map(&result)))
    }

    fn with(self, tool: &str, handler: Handler) -> Self {
        self.server.handlers.lock().insert(tool.to_owned(), handler);
        self
    }

    /// A client of this fake.
    pub fn client(&self) -> B {
        Double::Fake(Arc::clone(&self.server)).into_client(B::SERVER).into()
    }

    /// The arguments of each typed call to one tool so far.
    pub fn calls<T: Tool<B> + Clone>(&self) -> Vec<T> {
        self.server.calls.lock().iter().filter_map(typed).cloned().collect()
    }

    /// The tool and the arguments of every call so far, in order.
    pub fn log(&self) -> Vec<(String, Value)> {
        let calls = self.server.calls.lock();
        calls.iter().map(|call| (call.callee.name.to_string(), call.arguments_value())).collect()
    }
}

impl Server {
    pub(super) fn answer(&self, request: &Request) -> Answer {
        if request.method == "tools/list" {
            let tool =
                |spec: &&Spec| json!({ "name": spec.name, "inputSchema": { "type": "object" } });
            return Ok(RawReply::from_result(
                &json!({ "tools": self.tools.iter().map(tool).collect::<Value>() }),
            ));
        }
        self.calls.lock().push(request.clone());
        let handler = self.handlers.lock().get(&*request.callee.name).cloned();
        let missing = |advice| Error::not_sent(ErrorKind::Unsupported, advice);
        let handler = handler.filter(|_| request.is_tool_call());
        let handler =
            handler.ok_or_else(|| missing("the fake has no handler for it; add one with `on`"))?;
        let result = handler(request).ok_or_else(|| missing("a call by name needs `on_json`"))?;
        Ok(RawReply::from_result(
            &result.unwrap_or_else(|error| json!({ "content": text(&error), "isError": true })),
        ))
    }
}

fn typed<T: 'static>(request: &Request) -> Option<&T> {
    request.typed.as_ref()?.downcast_ref()
}

fn text(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

fn structured(output: Value) -> Value {
    json!({ "content": text(&output.to_string()), "structuredContent": output })
}
