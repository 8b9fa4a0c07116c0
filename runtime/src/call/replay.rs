//! Decides whether a failed attempt is made again. A write whose outcome is unknown never is.

use std::sync::Arc;
use std::time::Duration;

use super::Call;
use crate::config::Trust;
use crate::{Error, ErrorKind, Outcome, ServerConfig};

/// A request that kills its server isn't allowed to do so for ever.
const MAX_RECONNECTS: u32 = 2;
/// A wait of zero mustn't become a busy loop.
const MIN_WAIT: Duration = Duration::from_millis(20);
/// The JSON-RPC code for `Mcp-Param-*` headers that don't match the arguments.
const HEADER_MISMATCH: &str = "-32020";

#[derive(Default)]
pub struct Replays {
    reconnects: u32,
    relisted: bool,
    #[cfg(feature = "oauth")]
    authorizations: crate::oauth::Tries,
}

impl Call<'_> {
    /// Gets ready for another attempt, or gives `error` back.
    pub(super) async fn recover(
        &mut self,
        config: &ServerConfig,
        error: Error,
    ) -> Result<(), Error> {
        let hints = self.request.callee.hints;
        let believed = config.trust == Trust::Trusted || !self.request.is_tool_call();
        let repeatable = believed && (hints.read_only || hints.idempotent);
        if self.outcome == Outcome::Unknown && !repeatable {
            return Err(error);
        }

        #[cfg(feature = "oauth")]
        if error.0.challenge.is_some() {
            return self.authorize(error).await;
        }
        match (error.kind(), error.retry_after().map(|wait| wait.max(MIN_WAIT))) {
            (ErrorKind::Disconnected, _) if self.replays.reconnects < MAX_RECONNECTS => {
                self.replays.reconnects += 1;
                Ok(())
            }
            (ErrorKind::Unavailable, Some(wait)) if self.clock.has_time_for(wait) => {
                self.wait(wait).await
            }
            (ErrorKind::Tool, Some(wait)) if self.is_patient_for(wait) => {
                self.clock.pause();
                self.wait(wait).await?;
                self.clock.resume();
                Ok(())
            }
            (ErrorKind::Rpc, _)
                if error.code() == Some(HEADER_MISMATCH) && !self.replays.relisted =>
            {
                self.replays.relisted = true;
                self.relist_headers().await.ok_or(error)
            }
            _ => Err(error),
        }
    }

    #[cfg(feature = "oauth")]
    pub(super) async fn authorize(&mut self, refusal: Error) -> Result<(), Error> {
        let mut tries = self.replays.authorizations;
        self.off_the_clock(crate::oauth::recover(self.client, refusal, &mut tries)).await??;
        self.replays.authorizations = tries;
        Ok(())
    }

    fn is_patient_for(&self, wait: Duration) -> bool {
        let total = self.started.elapsed().saturating_add(wait);
        self.client.options.refusal_patience.is_some_and(|patience| total <= patience)
    }

    async fn wait(&mut self, wait: Duration) -> Result<(), Error> {
        self.client.link.unless_closed(tokio::time::sleep(wait)).await?;
        self.waited += wait;
        Ok(())
    }

    /// Takes the tool's header arguments from a fresh listing, if they have changed.
    async fn relist_headers(&mut self) -> Option<()> {
        self.request.is_tool_call().then_some(())?;
        let catalog = self.client.list_tools().await.ok()?;
        let headers = catalog.tool(&self.request.callee.name)?.header_arguments().ok()?;
        (headers != self.request.callee.headers).then(|| {
            Arc::make_mut(&mut self.request).callee.headers = headers;
        })
    }
}
