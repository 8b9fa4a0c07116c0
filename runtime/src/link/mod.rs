//! What all clones of a client share: the config, and a session that is there when it is needed.

mod breaker;
mod connect;
mod handler;
mod session;

use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::breaker::Breaker;
pub use self::handler::capabilities;
pub use self::session::Session;
use crate::config::{self, Lifecycle};
use crate::secrets::Secrets;
use crate::transport::process::Life;
use crate::{Answer, Error, ErrorKind, Hook, Question, ServerConfig};

/// What is fixed for the life of a link.
#[derive(Clone, Default)]
pub struct Setup {
    pub project_file: Option<PathBuf>,
    pub config: Option<ServerConfig>,
    pub on_question: Option<Hook<Question, Answer>>,
    /// Sends no stored token.
    #[cfg(feature = "oauth")]
    pub anonymous: bool,
    #[cfg(feature = "drift")]
    pub lock: Option<Arc<str>>,
    #[cfg(feature = "testing")]
    pub double: Option<crate::testing::Double>,
}

pub struct Link {
    pub name: Arc<str>,
    pub setup: Setup,
    pub secrets: Secrets,
    #[cfg(feature = "http")]
    pub bearer: crate::transport::http::Bearer,
    config: OnceLock<ServerConfig>,
    resolved: Once,
    state: Mutex<State>,
    /// Held while connecting, so that calls which arrive meanwhile share the result.
    connecting: tokio::sync::Mutex<()>,
    closed: CancellationToken,
}

#[derive(Default)]
struct State {
    /// More than one only for a client that is used from several single-threaded runtimes.
    sessions: Vec<Arc<Session>>,
    /// Every session that a call may still hold, for `close` to end.
    started: Vec<Weak<Session>>,
    /// Every process too, since one that is starting or ending has no session.
    processes: Vec<Life>,
    lifecycle: Option<Lifecycle>,
    breaker: Breaker,
    failed_connect: Option<(Instant, Error)>,
}

impl State {
    fn usable_session(&mut self) -> Option<Arc<Session>> {
        self.sessions.retain(|session| session.is_alive());
        self.sessions.iter().find(|session| session.runs_here()).cloned()
    }
}

impl Link {
    pub fn new(name: Arc<str>, setup: Setup) -> Arc<Self> {
        Arc::new(Self {
            name,
            config: OnceLock::new(),
            setup,
            secrets: Secrets::default(),
            #[cfg(feature = "http")]
            bearer: Arc::default(),
            resolved: Once::new(),
            state: Mutex::default(),
            connecting: tokio::sync::Mutex::new(()),
            closed: CancellationToken::new(),
        })
    }

    pub fn config(&self) -> Result<&ServerConfig, Error> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let found = match (self.setup.config.clone(), self.setup.project_file.as_deref()) {
            (Some(config), None) => Ok(config),
            (Some(config), Some(file)) => config::replace(&self.name, file, config),
            (None, file) => config::find(&self.name, file),
        };
        let found = found.map_err(|error| Error::not_sent(ErrorKind::Config, error))?;
        Ok(self.config.get_or_init(|| found))
    }

    /// The live session, if there is one and the circuit is closed.
    pub fn current_session(&self) -> Result<Option<Arc<Session>>, Error> {
        if tokio::runtime::Handle::try_current().is_err() {
            let message = "calls need a tokio runtime; await them in one, or use `Blocking`";
            return Err(Error::not_sent(ErrorKind::Unsupported, message));
        }
        let mut state = self.state.lock();
        state.breaker.admit(&self.config()?.circuit_breaker)?;
        Ok(state.usable_session())
    }

    /// Starts a session, or shares the outcome of the attempt that is under way.
    pub async fn connect(&self, limit: Option<Duration>) -> Result<Arc<Session>, Error> {
        let config = self.config()?;
        let arrived = Instant::now();
        let _connecting = self.connecting.lock().await;
        let (backoff, known) = {
            let mut state = self.state.lock();
            if let Some(session) = state.usable_session() {
                return Ok(session);
            }
            if let Some((_, error)) = state.failed_connect.as_ref().filter(|(at, _)| *at > arrived)
            {
                return Err(error.clone());
            }
            (state.breaker.backoff(), config.lifecycle.or(state.lifecycle))
        };
        if !backoff.is_zero() {
            tokio::time::sleep(backoff).await;
        }

        let started = Instant::now();
        let connected = connect::connect(self, config, known, limit).await;
        let mut state = self.state.lock();
        match connected {
            Ok(_) if self.is_closed() => Err(closed()),
            Ok(session) => {
                let session = Arc::new(session);
                state.lifecycle = Some(session.lifecycle());
                state.breaker.connected();
                state.sessions.push(Arc::clone(&session));
                state.started.retain(|earlier| earlier.strong_count() > 0);
                state.started.push(Arc::downgrade(&session));
                Ok(session)
            }
            Err(error) => {
                // The server may have been replaced by one of another era.
                state.lifecycle.take_if(|_| error.kind() == ErrorKind::Protocol);
                state.breaker.failed(&config.circuit_breaker, started, &error);
                state.failed_connect = Some((Instant::now(), error.clone()));
                Err(error)
            }
        }
    }

    /// Tells the breaker how a request that began at `started` went.
    pub fn record(&self, config: &ServerConfig, started: Instant, failure: Option<&Error>) {
        let mut state = self.state.lock();
        match failure.filter(|error| error.outcome() != crate::Outcome::Ran) {
            None => state.breaker.answered(),
            Some(error) => {
                // The probe gets a fresh start, in case this server has hung.
                if state.breaker.failed(&config.circuit_breaker, started, error) {
                    state.sessions.clear();
                }
            }
        }
    }

    /// The secrets, even if no connection has expanded the config yet.
    pub fn all_secrets(&self) -> &Secrets {
        self.resolved.call_once(|| drop(self.config().map(|config| config.resolve(&self.secrets))));
        &self.secrets
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    pub async fn unless_closed<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.closed.run_until_cancelled(work).await.ok_or_else(closed)
    }

    pub async fn close(&self, grace: Option<Duration>) {
        self.closed.cancel();
        let sessions: Vec<_> = self.state.lock().started.iter().filter_map(Weak::upgrade).collect();
        for session in sessions {
            session.close(grace).await;
        }
        self.state.lock().sessions.clear();
        let processes = self.state.lock().processes.clone();
        for process in processes {
            process.end(grace).await;
        }
    }

    fn adopt(&self, process: Life) {
        let processes = &mut self.state.lock().processes;
        processes.retain(Life::is_running);
        processes.push(process);
    }

    /// Ends the sessions that the current runtime drives, and leaves the link open.
    #[cfg(feature = "blocking")]
    pub async fn leave_runtime(&self, grace: Option<Duration>) {
        let here = tokio::runtime::Handle::current().id();
        let ours: Vec<_> =
            self.state.lock().sessions.extract_if(.., |s| s.runtime.id() == here).collect();
        for session in ours {
            session.close(grace).await;
        }
    }

    pub fn publish(&self, error: Error, tool: Option<&str>) -> Error {
        error.publish(&self.name, tool, &self.secrets)
    }
}

pub fn closed() -> Error {
    Error::not_sent(ErrorKind::Closed, "the client was closed")
}
