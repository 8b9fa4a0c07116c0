//! The MCP client that bindings from mcp-bindgen call through.
//!
//! A generated client wraps a [`Client`], which connects on its first call. Each call gives a
//! [`Reply`] or an [`Error`], and every error says whether the tool ran: see [`Outcome`].
//!
//! The default build speaks to stdio servers. The features `http`, `oauth`, `resources`, `agent`,
//! `blocking`, `testing` and `drift` add the rest.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod __private;
#[cfg(feature = "agent")]
pub mod agent;
mod background;
mod bindings;
#[cfg(feature = "blocking")]
mod blocking;
mod call;
mod client;
pub mod config;
mod configured;
mod connection;
#[cfg(feature = "drift")]
mod drift;
mod elicitation;
mod error;
mod jsonrpc;
mod ledger;
mod listing;
mod number;
#[cfg(feature = "oauth")]
mod oauth;
mod reply;
mod request;
#[cfg(feature = "resources")]
mod resources;
mod restart;
mod secrets;
#[cfg(feature = "testing")]
pub mod testing;
mod tool;
mod transport;
mod typed;

pub use mcp_bindgen_schema::{Catalog, Definition, HeaderArgument, Hints};
pub use serde;
pub use serde_json::{self, Value, json};

pub use self::bindings::{Maybe, UnknownValue, prelude};
#[cfg(feature = "blocking")]
pub use self::blocking::Blocking;
pub use self::call::Approval;
pub use self::client::Client;
pub use self::config::ServerConfig;
pub use self::connection::Restart;
pub use self::elicitation::{Answer, Question};
pub use self::error::{Error, ErrorKind, Outcome};
pub use self::ledger::{Ledger, Record};
pub use self::number::Number;
pub use self::reply::{Binary, Content, Reply, Resource, ResourceLink};
#[cfg(feature = "resources")]
pub use self::resources::{Message, Prompt};
pub use self::tool::{Bindings, Spec, Tool};
pub use self::transport::Progress;
pub use self::typed::Typed;

/// What a hook may fail with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A stored async callback.
type Hook<In, Out> = std::sync::Arc<dyn Fn(In) -> BoxFuture<'static, Out> + Send + Sync>;

type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
