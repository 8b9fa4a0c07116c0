//! JSON-RPC over a child's pipes, a message to a line.

mod lines;
mod writer;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::process::{ChildStdin, ChildStdout};

use self::lines::{Line, Lines};
pub use self::writer::Writer;
use super::Switchboard;
use super::process::Pipes;
use crate::BoxFuture;

/// How long to go on reading after the server has exited, if some other process holds its stdout.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Stdio {
    switchboard: Arc<Switchboard>,
    writer: Arc<Writer>,
    lines: Lines<ChildStdout>,
    /// `None` once it has happened.
    exited: Option<BoxFuture<'static, ()>>,
}

impl Stdio {
    pub fn new(pipes: Pipes, switchboard: Arc<Switchboard>) -> io::Result<Self> {
        let Pipes { stdin, stdout, exited } = pipes;
        Ok(Self {
            writer: Arc::new(Writer::new(ChildStdin::from_std(stdin)?)),
            lines: Lines::new(ChildStdout::from_std(stdout)?, switchboard.message_limit),
            exited: Some(Box::pin(async {
                _ = exited.await;
                tokio::time::sleep(LAST_WORDS).await;
            })),
            switchboard,
        })
    }

    pub fn writer(&self) -> Arc<Writer> {
        Arc::clone(&self.writer)
    }
}

impl Transport<RoleClient> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        // Queued now and written when rmcp polls, so that calls made together share a write.
        let queued = self.writer.queue(&self.switchboard, &message);
        let writer = self.writer();
        async move {
            queued?;
            writer.flush().await
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let line = tokio::select! {
                biased;
                line = self.lines.next() => line?,
                () = self.exited.as_mut()? => {
                    self.exited = None;
                    return None;
                }
            };
            let message = match line {
                Line::Whole(text) => self.switchboard.receive(text, None),
                Line::Oversized(outline) => self.switchboard.receive_oversized(&outline),
            };
            if message.is_some() {
                return message;
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.close();
        Ok(())
    }
}
