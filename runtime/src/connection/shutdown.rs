//! Sees to it that every channel of a pool is closed, and lets the pool wait for that.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::rpc::Rpc;
use crate::background::Background;
use crate::{Error, ErrorKind};

#[derive(Default)]
pub struct Shutdown {
    begun: CancellationToken,
    /// What `close` was told to give the server.
    grace: Arc<OnceLock<Duration>>,
    /// Whatever is starting a server, or will end one.
    pub tasks: TaskTracker,
}

impl Shutdown {
    /// Closes `rpc` when the guard is dropped, the pool is closed, or the server has gone.
    pub fn close_later(&self, rpc: Arc<Rpc>, background: Arc<Background>) -> DropGuard {
        let (unwanted, grace) = (self.begun.child_token(), Arc::clone(&self.grace));
        let guard = unwanted.clone().drop_guard();
        self.tasks.spawn(async move {
            if unwanted.run_until_cancelled(rpc.inbox.closed()).await.is_none() {
                rpc.flush().await;
                rpc.inbox.close(closed());
            }
            rpc.channel.close(grace.get().copied()).await;
            drop((rpc, background));
        });
        guard
    }

    pub fn has_begun(&self) -> bool {
        self.begun.is_cancelled()
    }

    pub async fn unless_begun<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.begun.run_until_cancelled(work).await.ok_or_else(closed)
    }

    pub async fn run(&self, grace: Option<Duration>) {
        // If this turns out to be the last hold on the thread, dropping it waits for its end.
        let _background = Background::get();
        grace.map(|grace| self.grace.set(grace));
        self.begun.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

pub fn closed() -> Error {
    Error::not_sent(ErrorKind::Closed, "the client was closed")
}
