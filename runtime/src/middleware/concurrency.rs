//! Limits how many calls are in flight.

use tokio::sync::Semaphore;

use super::{Middleware, Next};
use crate::{Error, Reply, Request};

pub struct Concurrency(Semaphore);

impl Concurrency {
    pub fn new(limit: usize) -> Self {
        Self(Semaphore::new(limit.clamp(1, Semaphore::MAX_PERMITS)))
    }
}

impl Middleware for Concurrency {
    async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
        let _turn = next.unless_closed(self.0.acquire()).await?;
        next.run(request).await
    }
}
