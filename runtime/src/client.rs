//! The handle that users hold.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mcp_bindgen_schema::Definition;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::link::{self, Link, Setup};
use crate::tool::Callee;
use crate::transport::Request;
use crate::{
    Answer, Approval, BoxError, Error, ErrorKind, Hook, Ledger, Progress, Question, Reply,
    ServerConfig, Tool, call,
};

/// A client of one server. Generated clients wrap it and deref to it.
///
/// Clones share one connection, which the first call opens, and calls run concurrently. Dropping a
/// call cancels it. Dropping the last clone ends the server and all that it started.
#[derive(Clone)]
pub struct Client {
    pub(crate) link: Arc<Link>,
    pub(crate) options: Arc<Options>,
}

/// What one clone may do differently from another.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub timeout: Option<Duration>,
    pub max_timeout: Option<Duration>,
    pub startup_timeout: Option<Duration>,
    pub shutdown_timeout: Option<Duration>,
    pub refusal_patience: Option<Duration>,
    pub read_only: bool,
    pub ledger: Option<Ledger>,
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub on_approval: Option<Hook<Approval, Result<bool, BoxError>>>,
    #[cfg(feature = "oauth")]
    pub on_login: Option<Hook<String, Result<(), BoxError>>>,
}

impl Client {
    /// A client of the server that `config` describes. `name` appears in errors.
    pub fn new(name: &str, config: ServerConfig) -> Self {
        Self::with_setup(name, Setup { config: Some(config), ..Setup::default() })
    }

    /// A client of the server `name`, which the first call [looks up](crate::config::find).
    pub fn in_project(name: &str, config_file: impl Into<PathBuf>) -> Self {
        Self::with_setup(name, Setup { project_file: Some(config_file.into()), ..Setup::default() })
    }

    pub(crate) fn with_setup(name: &str, setup: Setup) -> Self {
        Self { link: Link::new(name.into(), setup), options: Arc::default() }
    }

    /// The server's name in the config.
    pub fn server_name(&self) -> &str {
        &self.link.name
    }

    /// The capabilities that this client declares. They can change what a server offers.
    pub fn capabilities(&self) -> Value {
        link::capabilities(self.link.setup.on_question.is_some())
    }

    /// Replaces the secrets of this server's config wherever they are in `value`.
    pub fn redact(&self, value: &mut Value) {
        self.secrets().redact_json(value);
    }

    #[doc(hidden)]
    pub fn secrets(&self) -> &crate::secrets::Secrets {
        self.link.all_secrets()
    }

    /// Calls the tool that `arguments` belongs to.
    pub async fn call<B, T: Tool<B>>(&self, arguments: T) -> Result<Reply<T::Output>, Error> {
        let request = self.tool_request(T::SPEC.into(), to_raw_value(&arguments))?;
        #[cfg(feature = "testing")]
        let request = Request {
            typed: self.link.setup.double.is_some().then(|| Arc::new(arguments) as _),
            ..request
        };
        let mut typed = None;
        let mut decode = |reply: &Reply| reply.typed::<B, T>().map(|t| typed = Some(t));
        let reply = call::run(self, request, Some(&mut decode)).await?;
        typed.map_or_else(|| reply.typed::<B, T>(), Ok)
    }

    /// Calls a tool by name. Nothing is known about it, so it counts as one that writes.
    pub async fn call_json(&self, tool: &str, arguments: impl Serialize) -> Result<Reply, Error> {
        let callee = Callee { name: tool.to_owned().into(), ..Callee::default() };
        self.call_untyped(callee, to_raw_value(&arguments)).await
    }

    /// Calls a tool from a listing or a lock, going by what its definition says about it.
    pub async fn call_listed(
        &self,
        tool: &Definition,
        arguments: impl Serialize,
    ) -> Result<Reply, Error> {
        self.call_untyped(tool.into(), to_raw_value(&arguments)).await
    }

    pub(crate) async fn call_untyped(
        &self,
        callee: Callee,
        arguments: serde_json::Result<Box<RawValue>>,
    ) -> Result<Reply, Error> {
        call::run(self, self.tool_request(callee, arguments)?, None).await
    }

    fn tool_request(
        &self,
        callee: Callee,
        arguments: serde_json::Result<Box<RawValue>>,
    ) -> Result<Request, Error> {
        let arguments = self.as_object(&callee.name, arguments)?;
        Ok(Request {
            arguments: Some(arguments),
            ..Request::new("tools/call", callee, Value::Null)
        })
    }

