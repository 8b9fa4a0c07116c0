//! Streamable HTTP. rmcp's worker keeps the session and resumes streams; this makes the requests.

mod events;
mod params;
mod refusal;
mod stalls;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONNECTION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, redirect};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Posted,
};
use sse_stream::Sse;

use self::stalls::Stalls;
use super::Switchboard;
use super::switchboard::Tracked;
use crate::config::Remote;
use crate::{Error, ErrorKind, Outcome};

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";

type Headers = HashMap<HeaderName, HeaderValue>;
type RmcpError = StreamableHttpError<io::Error>;

/// The access token to send, once there is one.
pub type Bearer = Arc<Mutex<Option<String>>>;

#[derive(Clone)]
pub struct Http(Arc<Inner>);

struct Inner {
    client: reqwest::Client,
    url: reqwest::Url,
    headers: HeaderMap,
    bearer: Bearer,
    switchboard: Arc<Switchboard>,
    stalls: Stalls,
    /// Why the last of rmcp's own requests failed. rmcp is told only that it did.
    fault: Mutex<Option<Error>>,
}

enum Failure {
    SessionExpired,
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Http {
    pub fn new(
        remote: &Remote,
        bearer: Bearer,
        switchboard: Arc<Switchboard>,
    ) -> Result<Self, Error> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("mcp-bindgen/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::custom(same_origin_only))
            // Under the 5 seconds of Node and uvicorn: a write on a closing connection is lost.
            .pool_idle_timeout(Duration::from_secs(4));
        if remote.url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|e| Error::not_sent(ErrorKind::Connect, causes(e)))?;
        let (url, headers) = (remote.url.clone(), remote.headers.clone());
        Ok(Self(Arc::new(Inner {
            client,
            url,
            headers,
            bearer,
            switchboard,
            stalls: Stalls::default(),
            fault: Mutex::default(),
        })))
    }

