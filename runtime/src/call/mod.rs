//! The one path that every request takes. Each policy on it is a module of its own.

mod clock;
mod refusal;
mod replay;
mod rounds;
mod tasks;
mod trust;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tracing::Instrument;

pub use self::clock::Progress;
pub(crate) use self::clock::{Clock, far_enough};
use self::replay::Replays;
pub use self::trust::Approval;
use crate::link::{self, Session};
use crate::reply::{Origin, RawReply};
use crate::transport::{Exchange, Request};
use crate::{BoxFuture, Client, Error, ErrorKind, Outcome, Record, Reply, ServerConfig};

/// Turns a reply into the caller's type, inside the call, so that the ledger sees a failure.
pub(crate) type Decode<'a> = &'a mut (dyn FnMut(&Reply) -> Result<(), Error> + Send);

/// Boxed and not generic, so that it is compiled here once and never in a user's crate.
pub(crate) fn run<'a>(
    client: &'a Client,
    request: Request,
    decode: Option<Decode<'a>>,
) -> BoxFuture<'a, Result<Reply, Error>> {
    let (server, tool) = (&*client.link.name, request.tool());
    let span = tracing::info_span!("mcp_call", server, method = request.method, tool);
    let call = async move {
        let mut call = Call::new(client, request);
        let result = call.attempts().await.and_then(|reply| match decode {
            Some(decode) => decode(&reply).map(|()| reply),
            None => Ok(reply),
        });
        call.finish(result)
    };
    Box::pin(call.instrument(span))
}

/// One logical call, however many times it is sent.
struct Call<'a> {
    client: &'a Client,
    request: Arc<Request>,
    clock: Clock<'a>,
    started: Instant,
    attempts: u32,
    replays: Replays,
    /// Time spent sleeping between attempts.
    waited: Duration,
    /// What the attempts so far have done.
    outcome: Outcome,
    in_flight: Option<Arc<Exchange>>,
    finished: bool,
}

impl<'a> Call<'a> {
    fn new(client: &'a Client, request: Request) -> Self {
        let started = Instant::now();
        Self {
            client,
            request: Arc::new(request),
            clock: Clock::new(&client.options, started),
            started,
            attempts: 0,
            replays: Replays::default(),
            waited: Duration::ZERO,
            outcome: Outcome::NotSent,
            in_flight: None,
            finished: false,
        }
    }

    async fn attempts(&mut self) -> Result<Reply, Error> {
        let config = self.client.link.config()?;
        self.clock.configure(config);
        if self.request.is_tool_call() && !self.request.callee.hints.read_only {
            self.permit_write(config).await?;
        }
        loop {
            let error = match self.attempt(config).await.and_then(|raw| self.judge(raw)) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            self.note(error.outcome());
            if self.client.link.is_closed() && error.outcome() != Outcome::Ran {
                return Err(link::closed());
            }
            // Rare, so kept out of the future that every call allocates.
            Box::pin(self.recover(config, error)).await?;
        }
    }

    async fn attempt(&mut self, config: &ServerConfig) -> Result<RawReply, Error> {
        let link = &self.client.link;
        if link.is_closed() {
            return Err(link::closed());
        }
        self.attempts += 1;
        #[cfg(feature = "testing")]
        if let Some(answer) = link.setup.double.as_ref().and_then(|d| d.answer(&self.request)) {
            return answer;
        }
        let session = self.session().await?;
        #[cfg(feature = "drift")]
        if link.setup.lock.is_some() && self.request.is_tool_call() {
            Box::pin(crate::drift::screen(self.client, &session, &self.request.callee.name))
                .await?;
        }
        if self.request.callee.legacy_task
            && session.lifecycle() == crate::config::Lifecycle::Initialize
        {
            let message = "the tool runs only as a task of protocol 2025-11-25, which this client \
                           doesn't speak; it needs a server that has the tasks of 2026-07-28";
            return Err(Error::not_sent(ErrorKind::Unsupported, message));
        }

        let mut answer = self.send(config, &session, Arc::clone(&self.request)).await;
        if let Ok(unfinished) = &answer
            && unfinished.parts.incomplete.is_some()
        {
            answer = Box::pin(self.see_through(config, &session, answer?)).await;
        }
        #[cfg(feature = "testing")]
        if let Some(double) = &link.setup.double {
            double.overhear(&self.request, &answer, &link.secrets)?;
        }
        answer
    }

