//! Decides whether a failed attempt is made again. A write that may have run never is.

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
pub struct Retries {
    reconnects: u32,
    relisted: bool,
    /// The last attempt was refused by a server that compares headers with arguments.
    pub headers_matter: bool,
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
        let is_harmless =
            self.outcome == Outcome::NotSent || believed && (hints.read_only || hints.idempotent);
        let headers_matter = std::mem::take(&mut self.retries.headers_matter);

        match (error.kind(), error.retry_after().map(|wait| wait.max(MIN_WAIT))) {
            // The protocol has the server check them before it runs anything.
            (ErrorKind::Rpc, _) if error.code() == Some(HEADER_MISMATCH) && headers_matter => {
                let is_first = !std::mem::replace(&mut self.retries.relisted, true);
                (is_first && self.relist_headers().await.is_some()).then_some(()).ok_or(error)
            }
            // The caller has said that this server's refusals mean what they say.
            (ErrorKind::Tool, Some(wait)) if self.is_patient_for(wait) => {
                self.clock.set_paused(true);
                self.wait(wait).await?;
                self.clock.set_paused(false);
                Ok(())
            }
            _ if !is_harmless => Err(error),
            (ErrorKind::Disconnected, _) | (ErrorKind::Unauthorized, Some(_))
                if self.retries.reconnects < MAX_RECONNECTS =>
            {
                self.retries.reconnects += 1;
                Ok(())
            }
            (ErrorKind::Unavailable, Some(wait)) if self.clock.has_time_for(wait) => {
                self.wait(wait).await
            }
            _ => Err(error),
        }
    }

    fn is_patient_for(&self, wait: Duration) -> bool {
        let total = self.started.elapsed().saturating_add(wait);
        self.client.options.refusal_patience.is_some_and(|patience| total <= patience)
    }

    async fn wait(&mut self, wait: Duration) -> Result<(), Error> {
        self.client.pool.unless_closed(tokio::time::sleep(wait)).await?;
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
