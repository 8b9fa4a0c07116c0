//! The one path that every request takes. Each policy on it is a module of its own.

mod refusal;
mod retry;
mod rounds;
mod tasks;
mod trust;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tracing::Instrument;

use self::retry::Retries;
pub use self::trust::Approval;
use crate::connection::{self, Clock, Connection, Limits};
use crate::reply::Origin;
use crate::request::Request;
use crate::transport::Delivery;
use crate::{BoxFuture, Client, Error, ErrorKind, Outcome, Record, Reply, ServerConfig};

/// Turns a reply into the caller's type, inside the call, so that the ledger sees a failure.
pub(crate) type Decode<'a> = &'a mut (dyn FnMut(&Reply) -> Result<(), Error> + Send);

/// Boxed and not generic, so that it is compiled here once and never in a user's crate.
pub(crate) fn run<'a>(
    client: &'a Client,
    request: Request,
    decode: Option<Decode<'a>>,
) -> BoxFuture<'a, Result<Reply, Error>> {
    let (server, tool) = (&*client.pool.name, request.tool());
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
    retries: Retries,
    /// Time spent sleeping between attempts.
    waited: Duration,
    /// What the attempts so far have done.
    outcome: Outcome,
    /// Of the request in flight, if there is one.
    delivery: Option<Delivery>,
    finished: bool,
}

impl<'a> Call<'a> {
    fn new(client: &'a Client, request: Request) -> Self {
        let started = Instant::now();
        Self {
            client,
            request: Arc::new(request),
            clock: Clock::start(Limits::hard(Duration::MAX)),
            started,
            attempts: 0,
            retries: Retries::default(),
            waited: Duration::ZERO,
            outcome: Outcome::NotSent,
            delivery: None,
            finished: false,
        }
    }

    async fn attempts(&mut self) -> Result<Reply, Error> {
        let config = self.client.pool.config()?;
        let options = &*self.client.options;
        self.clock = Clock::start(Limits::new(options.timeout, options.max_timeout, config));
        self.clock.on_progress = options.on_progress.as_deref();
        if self.request.is_tool_call() && !self.request.callee.hints.read_only {
            self.permit_write(config).await?;
        }
        loop {
            let error = match self.attempt(config).await.and_then(|raw| self.judge(raw)) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            self.note(error.outcome());
            if self.client.pool.is_closed() && error.outcome() != Outcome::Ran {
                return Err(connection::closed());
            }
            // Rare, so kept out of the future that every call allocates.
            Box::pin(self.recover(config, error)).await?;
        }
    }

    async fn attempt(&mut self, config: &ServerConfig) -> Result<Reply, Error> {
        if self.client.pool.is_closed() {
            return Err(connection::closed());
        }
        self.attempts += 1;
        #[cfg(feature = "testing")]
        if let Some(double) = &self.client.options.double
            && let Some(answer) = double.answer(&self.request)
        {
            return answer.map(Reply::new);
        }
        let connection = self.connection(config).await?;
        #[cfg(feature = "drift")]
        if let Some((screen, tool)) = self.client.options.drift.as_ref().zip(self.request.tool()) {
            Box::pin(crate::drift::screen(screen, self.client, &connection, tool)).await?;
        }
        if self.request.callee.legacy_task
            && connection.lifecycle() == crate::config::Lifecycle::Initialize
        {
            let message = "the tool runs only as a task of protocol 2025-11-25, which this client \
                           doesn't speak; it needs a server that has the tasks of 2026-07-28";
            return Err(Error::not_sent(ErrorKind::Unsupported, message));
        }

        let mut answer = self.send(&connection, Arc::clone(&self.request)).await;
        if let Ok(unfinished) = &answer
            && unfinished.raw.parts.incomplete.is_some()
        {
            answer = Box::pin(self.see_through(&connection, answer?)).await;
        } else if answer.is_err() {
            self.retries.headers_matter = connection.mirrors_headers();
        }
        #[cfg(feature = "testing")]
        if let Some(double) = &self.client.options.double {
            let raw = answer.as_ref().map(|reply| &*reply.raw);
            double.overhear(&self.request, raw, &self.client.pool.secrets)?;
        }
        answer
    }