    async fn session(&mut self) -> Result<Arc<Session>, Error> {
        let Client { link, options } = self.client;
        match link.current_session()? {
            Some(session) => Ok(session),
            None => self.off_the_clock(Box::pin(link.connect(options.startup_timeout))).await?,
        }
    }

    async fn send(
        &mut self,
        config: &ServerConfig,
        session: &Session,
        request: Arc<Request>,
    ) -> Result<RawReply, Error> {
        let started = Instant::now();
        let answer =
            session.send(self.in_flight.insert(Exchange::new(request)), &mut self.clock).await;
        self.in_flight = None;
        self.clock.resume_fully();
        self.client.link.record(config, started, answer.as_ref().err());
        answer
    }

    /// Turns a reply that reports a failure into an error.
    fn judge(&self, mut raw: RawReply) -> Result<Reply, Error> {
        let Client { link, options } = self.client;
        let (server, tool) = (Arc::clone(&link.name), self.request.callee.name.clone());
        raw.origin = Some(Origin { server, tool, secrets: link.secrets.clone() });
        let reply = Reply::new(raw);
        let refusal = options.refusal_patience.and_then(|_| refusal::in_reply(&reply));
        match refusal {
            Some(refusal) => Err(refusal.with_reply(reply)),
            None if reply.raw.parts.is_error => {
                let said = [reply.text(), reply.raw.data(), "the tool reported an error"];
                let message = said.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
                Err(Error::ran(ErrorKind::Tool, message).with_reply(reply))
            }
            None => Ok(reply),
        }
    }

    /// Waits for something other than the tool: a person, a start-up, or the end of a refusal.
    async fn off_the_clock<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.clock.pause();
        let done = self.client.link.unless_closed(work).await;
        self.clock.resume();
        done
    }

    /// A later attempt that wasn't sent doesn't undo an earlier one that was.
    fn note(&mut self, outcome: Outcome) {
        if outcome != Outcome::NotSent {
            self.outcome = outcome;
        }
    }

    fn finish(&mut self, result: Result<Reply, Error>) -> Result<Reply, Error> {
        self.finished = true;
        self.note(result.as_ref().err().map_or(Outcome::Ran, Error::outcome));
        let subject = Some(&*self.request.callee.name).filter(|name| !name.is_empty());
        let result =
            result.map_err(|e| self.client.link.publish(e.with_outcome(self.outcome), subject));
        self.record(result.as_ref().err());
        result
    }

    fn record(&self, error: Option<&Error>) {
        let (outcome, attempts) = (self.outcome, self.attempts);
        tracing::debug!(?outcome, attempts, error = ?error.map(Error::kind), "call ended");
        let Client { link, options } = self.client;
        let Some(ledger) = options.ledger.as_ref().filter(|_| self.request.is_tool_call()) else {
            return;
        };
        ledger.write(&Record {
            server: link.name.to_string(),
            tool: self.request.callee.name.to_string(),
            outcome,
            dropped: !self.finished,
            error: error.map(Error::kind),
            code: error.and_then(Error::code).map(str::to_owned),
            attempts,
            waited: self.waited,
            wall: self.started.elapsed(),
            arguments: ledger.summarize(&self.request, link.all_secrets()),
        });
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if !self.finished {
            let outcome = self.in_flight.take().map_or(Outcome::NotSent, |sent| sent.withdraw());
            self.note(outcome);
            self.record(None);
        }
    }
}
