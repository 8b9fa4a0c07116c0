//! The handle that users hold.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use mcp_bindgen_schema::Definition;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::configured::Configured;
use crate::connection::{self, Pool, Setup};
use crate::request::Request;
use crate::restart::{Observer, Pin};
use crate::tool::Callee;
use crate::{
    Answer, Approval, BoxError, Error, ErrorKind, Hook, Ledger, Progress, Question, Reply, Restart,
    ServerConfig, Tool, call,
};

/// A client of one server. Generated clients wrap it and deref to it.
///
/// Clones share one connection, which the first call opens, and calls run concurrently. Dropping a
/// call cancels it. Dropping the last clone ends the server and all that it started.
#[derive(Clone)]
pub struct Client {
    pub(crate) pool: Arc<Pool>,
    pub(crate) configured: Arc<Configured>,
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
    pub on_restart: Option<Arc<Observer>>,
    pub pin: Option<Arc<Pin>>,
    #[cfg(feature = "drift")]
    pub drift: Option<Arc<crate::drift::Screen>>,
    #[cfg(feature = "testing")]
    pub double: Option<crate::testing::Double>,
}

/// What a client with a connection of its own is made from.
#[derive(Default)]
pub(crate) struct Plan {
    pub project_file: Option<PathBuf>,
    pub config: Option<ServerConfig>,
    pub on_question: Option<Hook<Question, Answer>>,
    pub configured: Configured,
    pub options: Options,
}

impl Client {
    /// A client of the server that `config` describes. `name` appears in errors.
    pub fn new(name: &str, config: ServerConfig) -> Self {
        Self::from_plan(name, Plan { config: Some(config), ..Plan::default() })
    }

    /// A client of the server `name`, which the first call [looks up](crate::config::find).
    pub fn in_project(name: &str, config_file: impl Into<PathBuf>) -> Self {
        Self::from_plan(name, Plan { project_file: Some(config_file.into()), ..Plan::default() })
    }

    pub(crate) fn from_plan(name: &str, plan: Plan) -> Self {
        let Plan { project_file, config, on_question, configured, mut options } = plan;
        let configured = Arc::new(configured);
        let setup = Setup { project_file, config, transport: configured.clone(), on_question };
        let pool = Pool::new(name.into(), setup);
        options.on_restart = options.on_restart.map(|old| Observer::new(old.hook.clone(), &pool));
        options.pin = options.pin.map(|_| Pin::new(&pool));
        Self { pool, configured, options: Arc::new(options) }
    }

    /// The server's name in the config.
    pub fn server_name(&self) -> &str {
        &self.pool.name
    }

    /// The capabilities that this client declares. They can change what a server offers.
    pub fn capabilities(&self) -> Value {
        connection::capabilities(self.pool.setup.on_question.is_some())
    }

    /// Replaces the secrets of this server's config wherever they are in `value`.
    pub fn redact(&self, value: &mut Value) {
        self.secrets().redact_json(value);
    }

    #[doc(hidden)]
    pub fn secrets(&self) -> &crate::secrets::Secrets {
        self.pool.all_secrets()
    }

    /// Only a client that is typed by its server may call this: see [`crate::Typed::call`].
    pub(crate) async fn call_typed<B, T: Tool<B>>(
        &self,
        arguments: T,
    ) -> Result<Reply<T::Output>, Error> {
        let request = self.tool_request(T::SPEC.into(), to_raw_value(&arguments))?;
        #[cfg(feature = "testing")]
        let request = Request {
            typed: self.options.double.is_some().then(|| Arc::new(arguments) as _),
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
            self.pool.redact(error, Some(tool))
        })
    }

    /// Ends calls in flight, and the server and all that it started, for every clone.
    pub async fn close(&self) {
        self.pool.close(self.options.shutdown_timeout).await;
    }

    pub(crate) fn with_options(&self, change: impl FnOnce(&mut Options)) -> Self {
        let mut clone = self.clone();
        change(Arc::make_mut(&mut clone.options));
        clone
    }

    /// A client like this one, with a connection of its own.
    pub(crate) fn reconnected(&self, change: impl FnOnce(&mut Plan)) -> Self {
        let Setup { project_file, config, on_question, .. } = self.pool.setup.clone();
        let (configured, options) = ((*self.configured).clone(), (*self.options).clone());
        let mut plan = Plan { project_file, config, on_question, configured, options };
        change(&mut plan);
        Self::from_plan(&self.pool.name, plan)
    }

    /// A client of the server that `config` describes, with a connection of its own.
    ///
    /// Relative paths count from the project, and a server that was untrusted stays so.
    #[must_use]
    pub fn with_config(&self, config: ServerConfig) -> Self {
        self.reconnected(|plan| {
            plan.config = Some(config.replacing(&plan.config.take().unwrap_or_default()));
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

    /// A clone that tells `hook` when a call finds the server started again, or its session
    /// renewed, before the call is sent.
    #[must_use]
    pub fn on_restart(&self, hook: impl Fn(Restart) + Send + Sync + 'static) -> Self {
        let observer = Observer::new(Arc::new(hook), &self.pool);
        self.with_options(|options| options.on_restart = Some(observer))
    }

    /// A clone whose calls fail as [`ErrorKind::StateLost`] once the server that is running now, or
    /// else the next, has gone.
    #[must_use]
    pub fn without_restart(&self) -> Self {
        self.with_options(|options| options.pin = Some(Pin::new(&self.pool)))
    }

    /// A clone that asks `hook` before each call to a tool that isn't read-only.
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
        self.reconnected(|plan| plan.on_question = Some(boxed(hook)))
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
