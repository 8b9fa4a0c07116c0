//! One conversation with a server, and the pool that has one ready when it is needed.

mod breaker;
mod clock;
mod handshake;
mod liveness;
mod pool;
mod rpc;
mod service;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;
use tokio::sync::Notify;
use tokio_util::sync::DropGuard;

pub use self::clock::{Clock, Limits, far_enough};
use self::liveness::Liveness;
pub use self::pool::{NOTES_VARIABLE, Pool, Setup, closed};
pub use self::rpc::Rpc;
pub use self::service::capabilities;
use crate::config::Lifecycle;
use crate::transport::{Incoming, STATELESS};
use crate::{Error, ErrorKind};

/// A server that has answered the handshake. Dropping this ends it.
pub struct Connection {
    pub rpc: Arc<Rpc>,
    /// 1 for a pool's first connection, and one more for each restart.
    pub number: u64,
    /// `None` for the first.
    pub restart: Option<Restart>,
    pub capabilities: Value,
    #[cfg_attr(not(any(feature = "agent", feature = "drift")), expect(dead_code))]
    pub notices: Arc<Notices>,
    liveness: Liveness,
    _open: DropGuard,
}

impl Connection {
    pub fn is_open(&self) -> bool {
        self.rpc.inbox.is_open()
    }

    /// What a caller gets who wants this connection or none, once it has ended.
    pub fn not_restarted(&self) -> Error {
        let cause = self.rpc.inbox.ended();
        let cause = cause.as_ref().map_or("it has ended", Error::message);
        let message = format!("the server's state is lost, and restarts are turned off: {cause}");
        Error::not_sent(ErrorKind::StateLost, message)
    }

    pub fn lifecycle(&self) -> Lifecycle {
        match self.rpc.version() {
            Some(version) if version >= STATELESS => Lifecycle::Discover,
            _ => Lifecycle::Initialize,
        }
    }

    /// Only over modern HTTP do `x-mcp-header` annotations mean anything.
    pub fn mirrors_headers(&self) -> bool {
        self.rpc.channel.has_headers() && self.lifecycle() == Lifecycle::Discover
    }
}

/// A server that was started again, or whose session was renewed. What it held in memory is gone.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restart {
    /// The server's name in the config.
    pub server: String,
    /// Why the connection before this one ended.
    pub cause: String,
}

impl fmt::Display for Restart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.cause.lines().next().unwrap_or_default();
        write!(f, "{} was restarted, and has lost its state, because {cause}", self.server)
    }
}

/// What a server has announced.
#[derive(Default)]
pub struct Notices {
    /// A listing holds for as long as this stays the same.
    pub tools_version: AtomicU64,
    /// The server has confirmed a `subscriptions/listen`.
    pub subscribed: Notify,
}

impl Notices {
    /// Returns whether `message` has been dealt with.
    fn take(&self, message: &Incoming<'_>) -> bool {
        match message.method {
            _ if message.is_request => return false,
            "notifications/cancelled" => return false,
            "notifications/tools/list_changed" => {
                self.tools_version.fetch_add(1, Ordering::Relaxed);
            }
            "notifications/subscriptions/acknowledged" => self.subscribed.notify_waiters(),
            _ => {}
        }
        true
    }
}
