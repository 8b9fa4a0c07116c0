//! Settings that give a clone, which shares the client's connection.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Client;
use crate::call::{Observer, Pin};
use crate::hook::boxed;
use crate::middleware::approval::{AskForWrites, DenyWrites};
use crate::middleware::concurrency::Concurrency;
use crate::middleware::refusals::Refusals;
use crate::middleware::{self, Middleware, Stage};
use crate::{Approval, BoxError, Ledger, Progress, Restart};

impl Client {
    /// A clone whose calls fail after `limit`. Starting the server doesn't count.
    #[must_use]
    pub fn with_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.call.timeout = Some(limit))
    }

    /// A clone whose time-out starts again with each progress report, up to `limit` in all.
    #[must_use]
    pub fn with_max_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.call.max_timeout = Some(limit))
    }

    /// A clone that gives the server `limit` to start.
    #[must_use]
    pub fn with_startup_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.call.startup_timeout = Some(limit))
    }

    /// A clone whose [`Client::close`] kills a server that is still there after `limit`.
    #[must_use]
    pub fn with_shutdown_timeout(&self, limit: Duration) -> Self {
        self.with_options(|options| options.shutdown_timeout = Some(limit))
    }

    /// A clone that reports progress to `hook`, in order and before the call returns.
    #[must_use]
    pub fn on_progress(&self, hook: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.with_options(|options| options.call.on_progress = Some(Arc::new(hook)))
    }

    /// A clone that tells `hook` when a call finds the server started again, or its session
    /// renewed, before the call is sent.
    #[must_use]
    pub fn on_restart(&self, hook: impl Fn(Restart) + Send + Sync + 'static) -> Self {
        let observer = Observer::new(Arc::new(hook), &self.pool);
        self.with_options(|options| options.call.on_restart = Some(observer))
    }

    /// A clone whose calls fail as [`StateLost`](crate::ErrorKind::StateLost) once the server that
    /// is running now, or else the next, has gone.
    #[must_use]
    pub fn without_restart(&self) -> Self {
        self.with_options(|options| options.call.pin = Some(Pin::new(&self.pool)))
    }

    /// A clone whose requests pass through `middleware`, after any that was added before it.
    #[must_use]
    pub fn with_middleware(&self, middleware: impl Middleware) -> Self {
        self.with_options(|options| options.stack.push(Stage::User, middleware))
    }

    /// A clone whose requests have this member in their `_meta`, such as a `traceparent`.
    #[must_use]
    pub fn with_meta(&self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        let (key, value) = (key.into(), value.into());
        self.with_middleware(middleware::from_fn(move |mut request, next| {
            match request.set_meta(&key, value.clone()) {
                Ok(()) => next.run(request),
                Err(error) => Box::pin(async { Err(error) }),
            }
        }))
    }

    /// A clone that has at most `limit` requests in flight, together with every client that is
    /// made from it. The others wait their turn, and that doesn't count towards their time-out.
    ///
    /// A call keeps its turn while a hook answers the server, so give such a hook another client.
    #[must_use]
    pub fn with_concurrency(&self, limit: usize) -> Self {
        self.with_options(|options| options.stack.push(Stage::Concurrency, Concurrency::new(limit)))
    }

    /// A clone that records each tool call.
    #[must_use]
    pub fn with_ledger(&self, ledger: Ledger) -> Self {
        self.with_options(|options| options.stack.set(Stage::Ledger, ledger))
    }

    /// A clone for which `{"success": false, "error": {"code": …}}`, and error text such as
    /// `RATE_LIMITED: reason`, are errors with a [code](crate::Error::code).
    ///
    /// Where `error.retry_after_ms` or `error.retry.after_s` names a wait, the call is made again
    /// after it, for up to `max_wait` in all.
    #[must_use]
    pub fn with_refusals(&self, max_wait: Duration) -> Self {
        self.with_options(|options| options.stack.set(Stage::Refusals, Refusals { max_wait }))
    }

    /// A clone that denies every tool that isn't read-only.
    #[must_use]
    pub fn read_only(&self) -> Self {
        let deny = DenyWrites("the tool is not read-only, and this client is");
        self.with_options(|options| options.stack.set(Stage::ReadOnly, deny))
    }

    /// A clone that asks `hook` before each call to a tool that isn't read-only.
    #[must_use]
    pub fn on_approval<F>(&self, hook: impl Fn(Approval) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<bool, BoxError>> + Send + 'static,
    {
        self.with_options(|options| options.stack.set(Stage::Approval, AskForWrites(boxed(hook))))
    }
}
