//! A server made of closures.

use std::collections::HashMap;
use std::future::ready;
use std::marker::PhantomData;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::tool::Packaging;
use crate::transport::{self, Channel, Inbox, Outgoing, Transport};
use crate::{
    Bindings, BoxFuture, Client, Error, ErrorKind, Outcome, Reply, Request, ServerConfig, Spec,
    Tool,
};

/// An in-process server for the generated client `B`, which records its calls.
///
/// Calls take the client's usual path, so time-outs, retries and approval work as they do with a
/// real server. A call to a tool without a handler fails.
pub struct Fake<B> {
    server: Arc<Server>,
    bindings: PhantomData<fn() -> B>,
}

type Handler = Arc<dyn Fn(&Request) -> BoxFuture<'static, Result<Reply, Error>> + Send + Sync>;

struct Server {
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

    /// Answers a tool with its typed output. An `Err` is the tool's own error.
    #[must_use]
    pub fn on<T: Tool<B, Output: Serialize>>(
        self,
        handler: impl Fn(&T) -> Result<T::Output, String> + Send + Sync + 'static,
    ) -> Self {
        self.on_async(move |arguments: T| ready(handler(&arguments).map_err(tool_error)))
    }

    /// Answers a tool with text. An `Err` is the tool's own error.
    #[must_use]
    pub fn on_text<T: Tool<B>>(
        self,
        handler: impl Fn(&T) -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        self.on_reply(move |arguments: T| {
            ready(handler(&arguments).map(|text| Reply::from_text(&text)).map_err(tool_error))
        })
    }

    /// Answers a tool with its typed output, in its own time. An `Err` may have any kind and
    /// outcome, and a handler that takes too long is dropped when the call times out.
    #[must_use]
    pub fn on_async<T: Tool<B, Output: Serialize>, F>(
        self,
        handler: impl Fn(T) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<T::Output, Error>> + Send + 'static,
    {
        self.on_reply(move |arguments: T| {
            let output = handler(arguments);
            async {
                let output = serde_json::to_value(output.await?).map_err(tool_error)?;
                Ok(Reply::from_value(&match T::SPEC.packaging {
                    Packaging::Bare => output,
                    Packaging::Wrapped => json!({ "result": output }),
                    Packaging::Quoted => json!({ "result": output.to_string() }),
                }))
            }
        })
    }

    /// [`Fake::on_async`], with any reply.
    #[must_use]
    pub fn on_reply<T: Tool<B>, F>(self, handler: impl Fn(T) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply, Error>> + Send + 'static,
    {
        self.with(T::SPEC.name, move |request| match T::from_json(request.arguments_json()) {
            Ok(arguments) => Box::pin(handler(arguments)),
            Err(error) => Box::pin(ready(Err(tool_error(format!("bad arguments: {error}"))))),
        })
    }

    /// Fails every call to a tool, as in `.fail::<CreateIssue>(ErrorKind::Timeout, Outcome::Unknown)`.
    #[must_use]
    pub fn fail<T: Tool<B>>(self, kind: ErrorKind, outcome: Outcome) -> Self {
        self.on_reply(move |_: T| {
            ready(Err(Error::new(kind, outcome, "the fake was told to fail")))
        })
    }

    /// Answers a tool by name, with JSON. An `Err` is the tool's own error.
    #[must_use]
    pub fn on_json(
        self,
        tool: &str,
        handler: impl Fn(Value) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.with(tool, move |request| {
            let output = handler(request.arguments());
            Box::pin(ready(output.map(|output| Reply::from_value(&output)).map_err(tool_error)))
        })
    }

    fn with(
        self,
        tool: &str,
        handler: impl Fn(&Request) -> BoxFuture<'static, Result<Reply, Error>> + Send + Sync + 'static,
    ) -> Self {
        self.server.handlers.lock().insert(tool.to_owned(), Arc::new(handler));
        self
    }

    /// A client of this fake.
    pub fn client(&self) -> B {
        let client = Client::new(B::SERVER, ServerConfig::default());
        client.with_transport(Arc::clone(&self.server)).into()
    }

    /// The arguments of each call to one tool so far.
    pub fn calls<T: Tool<B>>(&self) -> Vec<T> {
        let calls = self.server.calls.lock();
        let of_tool = calls.iter().filter(|call| call.tool() == Some(T::SPEC.name));
        of_tool.filter_map(|call| T::from_json(call.arguments_json()).ok()).collect()
    }

    /// The tool and the arguments of every call so far, in order.
    pub fn log(&self) -> Vec<(String, Value)> {
        let calls = self.server.calls.lock();
        calls.iter().map(|call| (call.callee.name.to_string(), call.arguments())).collect()
    }
}

impl Server {
    async fn answer(&self, request: &Request) -> Result<Reply, Error> {
        if request.method == "tools/list" {
            let tool =
                |spec: &&Spec| json!({ "name": spec.name, "inputSchema": { "type": "object" } });
            let tools = Value::from_iter(self.tools.iter().map(tool));
            return Ok(Reply::from_result(&json!({ "tools": tools })));
        }
        if request.subject().is_none() {
            let message = format!("a fake doesn't answer {}", request.method);
            return Err(Error::not_sent(ErrorKind::Unsupported, message));
        }
        self.calls.lock().push(request.clone());
        let handler = request.tool().and_then(|tool| self.handlers.lock().get(tool).cloned());
        let missing = "the fake has no handler for it; add one with `on`";
        handler.ok_or_else(|| Error::not_sent(ErrorKind::Unsupported, missing))?(request).await
    }
}

impl Transport for Arc<Server> {
    fn open<'a>(
        &'a self,
        server: &'a transport::Server,
    ) -> BoxFuture<'a, Result<Box<dyn Channel>, Error>> {
        let opened = Opened { server: Arc::clone(self), inbox: Arc::clone(&server.inbox) };
        Box::pin(ready(Ok(Box::new(opened) as _)))
    }

    fn needs_handshake(&self) -> bool {
        false
    }
}

struct Opened {
    server: Arc<Server>,
    inbox: Arc<Inbox>,
}

impl Channel for Opened {
    fn send<'a>(&'a self, message: Outgoing<'a>) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            let Some((id, request)) = message.request else { return Ok(()) };
            let reply = self.server.answer(request).await?;
            self.inbox
                .receive(format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{}}}"#, reply.raw()));
            Ok(())
        })
    }
}

/// As a real server's `isError` gives it.
fn tool_error(message: impl ToString) -> Error {
    let message = message.to_string();
    let result = json!({ "content": [{ "type": "text", "text": message }], "isError": true });
    Error::ran(ErrorKind::Tool, message).with_reply(Reply::from_result(&result))
}
