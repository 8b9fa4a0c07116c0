//! What proves to an HTTP server who is calling.

#![cfg_attr(not(feature = "oauth"), expect(dead_code))]

use crate::{BoxFuture, Error};

/// Headers, by name and value.
pub type Headers = Vec<(String, String)>;

/// Asked for each request, and told of a refusal.
pub trait Credentials: Send + Sync + 'static {
    /// The headers for the next request.
    fn headers(&self) -> BoxFuture<'_, Result<Headers, Error>>;

    /// The server refused them. `Ok` means that [`Credentials::headers`] now has better ones.
    fn refused(&self, challenge: Challenge) -> BoxFuture<'_, Result<(), Error>>;
}

/// An HTTP 401, or a 403 for want of a scope.
#[derive(Clone)]
pub struct Challenge {
    /// The `WWW-Authenticate` header.
    pub header: Option<String>,
    pub wants_scope: bool,
    /// What was refused.
    pub sent: Headers,
    /// How often this request was refused before.
    pub earlier: u32,
    /// What the caller gets if nothing can be done.
    pub error: Error,
}
