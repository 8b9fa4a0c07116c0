//! Streamable HTTP: a POST for each message, whose response is a reply or a stream of events.

pub mod clients;
mod events;
mod headers;
mod stalls;
mod status;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONNECTION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use tokio_util::bytes::Bytes;
use tokio_util::task::AbortOnDropHandle;

pub use self::clients::Clients;
use self::stalls::Stalls;
use super::credentials::{Credentials, Headers};
use super::{Channel, Inbox, Outgoing, STATELESS};
use crate::config::Remote;
use crate::{BoxFuture, Error, ErrorKind, Outcome, jsonrpc};

const SESSION_ID: &str = "mcp-session-id";
const PROTOCOL_VERSION: &str = "mcp-protocol-version";
/// How long a request that only ends or checks a session may take.
const HOUSEKEEPING: Duration = Duration::from_secs(2);

pub struct Http {
    shared: Arc<Shared>,
    /// Reads what a server with sessions sends outside any call.
    listening: Mutex<Option<AbortOnDropHandle<()>>>,
}

struct Shared {
    clients: Arc<Clients>,
    url: Url,
    /// Where the handshake was redirected to. The rest of the session goes straight there.
    moved: OnceLock<Url>,
    headers: HeaderMap,
    credentials: Option<Arc<dyn Credentials>>,
    inbox: Arc<Inbox>,
    session: Mutex<Option<HeaderValue>>,
    /// What `initialize` agreed on.
    version: OnceLock<HeaderValue>,
    stalls: Stalls,
}

impl Http {
    pub fn new(
        remote: &Remote,
        clients: Arc<Clients>,
        credentials: Option<Arc<dyn Credentials>>,
        inbox: Arc<Inbox>,
    ) -> Self {
        let mut headers = remote.headers.clone();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let shared = Shared {
            clients,
            url: remote.url.clone(),
            moved: OnceLock::new(),
            headers,
            credentials,
            inbox,
            session: Mutex::default(),
            version: OnceLock::new(),
            stalls: Stalls::default(),
        };
        Self { shared: Arc::new(shared), listening: Mutex::default() }
    }
}

impl Channel for Http {
    fn send<'a>(&'a self, message: Outgoing<'a>) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            let is_stateless = message.protocol_version.is_some_and(|version| version >= STATELESS);
            match message.method {
                // Closing the request's stream has said it.
                Some("notifications/cancelled") if is_stateless => Ok(()),
                Some("notifications/initialized") if !is_stateless => {
                    let version = message.protocol_version.and_then(|v| v.try_into().ok());
                    version.map(|version| self.shared.version.set(version));
                    self.shared.post(message, is_stateless).await?;
                    if self.shared.session.lock().is_some() {
                        let listening = tokio::spawn(Arc::clone(&self.shared).listen());
                        *self.listening.lock() = Some(AbortOnDropHandle::new(listening));
                    }
                    Ok(())
                }
                _ => self.shared.post(message, is_stateless).await,
            }
        })
    }

    fn close(&self, grace: Option<Duration>) -> BoxFuture<'_, ()> {
        self.listening.lock().take();
        Box::pin(async move {
            if self.shared.session.lock().is_some() {
                let ending =
                    async { self.shared.plain(Method::DELETE).await.ok()?.send().await.ok() };
                _ = tokio::time::timeout(grace.unwrap_or(HOUSEKEEPING), ending).await;
                self.shared.session.lock().take();
            }
        })
    }

    fn has_headers(&self) -> bool {
        true
    }
}