    pub(crate) fn as_object(
        &self,
        tool: &str,
        arguments: serde_json::Result<Box<RawValue>>,
    ) -> Result<Arc<Box<RawValue>>, Error> {
        let object = arguments.and_then(|json| match json.get() {
            "null" => to_raw_value(&Map::new()),
            // Only a `RawValue` of the caller's can hold one, and it would end a stdio message.
            text if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() => {
                to_raw_value(&serde_json::from_str::<Map<_, _>>(text)?)
            }
            text if text.starts_with('{') => Ok(json),
            _ => Err(serde::ser::Error::custom("they must be a JSON object")),
        });
        object.map(Arc::new).map_err(|error| {
            let error = Error::not_sent(ErrorKind::Arguments, format!("bad arguments: {error}"));
            self.link.publish(error, Some(tool))
        })
    }

    /// Ends calls in flight, and the server and all that it started, for every clone.
    pub async fn close(&self) {
        self.link.close(self.options.shutdown_timeout).await;
    }

    pub(crate) fn with_options(&self, change: impl FnOnce(&mut Options)) -> Self {
        let mut clone = self.clone();
        change(Arc::make_mut(&mut clone.options));
        clone
    }

    pub(crate) fn relinked(&self, change: impl FnOnce(&mut Setup)) -> Self {
        let mut setup = self.link.setup.clone();
        change(&mut setup);
        Self {
            link: Link::new(Arc::clone(&self.link.name), setup),
            options: Arc::clone(&self.options),
        }
    }

    /// A client of the server that `config` describes, with a connection of its own.
    ///
    /// Relative paths count from the project, and a server that was untrusted stays so.
    #[must_use]
    pub fn with_config(&self, config: ServerConfig) -> Self {
        self.relinked(|setup| {
            setup.config = Some(config.replacing(&setup.config.take().unwrap_or_default()));
        })
    }

    /// A clone whose calls fail after `limit`. Starting the server doesn't count.
    #[must_use]
    pub fn with_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.timeout = Some(limit))
    }

    /// A clone whose time-out starts again with each progress report, up to `limit` in all.
    #[must_use]
    pub fn with_max_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.max_timeout = Some(limit))
    }

    /// A clone that gives the server `limit` to start.
    #[must_use]
    pub fn with_startup_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.startup_timeout = Some(limit))
    }

    /// A clone whose [`Client::close`] kills a server that is still there after `limit`.
    #[must_use]
    pub fn with_shutdown_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.shutdown_timeout = Some(limit))
    }

    /// A clone that records each tool call.
    #[must_use]
    pub fn with_ledger(&self, ledger: Ledger) -> Self {
        self.with_options(|options| options.ledger = Some(ledger))
    }

    /// A clone for which `{"success": false, "error": {"code": …}}`, and error text such as
    /// `RATE_LIMITED: reason`, are errors with a [code](Error::code).
    ///
    /// Where `error.retry_after_ms` or `error.retry.after_s` names a wait, the call is made again
    /// after it, for up to `patience` in all.
    #[must_use]
    pub fn with_refusals(&self, patience: Duration) -> Self {
        self.with_options(|options| options.refusal_patience = Some(patience))
    }

    /// A clone that refuses every tool that isn't read-only.
    #[must_use]
    pub fn read_only(&self) -> Self {
        self.with_options(|options| options.read_only = true)
    }

    /// A clone that reports progress to `hook`, in order and before the call returns.
    #[must_use]
    pub fn on_progress(&self, hook: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.with_options(|options| options.on_progress = Some(Arc::new(hook)))
    }

    /// A clone that asks `hook` before a tool of an untrusted server may write.
    #[must_use]
    pub fn on_approval<F>(&self, hook: impl Fn(Approval) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<bool, BoxError>> + Send + 'static,
    {
        self.with_options(|options| options.on_approval = Some(boxed(hook)))
    }

    /// A client that answers the server's questions with `hook`. It declares that on connecting,
    /// so it has a connection of its own.
    #[must_use]
    pub fn on_question<F>(&self, hook: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.relinked(|setup| setup.on_question = Some(boxed(hook)))
    }
}

pub(crate) fn boxed<In, F>(hook: impl Fn(In) -> F + Send + Sync + 'static) -> Hook<In, F::Output>
where
    F: Future + Send + 'static,
{
    Arc::new(move |input| Box::pin(hook(input)))
}

impl AsRef<Client> for Client {
    fn as_ref(&self) -> &Client {
        self
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("server", &self.server_name()).finish_non_exhaustive()
    }
}
