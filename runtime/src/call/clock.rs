//! A call's time limits, and the progress that extends them.

use std::time::Duration;

use tokio::time::Instant;

use crate::client::Options;
use crate::transport::{Event, Exchange};
use crate::{Error, ErrorKind, Outcome, ServerConfig};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_TIMEOUT: Duration = Duration::from_secs(600);
const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 86_400);

/// How far a call has got, as its server reports it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// How much is done.
    pub done: f64,
    /// How much there is to do, if the server knows.
    pub total: Option<f64>,
    /// What is happening.
    pub message: Option<String>,
}

/// `limit`, short enough to add to an `Instant`.
pub fn far_enough(limit: Duration) -> Duration {
    limit.min(FOR_EVER)
}

pub struct Clock<'a> {
    options: &'a Options,
    /// Counts from `progressed`.
    timeout: Duration,
    /// Counts from `started`.
    max_timeout: Duration,
    started: Instant,
    progressed: Instant,
    /// How many reasons there are to stand still, and since when.
    paused: Option<(usize, Instant)>,
}

impl<'a> Clock<'a> {
    pub fn new(options: &'a Options, now: Instant) -> Self {
        let (timeout, max_timeout) = (TIMEOUT, MAX_TIMEOUT);
        Self { options, timeout, max_timeout, started: now, progressed: now, paused: None }
    }

    /// A limit that someone set is hard, unless they also set a maximum beside it.
    pub fn configure(&mut self, config: &ServerConfig) {
        let Options { timeout, max_timeout, .. } = *self.options;
        self.timeout = far_enough(timeout.or(config.timeout).unwrap_or(TIMEOUT));
        let max = max_timeout.or(timeout).or(config.max_timeout).or(config.timeout);
        self.max_timeout = far_enough(max.unwrap_or(MAX_TIMEOUT));
    }

    pub fn deadline(&self) -> Instant {
        match self.paused {
            Some((_, since)) => since + FOR_EVER,
            None => (self.progressed + self.timeout).min(self.started + self.max_timeout),
        }
    }

    pub fn has_time_for(&self, wait: Duration) -> bool {
        wait < self.deadline().saturating_duration_since(Instant::now())
    }

    pub fn pause(&mut self) {
        self.paused.get_or_insert_with(|| (0, Instant::now())).0 += 1;
    }

    pub fn resume(&mut self) {
        match &mut self.paused {
            Some((reasons @ 2.., _)) => *reasons -= 1,
            Some((_, since)) => {
                let stood = since.elapsed();
                self.started += stood;
                self.progressed = (self.progressed + stood).min(Instant::now());
                self.paused = None;
            }
            None => {}
        }
    }

    /// Forgets questions that the server left open when its request ended.
    pub fn resume_fully(&mut self) {
        while self.paused.is_some() {
            self.resume();
        }
    }

    pub fn observe(&mut self, exchange: &Exchange) {
        while let Some(event) = exchange.next_event() {
            match event {
                Event::Progress(progress) => self.progress(Some(progress)),
                Event::Asking(true) => self.pause(),
                Event::Asking(false) => self.resume(),
            }
        }
    }

    /// A sign of life, with or without something to report.
    pub fn progress(&mut self, report: Option<Progress>) {
        self.progressed = Instant::now();
        if let (Some(hook), Some(report)) = (&self.options.on_progress, report) {
            hook(report);
        }
    }

    pub fn expired(&self, outcome: Outcome) -> Error {
        let extended = self.progressed + self.timeout > self.started + self.max_timeout;
        let (limit, key) = match extended && self.max_timeout != self.timeout {
            true => (self.max_timeout, "maxTimeout"),
            false => (self.timeout, "timeout"),
        };
        let message =
            format!("no answer within {limit:?}; if the tool needs longer, raise {key:?}");
        Error::new(ErrorKind::Timeout, outcome, message)
    }
}