    pub fn transport(&self) -> StreamableHttpClientTransport<Self> {
        let mut resumption = ExponentialBackoff::default();
        (resumption.max_times, resumption.base_duration) = (Some(2), Duration::from_millis(100));
        // rmcp logs the URL that it is given, and the real one may hold a key.
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.origin());
        config.retry_config = Arc::new(resumption);
        config.max_concurrent_requests = 1024;
        StreamableHttpClientTransport::with_client(self.clone(), config)
    }

    pub fn take_fault(&self) -> Option<Error> {
        self.0.fault.lock().take()
    }

    fn origin(&self) -> String {
        self.0.url.origin().ascii_serialization()
    }

    fn request(&self, method: Method, session: Option<&str>, protocol: Headers) -> RequestBuilder {
        let mut headers = self.0.headers.clone();
        headers.extend(protocol);
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        if method == Method::POST {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        if self.0.stalls.forbid_reuse() {
            headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        let mut request = self.0.client.request(method, self.0.url.clone()).headers(headers);
        if let Some(session) = session {
            request = request.header(SESSION_ID, session);
        }
        match &*self.0.bearer.lock() {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    async fn post(
        &self,
        message: &ClientJsonRpcMessage,
        request: RequestBuilder,
        has_session: bool,
        tracked: Option<i64>,
    ) -> Result<Posted, Failure> {
        #[cfg(feature = "oauth")]
        let token = self.0.bearer.lock().clone();
        let sent = Instant::now();
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        #[cfg(feature = "oauth")]
        if let Some(error) = crate::oauth::Challenge::refusal(&response, token) {
            return Err(error.into());
        }
        if !response.status().is_success() {
            return self.refused(message, response, has_session, tracked).await;
        }
        if response.status() == StatusCode::ACCEPTED
            || !matches!(message, JsonRpcMessage::Request(_))
        {
            return Ok(Posted::Accepted);
        }
        let session = header(&response, SESSION_ID).map(str::to_owned);
        let mut watch = self.0.stalls.watch(sent);
        if is_event_stream(&response) {
            let pieces = response.bytes_stream().inspect(move |_| watch.saw_piece());
            return Ok(Posted::Sse(events::read(pieces, &self.0.switchboard, tracked), session));
        }
        let body = self.body(response).await?;
        watch.saw_piece();
        let reply = self.0.switchboard.receive(body, tracked);
        let reply = reply.ok_or_else(|| {
            let message = format!("{} didn't answer in JSON-RPC; check the URL", self.origin());
            Error::new(ErrorKind::Protocol, Outcome::Unknown, message)
        })?;
        Ok(Posted::Json(reply, session))
    }

    async fn body(&self, mut response: Response) -> Result<String, Error> {
        let switchboard = &self.0.switchboard;
        let announced = response.content_length().and_then(|length| length.try_into().ok());
        let mut body = Vec::with_capacity(announced.unwrap_or(0).min(switchboard.message_limit));
        while let Some(chunk) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            if announced.unwrap_or(body.len() + chunk.len()) > switchboard.message_limit {
                return Err(switchboard.too_large());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(super::into_text(body))
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        let origin = self.origin();
        if error.is_connect() {
            let advice = "check the URL, and that the server is running";
            let message = format!("can't reach {origin}: {}; {advice}", causes(error));
            return Error::not_sent(ErrorKind::Connect, message);
        }
        let message = format!("the connection to {origin} broke: {}", causes(error));
        Error::new(ErrorKind::Disconnected, Outcome::Unknown, message)
    }

    /// Hands `failure` to whoever is waiting for it, and says what rmcp should make of it.
    fn report(&self, failure: Failure, tracked: Option<Tracked>) -> RmcpError {
        match (failure, tracked) {
            (Failure::SessionExpired, tracked) => {
                tracked.inspect(|tracked| tracked.exchange.uncommit());
                // The server behind the next session may be another version.
                self.0.switchboard.tools_may_have_changed();
                return RmcpError::SessionExpired;
            }
            (Failure::Other(error), Some(tracked)) => {
                drop(self.0.switchboard.fail(tracked.id, error))
            }
            (Failure::Other(error), None) => *self.0.fault.lock() = Some(error),
        }
        opaque("the request failed")
    }
}

impl StreamableHttpClient for Http {
    type Error = io::Error;

    async fn post_message(
        &self,
        _origin: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        mut headers: Headers,
    ) -> Result<Posted, RmcpError> {
        let mut body = Vec::new();
        let tracked = self.0.switchboard.encode(&message, &mut body)?;
        if let Some(Tracked { exchange, .. }) = &tracked {
            if !exchange.commit() {
                return Err(opaque("the request was withdrawn"));
            }
            params::mirror(&exchange.request, &mut headers);
        }
        let request = self.request(Method::POST, session.as_deref(), headers).body(body);
        let id = tracked.as_ref().map(|tracked| tracked.id);
        let posted = self.post(&message, request, session.is_some(), id).await;
        posted.map_err(|failure| self.report(failure, tracked))
    }

    async fn delete_session(
        &self,
        _origin: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), RmcpError> {
        let sent = self.request(Method::DELETE, Some(&session), headers).send().await;
        sent.map(drop).map_err(|error| opaque(causes(error)))
    }

    async fn get_stream(
        &self,
        _origin: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, sse_stream::Error>>, RmcpError> {
        let mut request = self.request(Method::GET, session.as_deref(), headers);
        if let Some(id) = last_event {
            request = request.header("last-event-id", id);
        }
        let response = request.send().await.map_err(|error| opaque(causes(error)))?;
        match response.status() {
            status if status.is_success() && is_event_stream(&response) => {
                Ok(events::read(response.bytes_stream(), &self.0.switchboard, None))
            }
            status if status.is_server_error() => Err(opaque(status)),
            _ => Err(RmcpError::ServerDoesNotSupportSse),
        }
    }
}

/// reqwest would carry custom headers and the body anywhere. Only 307 and 308 keep a POST a POST.
fn same_origin_only(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let stays = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if stays && matches!(attempt.status().as_u16(), 307 | 308) && attempt.previous().len() <= 5 {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_event_stream(response: &Response) -> bool {
    header(response, "content-type")
        .is_some_and(|kind| kind.to_lowercase().starts_with(EVENT_STREAM))
}

/// The innermost cause, which unlike the outer ones names no URL.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

fn opaque(message: impl fmt::Display) -> RmcpError {
    RmcpError::Client(io::Error::other(message.to_string()))
}
