//! Opens a channel to a server, and finds the handshake that it understands.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::DropGuard;

use super::rpc::Rpc;
use super::service::{self, Handler, Receiver};
use super::{Connection, Notices, Pool};
use crate::background::Background;
use crate::config::Lifecycle;
use crate::transport::{Inbox, Incoming, Server};
use crate::{Error, ErrorKind, Outcome, ServerConfig};

/// How long a server may be silent on `server/discover` before it is taken not to know it.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long the reason may take to follow the end of a connection.
const REASON_TIMEOUT: Duration = Duration::from_secs(1);

/// One start of a server.
pub struct Start<'a> {
    pub pool: &'a Pool,
    pub config: &'a ServerConfig,
    pub background: &'a Arc<Background>,
    /// How long the server may take to answer.
    pub limit: Duration,
}

struct Opened {
    handler: Handler,
    receiver: Receiver,
    notices: Arc<Notices>,
    open: DropGuard,
}

impl Start<'_> {
    /// `None` probes for the lifecycle.
    pub async fn connect(&self, lifecycle: Option<Lifecycle>) -> Result<Connection, Error> {
        let connected = match self.attempt(lifecycle).await {
            // Some servers exit on a first request that they don't know, or never recover from it.
            Err((_, retry @ Some(_))) => self.attempt(retry).await,
            first => first,
        };
        connected.map_err(|(error, _)| error.with_outcome(Outcome::NotSent))
    }

    /// A failure comes with the handshake that a fresh start might succeed with.
    async fn attempt(
        &self,
        lifecycle: Option<Lifecycle>,
    ) -> Result<Connection, (Error, Option<Lifecycle>)> {
        let opened = self.open().await.map_err(|error| (error, None))?;
        let agreed = match lifecycle {
            Some(lifecycle) => opened.handshake(lifecycle, self.limit).await.map_err(|e| (e, None)),
            None => self.probe(&opened).await,
        };
        let Opened { handler: Handler { rpc, .. }, notices, open, .. } = opened;
        match agreed {
            Ok(capabilities) => Ok(Connection {
                rpc,
                number: 0,
                restart: None,
                capabilities,
                notices,
                liveness: Default::default(),
                _open: open,
            }),
            Err((error, retry)) => {
                let error = self.explain(error, &rpc).await;
                rpc.channel.close(Some(Duration::ZERO)).await;
                Err((error, retry))
            }
        }
    }

    async fn probe(&self, opened: &Opened) -> Result<Value, (Error, Option<Lifecycle>)> {
        let probe_limit = PROBE_TIMEOUT.min(self.limit / 2);
        let was_silent = match opened.handshake(Lifecycle::Discover, probe_limit).await {
            Err(error) if is_about_any_request(&error) => return Err((error, None)),
            Err(error) => error.kind() == ErrorKind::Timeout,
            Ok(capabilities) => return Ok(capabilities),
        };
        let rest = if was_silent { self.limit - probe_limit } else { self.limit };
        opened.handshake(Lifecycle::Initialize, rest).await.map_err(|error| {
            let retry = match error.kind() {
                // It was slow to start, not silent.
                ErrorKind::Protocol if was_silent => Some(Lifecycle::Discover),
                ErrorKind::Protocol | ErrorKind::Disconnected => Some(Lifecycle::Initialize),
                _ => None,
            };
            (error, retry)
        })
    }

    async fn open(&self) -> Result<Opened, Error> {
        let (notices, (sender, receiver)) = (Arc::<Notices>::default(), service::queue());
        let listener = {
            let notices = Arc::clone(&notices);
            move |message: Incoming<'_>| {
                if !notices.take(&message) {
                    sender.send(&message);
                }
            }
        };
        let Pool { name, setup, secrets, .. } = self.pool;
        let server = Server {
            name: Arc::clone(name),
            config: self.config.clone(),
            secrets: secrets.clone(),
            inbox: Arc::new(Inbox::new(self.config.message_limit(), Box::new(listener))),
        };
        let channel = timeout(self.limit, setup.transport.open(&server)).await;
        let rpc = Arc::new(Rpc::new(channel.map_err(|_| self.timed_out(""))??, server.inbox));
        let open = self.pool.close_later(Arc::clone(&rpc), Arc::clone(self.background));
        let handler = Handler { server: server.name, on_question: setup.on_question.clone(), rpc };
        Ok(Opened { handler, receiver, notices, open })
    }

    async fn explain(&self, error: Error, rpc: &Rpc) -> Error {
        match (error.kind(), rpc.inbox.ended()) {
            (ErrorKind::Timeout, _) => self.timed_out(&rpc.diagnostics()),
            (ErrorKind::Disconnected, Some(_)) => {
                _ = timeout(REASON_TIMEOUT, rpc.inbox.closed()).await;
                let cause = rpc.inbox.ended().unwrap_or(error);
                Error::not_sent(ErrorKind::Connect, format!("while starting, {}", cause.message()))
            }
            _ => error,
        }
    }

    fn timed_out(&self, diagnostics: &str) -> Error {
        let limit = self.limit;
        let message = format!(
            "the server was not ready after {limit:?}; if it is only slow, raise \
             \"startupTimeout\"{diagnostics}"
        );
        Error::not_sent(ErrorKind::Timeout, message)
    }
}

impl Opened {
    async fn handshake(&self, lifecycle: Lifecycle, limit: Duration) -> Result<Value, Error> {
        self.handler.handshake(&self.receiver, lifecycle, limit).await
    }
}

/// Whether another handshake would only meet the same.
fn is_about_any_request(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Unauthorized | ErrorKind::Unavailable => true,
        // With a code, something answered.
        kind => kind == ErrorKind::Connect && error.code().is_none(),
    }
}
