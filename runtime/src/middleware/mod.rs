//! Code that runs around each request: to log, cache, limit, or change it or its reply.
//!
//! ```
//! use mcp_bindgen_runtime::middleware::{Middleware, Next};
//! use mcp_bindgen_runtime::{Error, ErrorKind, Outcome, Reply, Request};
//!
//! /// For a server that reports failure as text.
//! struct TextErrors;
//!
//! impl Middleware for TextErrors {
//!     async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
//!         let reply = next.run(request).await?;
//!         match reply.text().strip_prefix("Error: ") {
//!             Some(message) => Err(Error::new(ErrorKind::Tool, Outcome::Ran, message)),
//!             None => Ok(reply),
//!         }
//!     }
//! }
//! ```

pub(crate) mod approval;
mod chain;
pub(crate) mod concurrency;
pub(crate) mod ledger;
pub(crate) mod refusals;

pub(crate) use self::chain::{Decode, Stack, Stage};
pub use self::chain::{Middleware, Next, from_fn};
