//! Stands in for an identity provider, whose tokens don't last.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mcp_servers::mcp::BoxError;

/// Very few, so that tokens rotate in the middle of a session.
const USES_OF_A_TOKEN: u64 = 4;

/// How often each user's token has been asked for.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<String, u64>>);

impl Tokens {
    /// `USER.SERIAL`, which is what the demo server takes.
    pub async fn current(self: Arc<Self>, user: String) -> Result<String, BoxError> {
        let mut uses = self.0.lock().unwrap();
        let uses = uses.entry(user.clone()).or_default();
        *uses += 1;
        Ok(format!("{user}.{}", *uses / USES_OF_A_TOKEN))
    }
}
