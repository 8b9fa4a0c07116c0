//! Slows down, and then stops, for a server that keeps dying or can't be reached.

use std::time::Duration;

use tokio::time::Instant;

use crate::{Error, ErrorKind, config};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const MAX_BACKOFF: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Breaker {
    /// Since the server last answered a request.
    failures: u32,
    last_failure: Option<(Instant, String)>,
    /// When it opened, or last let a probe through.
    opened: Option<Instant>,
}

impl Breaker {
    pub fn admit(&mut self, config: &config::Breaker) -> Result<(), Error> {
        let Some(opened) = &mut self.opened else { return Ok(()) };
        let wait = config.cooldown().saturating_sub(opened.elapsed());
        if wait.is_zero() {
            // This call is the probe. The others wait on, even if it is dropped.
            *opened = Instant::now();
            return Ok(());
        }
        let cause = self.last_failure.as_ref().map_or("", |(_, cause)| cause);
        let message = format!(
            "try again in {:.1} s: the server failed {} times in a row, last because {cause}",
            wait.as_secs_f64(),
            self.failures
        );
        Err(Error::not_sent(ErrorKind::CircuitOpen, message).with_retry_after(wait))
    }

    /// How long to wait before starting the server again.
    pub fn backoff(&self) -> Duration {
        let Some(repeats) = self.failures.checked_sub(2) else { return Duration::ZERO };
        let since = self.last_failure.as_ref().map_or(Duration::ZERO, |(at, _)| at.elapsed());
        (FIRST_BACKOFF * (1 << repeats.min(8))).min(MAX_BACKOFF).saturating_sub(since)
    }

    /// The count stands, so a server that starts and then dies on the call opens it again.
    pub fn connected(&mut self) {
        self.opened = None;
    }

    pub fn answered(&mut self) {
        *self = Self::default();
    }

    pub fn failed(&mut self, config: &config::Breaker, started: Instant, error: &Error) {
        use ErrorKind::{Connect, Disconnected, Timeout};
        // Requests that were in flight together fail together, and that is one failure.
        let already_counted = self.last_failure.as_ref().is_some_and(|(at, _)| started < *at);
        if already_counted || !matches!(error.kind(), Connect | Disconnected | Timeout) {
            return;
        }
        let now = Instant::now();
        self.failures += 1;
        self.last_failure = Some((now, error.message().to_owned()));
        self.opened = (self.failures >= config.failures()).then_some(now);
    }
}
