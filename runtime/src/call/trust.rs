//! Decides whether a tool that may write is called at all.

use serde_json::Value;

use super::Call;
use crate::config::Trust;
use crate::{Client, Error, ErrorKind, ServerConfig};

/// A call that may write, and that needs a yes first.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Approval {
    /// The server's name in the config.
    pub server: String,
    /// The tool's name.
    pub tool: String,
    /// What would be sent.
    pub arguments: Value,
    /// Whether it may delete or overwrite. It may, unless the tool says otherwise.
    pub destructive: bool,
}

impl Call<'_> {
    pub(super) async fn permit_write(&mut self, config: &ServerConfig) -> Result<(), Error> {
        let deny = |why: &str| Err(Error::not_sent(ErrorKind::Denied, why));
        let Client { pool, options, .. } = self.client;
        if options.read_only {
            return deny("the tool is not read-only, and this client is");
        }
        let Some(hook) = &options.on_approval else {
            if config.trust == Trust::Trusted {
                return Ok(());
            }
            return deny(
                "the server is untrusted and the tool may write; approve it in `on_approval`",
            );
        };
        let asked = hook(Approval {
            server: pool.name.to_string(),
            tool: self.request.callee.name.to_string(),
            arguments: self.request.arguments_value(),
            destructive: self.request.callee.hints.destructive,
        });
        match self.off_the_clock(asked).await? {
            Ok(true) => Ok(()),
            Ok(false) => deny("the call was not approved"),
            Err(error) => deny(&format!("the approval hook failed: {error}")),
        }
    }
}
