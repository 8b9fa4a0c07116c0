//! One connection to a server, and one request over it.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{ClientRequest, CustomRequest, NumberOrString};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::time::{sleep_until, timeout};
use tokio_util::task::TaskTracker;

use super::handler::Handler;
use crate::call::Clock;
use crate::config::Lifecycle;
use crate::reply::RawReply;
use crate::transport::process::Process;
use crate::transport::stdio::Writer;
use crate::transport::{Exchange, Switchboard};
use crate::{Error, ErrorKind};

/// How long a caller waits for a courtesy to the server, such as a cancellation, to go out.
const COURTESY: Duration = Duration::from_millis(500);

pub struct Session {
    pub peer: Peer<RoleClient>,
    pub switchboard: Arc<Switchboard>,
    /// The runtime that rmcp's tasks are on.
    pub runtime: Handle,
    service: tokio::sync::Mutex<RunningService<RoleClient, Handler>>,
    child: Option<Child>,
    broken: AtomicBool,
    /// Cancellations on their way out.
    courtesies: TaskTracker,
    #[cfg(feature = "drift")]
    pub drift: crate::drift::Verdict,
    #[cfg(feature = "agent")]
    pub subscribed: Arc<AtomicBool>,
}

pub struct Child {
    pub process: Process,
    pub writer: Arc<Writer>,
}

impl Child {
    pub async fn end(&self, grace: Option<Duration>) {
        self.writer.close();
        self.process.life.end(grace).await;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.writer.close();
    }
}

impl Session {
    pub fn new(
        service: RunningService<RoleClient, Handler>,
        switchboard: Arc<Switchboard>,
        child: Option<Child>,
    ) -> Self {
        Self {
            peer: service.peer().clone(),
            switchboard,
            runtime: Handle::current(),
            service: tokio::sync::Mutex::new(service),
            child,
            broken: AtomicBool::new(false),
            courtesies: TaskTracker::new(),
            #[cfg(feature = "drift")]
            drift: Default::default(),
            #[cfg(feature = "agent")]
            subscribed: Arc::default(),
        }
    }

    pub fn is_alive(&self) -> bool {
        !self.broken.load(Ordering::Relaxed)
            && !self.peer.is_transport_closed()
            && self
                .child
                .as_ref()
                .is_none_or(|c| c.process.life.is_running() && !c.writer.is_closed())
    }

    /// Tasks on another single-threaded runtime move only while someone drives it.
    pub fn runs_here(&self) -> bool {
        self.runtime.runtime_flavor() != RuntimeFlavor::CurrentThread
            || Handle::try_current().is_ok_and(|here| here.id() == self.runtime.id())
    }

    pub fn lifecycle(&self) -> Lifecycle {
        match self.peer.peer_info() {
            Some(info) if !info.protocol_version.has_initialize() => Lifecycle::Discover,
            _ => Lifecycle::Initialize,
        }
    }

    /// Only over modern HTTP do `x-mcp-header` annotations mean anything.
    pub fn mirrors_headers(&self) -> bool {
        self.child.is_none() && self.lifecycle() == Lifecycle::Discover
    }

    pub fn server_capabilities(&self) -> Value {
        let info = self.peer.peer_info();
        info.and_then(|info| serde_json::to_value(&info.capabilities).ok()).unwrap_or_default()
    }

    /// Sends something that nobody waits for, except [`Session::close`].
    pub fn send_later(&self, courtesy: impl Future<Output: Send> + Send + 'static) {
        self.courtesies.spawn_on(courtesy, &self.runtime);
    }

    /// Gives what [`Session::send_later`] was given a moment to go out.
    pub async fn flush(&self) {
        self.courtesies.close();
        _ = timeout(COURTESY, self.courtesies.wait()).await;
    }

    pub async fn close(&self, grace: Option<Duration>) {
        self.flush().await;
        let mut service = self.service.lock().await;
        match &self.child {
            Some(child) => {
                service.cancellation_token().cancel();
                child.end(grace).await;
            }
            // Waits for the DELETE that ends an HTTP session.
            None => drop(service.close_with_timeout(grace.unwrap_or(COURTESY * 4)).await),
        }
    }

    /// Sends a request once, and waits for its answer for as long as `clock` allows.
    pub async fn send(
        &self,
        exchange: &Arc<Exchange>,
        clock: &mut Clock<'_>,
    ) -> Result<RawReply, Error> {
        let request = &exchange.request;
        // rmcp reads the parameters only to make HTTP headers of them.
        let mut stand_in = CustomRequest::new(
            request.method,
            self.child.is_none().then(|| request.named_params()),
        );
        stand_in.extensions.insert(Arc::clone(exchange));
        let request = ClientRequest::CustomRequest(stand_in);

        let mut alarm = pin!(sleep_until(clock.deadline()));
        let options = PeerRequestOptions::no_options();
        let handle = tokio::select! {
            biased;
            handle = self.peer.send_request_with_option(request, options) => handle,
            () = &mut alarm => return Err(clock.expired(exchange.withdraw())),
        };
        let mut flight = InFlight { session: self, exchange, handle: handle.ok() };
        let mut ending = None;
        while let Some(handle) = &mut flight.handle {
            tokio::select! {
                biased;
                answer = &mut handle.rx => {
                    ending = answer.ok();
                    flight.land();
                }
                () = exchange.has_events() => {
                    clock.observe(exchange);
                    alarm.as_mut().reset(clock.deadline());
                }
                () = &mut alarm => {
                    flight.cancel("timed out");
                    Box::pin(self.flush()).await;
                    let expired = || Err(clock.expired(exchange.withdraw()));
                    return exchange.take_answer().unwrap_or_else(expired);
                }
            }
        }
        clock.observe(exchange);
        match exchange.take_answer() {
            Some(answer) => answer,
            None => Err(Box::pin(self.lost(exchange, ending.and_then(Result::err))).await),
        }
    }

    async fn lost(&self, exchange: &Exchange, cause: Option<ServiceError>) -> Error {
        exchange.withdraw();
        let message = match (&self.child, cause) {
            (Some(child), _) => {
                self.broken.store(true, Ordering::Relaxed);
                child.process.obituary().await
            }
            (None, Some(ServiceError::McpError(error))) => error.message.into_owned(),
            (None, Some(ServiceError::TransportSend(_))) => {
                self.broken.store(true, Ordering::Relaxed);
                "the session expired, and could not be renewed".to_owned()
            }
            (None, _) => "the connection ended before the reply came".to_owned(),
        };
        Error::new(ErrorKind::Disconnected, exchange.withdraw(), message)
    }
}

/// Cancels its request on the server if it is dropped before the answer.
struct InFlight<'a> {
    session: &'a Session,
    exchange: &'a Exchange,
    handle: Option<RequestHandle<RoleClient>>,
}

impl InFlight<'_> {
    fn land(&mut self) -> Option<RequestHandle<RoleClient>> {
        let handle = self.handle.take()?;
        self.exchange.withdraw();
        if let NumberOrString::Number(id) = handle.id {
            self.session.switchboard.forget(id);
        }
        Some(handle)
    }

    fn cancel(&mut self, reason: &str) {
        if let Some(handle) = self.land() {
            self.session.send_later(handle.cancel(Some(reason.to_owned())));
        }
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.cancel("dropped");
    }
}
