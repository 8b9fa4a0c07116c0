//! Carries messages to a server and back.
//!
//! A [`Transport`] opens a [`Channel`]. Messages go out through the channel, and it puts what comes
//! back in an [`Inbox`].

pub mod credentials;
#[cfg(feature = "http")]
pub mod http;
mod inbox;
mod per_runtime;
mod process;
pub mod stdio;
mod stream;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use self::inbox::{Inbox, Incoming, Progress, Update};
use crate::request::Request;
use crate::secrets::Secrets;
use crate::{BoxFuture, Error, ServerConfig};

/// The first protocol version without sessions.
pub const STATELESS: &str = "2026-07-28";

/// A way to reach a server.
pub trait Transport: Send + Sync + 'static {
    /// Starts or dials the server. This runs on the background thread.
    fn open<'a>(&'a self, server: &'a Server) -> BoxFuture<'a, Result<Box<dyn Channel>, Error>>;
}

/// The server that a [`Transport`] is to reach.
pub struct Server {
    pub name: Arc<str>,
    pub config: ServerConfig,
    pub secrets: Secrets,
    /// Where its messages go.
    pub inbox: Arc<Inbox>,
}

/// An open connection.
pub trait Channel: Send + Sync + 'static {
    /// Sends one message. For a request, the future is dropped once the answer is in the inbox, or
    /// the caller has given up.
    fn send<'a>(&'a self, message: Outgoing<'a>) -> BoxFuture<'a, Result<(), Error>>;

    /// Ends the connection, and waits up to `grace` for the server. It may be called again.
    fn close(&self, grace: Option<Duration>) -> BoxFuture<'_, ()>;

    /// What the server has logged last, to end an error with.
    fn log_tail(&self) -> String {
        String::new()
    }

    /// Whether messages have headers, so that `x-mcp-header` annotations mean something.
    fn has_headers(&self) -> bool {
        false
    }
}

/// A message on its way to the server.
#[cfg_attr(not(feature = "http"), expect(dead_code))]
pub struct Outgoing<'a> {
    /// One line of JSON, without a newline.
    pub json: Vec<u8>,
    /// `None` for an answer to the server.
    pub method: Option<&'a str>,
    /// A request's id, and what it asks.
    pub request: Option<(u64, &'a Request)>,
    /// `None` until one is agreed or proposed.
    pub protocol_version: Option<&'a str>,
    pub delivery: &'a Delivery,
}

/// Whether a message may have reached the server. It may, unless its channel knows better.
#[derive(Default)]
pub struct Delivery {
    unsent: AtomicBool,
}

impl Delivery {
    /// A channel says `false` only with proof: a write that wasn't sent is sent again.
    pub fn set_sent(&self, sent: bool) {
        self.unsent.store(!sent, Ordering::Relaxed);
    }

    pub fn may_be_sent(&self) -> bool {
        !self.unsent.load(Ordering::Relaxed)
    }
}
