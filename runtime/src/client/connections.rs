//! Settings that give a client with a connection of its own.

use std::path::Path;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use tokio::io::{AsyncRead, AsyncWrite};

use super::Client;
use crate::hook::boxed;
use crate::transport::Transport;
use crate::transport::credentials::Hooks;
use crate::transport::stream::Opener;
use crate::{
    Answer, BoxError, Completion, Credentials, Headers, Log, Question, Sampling, ServerConfig,
};

/// Each of these gives a client with a connection of its own: another process, or another session.
impl Client {
    /// A client of the server that `config` describes.
    ///
    /// Relative paths count from the project, and a server that was untrusted stays so.
    #[must_use]
    pub fn with_config(&self, config: ServerConfig) -> Self {
        self.with_plan(|plan| plan.source.replace(Ok(config)))
    }

    /// A client whose config is this one's, changed. The config is read now, and if that fails,
    /// so do the client's calls.
    #[must_use]
    pub fn edit_config(&self, edit: impl FnOnce(ServerConfig) -> ServerConfig) -> Self {
        let config = self.plan.source.load(&self.plan.name).map(edit);
        self.with_plan(|plan| plan.source.replace(config))
    }

    /// Another instance of the server, with this name in errors, the ledger, a toolbox and logins.
    ///
    /// It takes the config's entry of that name if there is one, and else this client's. A config
    /// from code wins over any entry, so call this before [`Client::edit_config`].
    #[must_use]
    pub fn with_name(&self, name: &str) -> Self {
        self.with_plan(|plan| {
            plan.source.fall_back_to(std::mem::replace(&mut plan.name, name.into()));
        })
    }

    /// A client that asks `hook` for a bearer token before each HTTP request, and again once after
    /// a 401. So a token can change without costing the session.
    #[must_use]
    pub fn with_token<F>(&self, hook: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, BoxError>> + Send + 'static,
    {
        self.with_hooks(|hooks| hooks.token = Some(boxed(move |()| hook())))
    }

    /// [`Client::with_token`], for any headers. A client can have both, and the token then wins.
    #[must_use]
    pub fn with_headers<F>(&self, hook: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Headers, BoxError>> + Send + 'static,
    {
        self.with_hooks(|hooks| hooks.headers = Some(boxed(move |()| hook())))
    }

    fn with_hooks(&self, change: impl FnOnce(&mut Hooks)) -> Self {
        self.with_plan(|plan| {
            change(&mut plan.hooks);
            plan.credentials = Some(Arc::new(plan.hooks.clone()));
        })
    }

    /// A client that proves who it is with `credentials`, in place of a stored login or an earlier
    /// hook.
    #[must_use]
    pub fn with_credentials(&self, credentials: impl Credentials) -> Self {
        self.with_plan(|plan| {
            plan.hooks = Hooks::default();
            plan.credentials = Some(Arc::new(credentials));
        })
    }

    /// A client of the server at the other end of the stream that `open` gives, a message to a
    /// line. `open` runs on the client's background thread, and again for each restart.
    #[must_use]
    pub fn with_stream<F, S>(&self, open: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<S, BoxError>> + Send + 'static,
        S: AsyncRead + AsyncWrite + Send + 'static,
    {
        self.with_transport(Opener(boxed(move |()| open())))
    }

    /// A client that reaches its server through `transport`, whatever its config says. It needs no
    /// entry, but takes its limits and its trust from one that there is.
    #[must_use]
    pub fn with_transport(&self, transport: impl Transport) -> Self {
        self.with_plan(|plan| {
            plan.transport = Some(Arc::new(transport));
            plan.source.is_optional = true;
        })
    }

    /// A client that answers the server's questions with `hook`.
    #[must_use]
    pub fn on_question<F>(&self, hook: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.with_plan(|plan| plan.handlers.on_question = Some(boxed(hook)))
    }

    /// A client that lets the server have a model write something, through `hook`.
    #[must_use]
    pub fn on_sampling<F>(&self, hook: impl Fn(Sampling) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Completion, BoxError>> + Send + 'static,
    {
        self.with_plan(|plan| plan.handlers.on_sampling = Some(boxed(hook)))
    }

    /// A client that asks the server for its log, at every level, and gives each message to
    /// `hook`. Nothing is read from the server while the hook runs.
    #[must_use]
    pub fn on_log(&self, hook: impl Fn(Log) + Send + Sync + 'static) -> Self {
        self.with_plan(|plan| plan.handlers.on_log = Some(Arc::new(hook)))
    }

    /// A client that names these folders when the server asks where it may work. A relative one
    /// counts from the working directory.
    #[must_use]
    pub fn with_roots(&self, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let roots = folders.into_iter().map(|folder| file_uri(folder.as_ref())).collect();
        self.with_plan(|plan| plan.handlers.roots = Some(roots))
    }
}

fn file_uri(folder: &Path) -> String {
    const UNSAFE: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');
    let folder = crate::config::tidy(folder);
    let parts = folder.iter().filter(|part| *part != std::path::MAIN_SEPARATOR_STR);
    let parts = parts.map(|part| percent_encode(part.as_encoded_bytes(), UNSAFE).to_string());
    format!("file:///{}", Vec::from_iter(parts).join("/"))
}