    async fn connection(&mut self, config: &ServerConfig) -> Result<Arc<Connection>, Error> {
        let Client { pool, options, .. } = self.client;
        options.pin.iter().try_for_each(|pin| pin.check(pool))?;
        let connection = match pool.admit(config)? {
            Some(connection) => connection,
            None => self.off_the_clock(Box::pin(pool.connect(options.startup_timeout))).await??,
        };
        options.pin.iter().try_for_each(|pin| pin.hold(&connection))?;
        options.on_restart.iter().for_each(|observer| observer.meet(&connection));
        Ok(connection)
    }

    async fn send(
        &mut self,
        connection: &Connection,
        request: Arc<Request>,
    ) -> Result<Reply, Error> {
        let (id, started) = (connection.rpc.next_id(), Instant::now());
        let delivery = self.delivery.insert(Delivery::default());
        let answer = connection.rpc.request(id, &request, &mut self.clock, delivery).await;
        self.delivery = None;
        self.client.pool.record(connection, id, started, answer.as_ref().err());
        answer
    }

    /// Turns a reply that reports a failure, or that can't be read, into an error.
    fn judge(&self, mut reply: Reply) -> Result<Reply, Error> {
        let Client { pool, options, .. } = self.client;
        let (server, tool) = (Arc::clone(&pool.name), self.request.callee.name.clone());
        reply.set_origin(Origin { server, tool, secrets: pool.secrets.clone() });
        let refusal = options.refusal_patience.and_then(|_| refusal::in_reply(&reply));
        let flaw = reply.raw.flaw().filter(|_| self.request.is_tool_call());
        match (refusal, flaw) {
            (Some(refusal), _) => Err(refusal.with_reply(reply)),
            _ if reply.raw.parts.is_error => {
                let rest = flaw.map_or("the tool reported an error", |_| reply.raw());
                let said = [reply.text(), reply.raw.data(), rest];
                let message = said.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
                Err(Error::ran(ErrorKind::Tool, message).with_reply(reply))
            }
            (_, Some(flaw)) => {
                let message = format!("the reply {flaw}; `Error::reply` and `call --json` give it");
                Err(Error::ran(ErrorKind::Decode, message).with_reply(reply))
            }
            (None, None) => Ok(reply),
        }
    }

    /// Waits for something other than the tool: a person, a start-up, or the end of a refusal.
    async fn off_the_clock<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Error> {
        self.clock.set_paused(true);
        let done = self.client.pool.unless_closed(work).await;
        self.clock.set_paused(false);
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
            result.map_err(|e| self.client.pool.redact(e.with_outcome(self.outcome), subject));
        self.record(result.as_ref().err());
        result
    }

    fn record(&self, error: Option<&Error>) {
        let (outcome, attempts) = (self.outcome, self.attempts);
        tracing::debug!(?outcome, attempts, error = ?error.map(Error::kind), "call ended");
        let Client { pool, options, .. } = self.client;
        let Some(ledger) = options.ledger.as_ref().filter(|_| self.request.is_tool_call()) else {
            return;
        };
        ledger.write(&Record {
            server: pool.name.to_string(),
            tool: self.request.callee.name.to_string(),
            outcome,
            dropped: !self.finished,
            error: error.map(Error::kind),
            code: error.and_then(Error::code).map(str::to_owned),
            attempts,
            waited: self.waited,
            wall: self.started.elapsed(),
            arguments: ledger.summarize(&self.request, pool.all_secrets()),
        });
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if !self.finished {
            if self.delivery.as_ref().is_some_and(Delivery::may_be_sent) {
                self.note(Outcome::Unknown);
            }
            self.record(None);
        }
    }
}
