//! A record of each call.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Serialize, Serializer};
use serde_json::Value;
use tokio::time::Instant;

use super::{Middleware, Next};
use crate::{Error, ErrorKind, Outcome, Reply, Request};

const MAX_ITEMS: usize = 10;
const MAX_TEXT: usize = 1024;

/// Where the [`Record`] of each tool call goes.
#[derive(Clone)]
pub struct Ledger {
    hook: Arc<dyn Fn(&Record) + Send + Sync>,
    with_arguments: bool,
}

/// One call, however many times it was sent.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// The server's name in the config.
    pub server: String,
    /// The tool's name.
    pub tool: String,
    /// Whether it ran.
    pub outcome: Outcome,
    /// Whether the caller stopped waiting before it ended.
    pub dropped: bool,
    /// Why it failed, if it did.
    pub error: Option<ErrorKind>,
    /// That error's [code](crate::Error::code).
    pub code: Option<String>,
    /// How many times it was tried.
    pub attempts: u32,
    /// The time spent waiting between attempts.
    #[serde(rename = "waited_ms", serialize_with = "milliseconds")]
    pub waited: Duration,
    /// The time from start to end.
    #[serde(rename = "wall_ms", serialize_with = "milliseconds")]
    pub wall: Duration,
    /// The arguments, if [`Ledger::with_arguments`] asked for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
}

impl Ledger {
    /// Gives each record to `hook`.
    pub fn new(hook: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        Self { hook: Arc::new(hook), with_arguments: false }
    }

    /// Appends each record to a file, as a line of JSON.
    pub fn json_lines(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self::new(move |record| {
            // One write for each line, so that lines from several processes don't mix.
            let line = serde_json::to_string(record).map_err(io::Error::from);
            if let Err(error) = line.and_then(|line| (&file).write_all((line + "\n").as_bytes())) {
                tracing::error!(%error, "can't write to the ledger");
            }
        }))
    }

    /// Records arguments too, with long lists and texts cut short.
    #[must_use]
    pub fn with_arguments(self) -> Self {
        Self { with_arguments: true, ..self }
    }
}

impl Middleware for Ledger {
    async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
        if request.tool().is_none() {
            return next.run(request).await;
        }
        let started = Instant::now();
        let mut entry = Entry { ledger: self, request: request.clone(), next, started, end: None };
        let result = next.run(request).await.and_then(|reply| next.decode(&reply).map(|()| reply));
        entry.end = Some(result.as_ref().map(drop).map_err(Error::clone));
        result
    }
}

/// Writes a call's record when it is dropped, so that a call which is dropped has one too.
struct Entry<'a> {
    ledger: &'a Ledger,
    request: Request,
    next: Next<'a>,
    started: Instant,
    end: Option<Result<(), Error>>,
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let Self { ledger, request, next, started, end } = &*self;
        let error = end.as_ref().and_then(|end| end.as_ref().err());
        let arguments = ledger.with_arguments.then(|| {
            let mut arguments = request.arguments();
            next.redact(&mut arguments);
            shorten(&mut arguments);
            arguments
        });
        (ledger.hook)(&Record {
            server: next.server().to_owned(),
            tool: request.tool().unwrap_or_default().to_owned(),
            outcome: end
                .as_ref()
                .map_or(next.outcome(), |_| error.map_or(Outcome::Ran, Error::outcome)),
            dropped: end.is_none(),
            error: error.map(Error::kind),
            code: error.and_then(Error::code).map(str::to_owned),
            attempts: next.attempts(),
            waited: next.waited(),
            wall: started.elapsed(),
            arguments,
        });
    }
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > MAX_TEXT => {
            let cut = text.split_off(text.floor_char_boundary(MAX_TEXT));
            text.push_str(&format!("… {} more bytes", cut.len()));
        }
        Value::Array(items) => {
            let cut = items.drain(items.len().min(MAX_ITEMS)..).len();
            items.iter_mut().for_each(shorten);
            items.extend((cut > 0).then(|| format!("… {cut} more items").into()));
        }
        Value::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}

fn milliseconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_micros() as f64 / 1000.0)
}
