//! Starts or dials a server, and finds the handshake that it understands.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use tokio::time::{Instant, timeout_at};

use super::Link;
use super::handler::Handler;
use super::session::{Child, Session};
use crate::call::far_enough;
use crate::config::{Endpoint, Launch, Lifecycle};
use crate::transport::Switchboard;
use crate::transport::patience::Patience;
use crate::transport::process::Process;
use crate::transport::stdio::Stdio;
use crate::{Error, ErrorKind, Outcome, ServerConfig};

const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a server may be silent on `server/discover` before it is taken not to know it.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

struct Attempt<'a> {
    link: &'a Link,
    config: &'a ServerConfig,
    /// `None` probes.
    lifecycle: Option<Lifecycle>,
    limit: Duration,
    deadline: Instant,
}

struct Failed {
    error: Error,
    /// The handshake that a fresh start might succeed with.
    retry: Option<Lifecycle>,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { error, retry: None }
    }
}

pub async fn connect(
    link: &Link,
    config: &ServerConfig,
    lifecycle: Option<Lifecycle>,
    limit: Option<Duration>,
) -> Result<Session, Error> {
    let endpoint =
        (config.resolve(&link.secrets)).map_err(|e| Error::not_sent(ErrorKind::Config, e))?;
    let limit = limit.or(config.startup_timeout).unwrap_or(STARTUP_TIMEOUT);
    let deadline = Instant::now() + far_enough(limit);
    let mut attempt = Attempt { link, config, lifecycle, limit, deadline };
    loop {
        let connected = match &endpoint {
            Endpoint::Stdio(launch) => attempt.stdio(launch).await,
            #[cfg(feature = "http")]
            Endpoint::Http(remote) => attempt.http(remote).await,
        };
        match connected {
            Ok(session) => return Ok(session),
            Err(Failed { retry: retry @ Some(_), .. }) if attempt.lifecycle.is_none() => {
                attempt.lifecycle = retry;
            }
            Err(failed) => return Err(failed.error.with_outcome(Outcome::NotSent)),
        }
    }
}

impl Attempt<'_> {
    async fn stdio(&self, launch: &Launch) -> Result<Session, Failed> {
        let cannot_start = |problem: String| Error::not_sent(ErrorKind::Connect, problem);
        let grace = self.config.shutdown_timeout.unwrap_or(SHUTDOWN_TIMEOUT);
        let (process, pipes) =
            Process::spawn(launch, grace, &self.link.secrets).map_err(cannot_start)?;
        self.link.adopt(process.life.clone());
        let switchboard = Switchboard::new(self.config.message_limit());
        let stdio = (Stdio::new(pipes, Arc::clone(&switchboard)))
            .map_err(|e| cannot_start(e.to_string()))?;
        let child = Child { process, writer: stdio.writer() };

        let answered_late = Arc::new(AtomicBool::new(false));
        let transport = Patience::new(stdio, self.patience(), Arc::clone(&answered_late));
        let (error, retry) = match self.handshake(transport, &switchboard, self.deadline).await {
            Some(Ok(service)) => return Ok(Session::new(service, switchboard, Some(child))),
            Some(Err(error)) if went_away(&error) => {
                let message = format!("while starting, {}", child.process.obituary().await);
                (cannot_start(message), Some(Lifecycle::Initialize))
            }
            Some(Err(error)) => (refused(&error), Some(Lifecycle::Initialize)),
            None => (self.timed_out(&child.process.last_words()), None),
        };
        child.end(Some(Duration::ZERO)).await;
        let slow = answered_late.load(Ordering::Relaxed);
        Err(Failed {
            error,
            retry: retry.map(|usual| if slow { Lifecycle::Discover } else { usual }),
        })
    }

    #[cfg(feature = "http")]
    async fn http(&self, remote: &crate::config::Remote) -> Result<Session, Failed> {
        #[cfg(feature = "oauth")]
        crate::oauth::load_token(self.link, remote)?;
        let switchboard = Switchboard::new(self.config.message_limit());
        let bearer = Arc::clone(&self.link.bearer);
        let http = crate::transport::http::Http::new(remote, bearer, Arc::clone(&switchboard))?;

        // rmcp's worker can't leave a POST unanswered and go on, so silence needs a fresh start.
        let deadline =
            self.patience().map_or(self.deadline, |_| Instant::now() + far_enough(self.limit) / 2);
        let error = match self.handshake(http.transport(), &switchboard, deadline).await {
            Some(Ok(service)) => return Ok(Session::new(service, switchboard, None)),
            Some(Err(error)) => http.take_fault().unwrap_or_else(|| refused(&error)),
            None => self.timed_out(""),
        };
        let probe_failed = matches!(
            error.kind(),
            ErrorKind::Timeout | ErrorKind::Disconnected | ErrorKind::Protocol
        );
        Err(Failed { error, retry: probe_failed.then_some(Lifecycle::Initialize) })
    }

    fn patience(&self) -> Option<Duration> {
        self.lifecycle.is_none().then(|| PROBE_TIMEOUT.min(self.limit / 2))
    }

    /// `None` if the deadline passes.
    async fn handshake(
        &self,
        transport: impl Transport<RoleClient> + 'static,
        switchboard: &Arc<Switchboard>,
        deadline: Instant,
    ) -> Option<Result<RunningService<RoleClient, Handler>, ClientInitializeError>> {
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        let mode = match self.lifecycle {
            None => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
            Some(Lifecycle::Discover) => ClientLifecycleMode::Discover { preferred_versions },
            Some(Lifecycle::Initialize) => ClientLifecycleMode::Initialize,
        };
        let handler = Handler::new(self.link, Arc::clone(switchboard));
        timeout_at(deadline, handler.serve_with_lifecycle(transport, mode)).await.ok()
    }

    fn timed_out(&self, last_words: &str) -> Error {
        let limit = self.limit;
        let message = format!(
            "the server was not ready after {limit:?}; if it is only slow, raise \
             \"startupTimeout\"{last_words}"
        );
        Error::not_sent(ErrorKind::Timeout, message)
    }
}

fn went_away(error: &ClientInitializeError) -> bool {
    use ClientInitializeError::{ConnectionClosed, LegacyFallbackFailed, TransportError};
    match error {
        LegacyFallbackFailed { fallback, .. } => went_away(fallback),
        other => matches!(other, ConnectionClosed(_) | TransportError { .. }),
    }
}

fn refused(error: &ClientInitializeError) -> Error {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => refused(fallback),
        other => Error::not_sent(ErrorKind::Protocol, format!("the handshake failed: {other}")),
    }
}