impl Shared {
    async fn post(&self, message: Outgoing<'_>, is_stateless: bool) -> Result<(), Error> {
        let Outgoing { json, method, request, protocol_version, delivery } = message;
        let (id, body) = (request.map(|(id, _)| id), Bytes::from(json));
        let (mut url, mut earlier_refusals, mut redirects) = (self.endpoint().clone(), 0, 0);
        let (response, sent_at) = loop {
            delivery.set_sent(false);
            let credentials = self.credentials().await?;
            let mut headers = self.headers(&credentials)?;
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            if let Some(version) = protocol_version.and_then(|version| version.try_into().ok()) {
                headers.insert(PROTOCOL_VERSION, version);
            }
            if let Some(method) = method.filter(|_| is_stateless) {
                headers.remove(SESSION_ID);
                headers::mirror(method, request.map(|(_, request)| request), &mut headers);
            }
            let post = self.request(Method::POST, &url, headers)?.body(body.clone());

            delivery.set_sent(true);
            let sent_at = Instant::now();
            let response = post.send().await.map_err(|error| self.unreachable(error))?;
            if response.status().is_success() {
                break (response, sent_at);
            }
            let sent = status::Sent {
                method,
                request,
                delivery,
                credentials,
                earlier_refusals,
                redirects,
            };
            // Rare, so kept out of the future of every message.
            match Box::pin(self.handle_failure(response, sent)).await? {
                status::Next::Done => return Ok(()),
                status::Next::SendAgain => earlier_refusals += 1,
                status::Next::Redirect(to) => (url, redirects) = (to, redirects + 1),
            }
        };

        let Some(id) = id else { return Ok(()) };
        if method == Some("initialize") {
            *self.session.lock() = response.headers().get(SESSION_ID).cloned();
            _ = self.moved.set(url);
        }
        let mut watch = self.stalls.watch(sent_at);
        if events::is_stream(&response) {
            return self.read_reply_stream(response, id, watch, !is_stateless).await;
        }
        // The reply may yet come on the session's stream.
        if response.status() == StatusCode::ACCEPTED && self.session.lock().is_some() {
            return Ok(());
        }
        let body = self.body(response).await?;
        watch.saw_piece();
        self.inbox.receive_for(body, Some(id));
        self.inbox.is_answered(id).then_some(()).ok_or_else(|| {
            let message = format!("{} didn't answer in JSON-RPC; check the URL", self.origin());
            Error::new(ErrorKind::Protocol, Outcome::Unknown, message)
        })
    }

    /// A request of the session that carries no message of the caller's.
    async fn plain(&self, method: Method) -> Result<RequestBuilder, Error> {
        let mut headers = self.headers(&self.credentials().await?)?;
        if let Some(version) = self.version.get() {
            headers.insert(PROTOCOL_VERSION, version.clone());
        }
        self.request(method, self.endpoint(), headers)
    }

    fn endpoint(&self) -> &Url {
        self.moved.get().unwrap_or(&self.url)
    }

    async fn credentials(&self) -> Result<Headers, Error> {
        let Some(credentials) = &self.credentials else { return Ok(Headers::new()) };
        credentials.headers().await.map_err(|error| error.with_outcome(Outcome::NotSent))
    }

    fn headers(&self, credentials: &Headers) -> Result<HeaderMap, Error> {
        let mut headers = self.headers.clone();
        for (name, value) in credentials {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = header.ok_or_else(|| {
                let message = format!("the header {name:?} has characters that HTTP doesn't allow");
                Error::not_sent(ErrorKind::Unauthorized, message)
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        if let Some(session) = self.session.lock().clone() {
            headers.insert(SESSION_ID, session);
        }
        if self.stalls.forbid_reuse() {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(headers)
    }

    fn request(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
    ) -> Result<RequestBuilder, Error> {
        let client = self.clients.get(url);
        let client = client.map_err(|error| Error::not_sent(ErrorKind::Connect, cause(error)))?;
        Ok(client.request(method, url.clone()).headers(headers))
    }

    async fn body(&self, mut response: Response) -> Result<String, Error> {
        let limit = self.inbox.message_limit();
        let announced = response.content_length().and_then(|length| length.try_into().ok());
        let mut body = Vec::with_capacity(announced.unwrap_or(0).min(limit));
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            if announced.unwrap_or(body.len() + chunk.len()) > limit {
                return Err(self.inbox.too_large());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(jsonrpc::into_text(body))
    }

    /// The rest of the URL may hold a key.
    fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        if !error.is_connect() {
            return self.broken(error);
        }
        let advice = "check the URL, and that the server is running";
        let message = format!("can't reach {}: {}; {advice}", self.origin(), cause(error));
        Error::not_sent(ErrorKind::Connect, message)
    }

    fn broken(&self, error: reqwest::Error) -> Error {
        let message = format!("the connection to {} broke: {}", self.origin(), cause(error));
        Error::new(ErrorKind::Disconnected, Outcome::Unknown, message)
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The innermost cause, which unlike the outer ones names no URL.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
