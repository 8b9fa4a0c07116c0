//! What proves to an HTTP server who is calling.

use crate::hook::Hook;
use crate::{BoxError, BoxFuture};

/// Headers, by name and value.
pub type Headers = Vec<(String, String)>;

/// Asked for each request, and told of a refusal.
///
/// [`Client::with_token`](crate::Client::with_token) and OAuth are made of this.
pub trait Credentials: Send + Sync + 'static {
    /// The headers for the next request. They replace configured ones of the same name.
    fn headers(&self) -> BoxFuture<'_, Result<Headers, BoxError>>;

    /// The server refused them. `true` asks for headers again, and by default that happens once.
    /// The call's clock stands still meanwhile.
    fn refused<'a>(&'a self, challenge: &'a Challenge) -> BoxFuture<'a, Result<bool, BoxError>> {
        Box::pin(async { Ok(challenge.earlier == 0 && !challenge.wants_scope) })
    }
}

/// An HTTP 401, or a 403 for want of a scope.
#[derive(Clone)]
#[non_exhaustive]
pub struct Challenge {
    /// The `WWW-Authenticate` header.
    pub header: Option<String>,
    /// Whether it is a 403 that says `insufficient_scope`.
    pub wants_scope: bool,
    /// What was refused.
    pub sent: Headers,
    /// How often this request was refused before.
    pub earlier: u32,
}

pub struct FromHook(pub Hook<(), Result<Headers, BoxError>>);

impl Credentials for FromHook {
    fn headers(&self) -> BoxFuture<'_, Result<Headers, BoxError>> {
        (self.0)(())
    }
}
