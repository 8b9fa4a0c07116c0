//! Streams of server-sent events: a request's own, and the session's. Both can be resumed.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt};
use reqwest::{Method, Response, StatusCode};
use sse_stream::{Sse, SseStream};

use super::endpoint::{Endpoint, header};
use super::stalls::Watch;
use crate::{Error, ErrorKind, Outcome};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// With pauses that double, these last through an outage of 12 seconds.
const MAX_RESUMPTIONS: u32 = 7;
/// How long to wait for the end of a stream after its reply, so that its connection is reused.
const DRAIN: Duration = Duration::from_secs(1);

/// Ends at the first error, which says whether an event was too large.
pub struct Events {
    stream: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// How many bytes have come since the last event.
    unparsed: Arc<AtomicUsize>,
    limit: usize,
}

pub struct TooLarge;

/// Where a stream had got to, and how its resumption is going.
#[derive(Default)]
struct Position {
    last_id: Option<String>,
    retry: Option<Duration>,
    /// How often it has been opened again without getting any further.
    failures: u32,
}

pub fn is_stream(response: &Response) -> bool {
    header(response, "content-type")
        .is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"))
}

impl Events {
    pub fn new(response: Response, limit: usize, mut watch: Option<Watch>) -> Self {
        let unparsed = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&unparsed);
        let bytes = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
            watch.iter_mut().for_each(Watch::saw_piece);
            // The parser can't drop what it has buffered, so the stream has to end.
            if counter.fetch_add(chunk.len(), Ordering::Relaxed) > limit {
                return Err(io::Error::from(io::ErrorKind::FileTooLarge));
            }
            Ok(chunk)
        });
        Self { stream: SseStream::from_bytes_stream(bytes).boxed(), unparsed, limit }
    }

    /// The next event, without its data unless that is a message.
    pub async fn next(&mut self) -> Result<Option<Sse>, TooLarge> {
        let event = self.stream.next().await.and_then(Result::ok);
        let read = self.unparsed.swap(0, Ordering::Relaxed);
        let size = event.as_ref().map_or(read, |event| event.data.as_ref().map_or(0, String::len));
        if size > self.limit {
            return Err(TooLarge);
        }
        Ok(event.map(|event| match event.event.as_deref() {
            None | Some("" | "message") => event,
            Some(_) => Sse { data: None, ..event },
        }))
    }

    fn drain(mut self) {
        if !matches!(self.next().now_or_never(), Some(Ok(None))) {
            let rest = async move { while let Ok(Some(_)) = self.next().await {} };
            tokio::spawn(tokio::time::timeout(DRAIN, rest));
        }
    }
}

impl Position {
    fn pause(&mut self) -> Duration {
        let backoff = (FIRST_PAUSE * (1 << self.failures.min(16))).min(MAX_PAUSE);
        self.failures += 1;
        match self.retry {
            Some(asked) if self.failures == 1 => asked.max(FIRST_PAUSE / 10),
            asked => asked.unwrap_or_default().max(backoff),
        }
    }
}

impl Endpoint {
    /// Reads until the request `id` has its answer.
    pub(super) async fn read_reply_stream(
        &self,
        response: Response,
        id: u64,
        watch: Watch,
        may_resume: bool,
    ) -> Result<(), Error> {
        let mut position = Position::default();
        let mut events = Events::new(response, self.inbox.message_limit(), Some(watch));
        loop {
            let read = self.read(&mut events, &mut position, Some(id)).await;
            read.map_err(|TooLarge| self.inbox.too_large())?;
            if self.inbox.is_answered(id) {
                events.drain();
                return Ok(());
            }
            let resumed = match may_resume && position.last_id.is_some() {
                true => Box::pin(self.reopen(&mut position, MAX_RESUMPTIONS)).await,
                false => None,
            };
            events = resumed.ok_or_else(|| {
                let message = "the connection ended before the reply came";
                Error::new(ErrorKind::Disconnected, Outcome::Unknown, message)
            })?;
        }
    }

    /// Reads the session's own stream for as long as the server offers one, and says if it did.
    pub(super) async fn read_session_stream(&self) -> bool {
        let (mut position, mut was_open) = (Position::default(), false);
        let mut stream = match self.open(&position).await {
            Ok(stream) => stream,
            Err(()) => self.reopen(&mut position, u32::MAX).await,
        };
        while let Some(mut events) = stream {
            let opened = tokio::time::Instant::now();
            if self.read(&mut events, &mut position, None).await.is_err() {
                // Resuming would bring the same event again.
                position.last_id = None;
            }
            if opened.elapsed() > MAX_PAUSE {
                position.failures = 0;
            }
            drop(events);
            (stream, was_open) = (self.reopen(&mut position, u32::MAX).await, true);
        }
        was_open
    }

    /// Reads to the end of the stream, or until the request `origin` has its answer.
    async fn read(
        &self,
        events: &mut Events,
        position: &mut Position,
        origin: Option<u64>,
    ) -> Result<(), TooLarge> {
        while let Some(Sse { id, retry, data, .. }) = events.next().await? {
            position.retry = retry.map(Duration::from_millis).or(position.retry);
            let data = data.filter(|data| !data.is_empty());
            // A server may make a request wait by closing its stream each time after a new id.
            if id.is_some() && id != position.last_id {
                position.failures *= u32::from(origin.is_none() && data.is_none());
                position.last_id = id;
            }
            data.into_iter().for_each(|data| self.inbox.receive_for(data, origin));
            if origin.is_some_and(|id| self.inbox.is_answered(id)) {
                break;
            }
            // A flood of events must not keep the caller from its deadline.
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    async fn reopen(&self, position: &mut Position, max_failures: u32) -> Option<Events> {
        while position.failures < max_failures {
            tokio::time::sleep(position.pause()).await;
            if let Ok(events) = self.open(position).await {
                return events;
            }
        }
        None
    }

    /// `None` if the server offers no such stream, and an error if it might later.
    async fn open(&self, position: &Position) -> Result<Option<Events>, ()> {
        let mut request = self.plain(Method::GET).await.map_err(drop)?;
        if let Some(id) = &position.last_id {
            request = request.header("last-event-id", id);
        }
        let response = request.send().await.map_err(drop)?;
        match response.status() {
            status if status.is_success() && is_stream(&response) => {
                Ok(Some(Events::new(response, self.inbox.message_limit(), None)))
            }
            StatusCode::UNAUTHORIZED | StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS => {
                Err(())
            }
            status if status.is_server_error() => Err(()),
            _ => Ok(None),
        }
    }
}
