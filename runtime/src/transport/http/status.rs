//! What an HTTP error status means for a message.
//!
//! Only a status shows that a request was not run, and only while the body doesn't carry the
//! request's id: whatever wrote that id has read the request. Words in a body prove nothing.

use std::time::{Duration, SystemTime};

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response, StatusCode, Url};

use super::endpoint::{Endpoint, HOUSEKEEPING, header};
use super::events::{self, Events};
use crate::jsonrpc::{self, Envelope};
use crate::transport::Delivery;
use crate::{Challenge, Error, ErrorKind, Headers, Outcome, Request, reply};

/// Enough to find a reply among the messages of an error's event stream.
const MAX_EVENTS: usize = 64;
const MAX_REDIRECTS: u32 = 5;
const MAX_CHALLENGES: u32 = 5;

/// The message that failed.
pub struct Sent<'a> {
    pub method: Option<&'a str>,
    pub request: Option<(u64, &'a Request)>,
    pub delivery: &'a Delivery,
    pub credentials: Headers,
    pub challenges: u32,
    pub redirects: u32,
}

pub enum Next {
    /// The answer is in the inbox.
    Done,
    /// There are other credentials now.
    SendAgain,
    Redirect(Url),
}

/// What the body of a failure holds.
enum Body {
    /// A message with the request's id.
    Answer(String),
    Other(String),
    /// It may hold an answer, but is cut off, too large, compressed or oddly framed.
    Unclear,
}

impl Endpoint {
    pub(super) async fn handle_failure(
        &self,
        response: Response,
        sent: Sent<'_>,
    ) -> Result<Next, Error> {
        let (status, id) = (response.status(), sent.request.map(|(id, _)| id));
        let retry_after = header(&response, "retry-after").and_then(parse_retry_after);
        let challenge = header(&response, "www-authenticate").map(str::to_owned);
        let location = header(&response, "location").and_then(|to| response.url().join(to).ok());
        let location =
            location.filter(|to| to.origin() == self.url.origin() && to != response.url());
        let body = self.read_failure(response, id).await;
        if let Body::Answer(answer) = &body
            && Envelope::scan(answer).error.is_none()
            && self.deliver(answer, id)
        {
            return Ok(Next::Done);
        }
        // Only these two keep a POST a POST, and say that it was not dealt with.
        if let (307 | 308, Body::Other(_), Some(location)) = (status.as_u16(), &body, location)
            && sent.redirects < MAX_REDIRECTS
        {
            return Ok(Next::Redirect(location));
        }
        let outcome = |by_status| match body {
            Body::Answer(_) => Outcome::Ran,
            Body::Other(_) => by_status,
            Body::Unclear => Outcome::Unknown,
        };
        let error = |kind, by_status, advice: &str| {
            let message = format!("{} answered {status}{advice}{}", self.origin(), body.quote());
            let error = Error::new(kind, outcome(by_status), message);
            error.with_code(status.as_u16()).with_retry_after(retry_after)
        };

        let wants_scope = status == StatusCode::FORBIDDEN
            && challenge.as_ref().is_some_and(|header| header.contains("insufficient_scope"));
        if let Some(credentials) = &self.credentials
            && (status == StatusCode::UNAUTHORIZED || wants_scope)
            && sent.method != Some("notifications/cancelled")
        {
            let refused = |advice: &str| error(ErrorKind::Unauthorized, Outcome::NotSent, advice);
            let is_unsent = outcome(Outcome::NotSent) == Outcome::NotSent;
            let is_safe = is_unsent || sent.request.is_none_or(|(_, it)| it.tool().is_none());
            sent.delivery.set_sent(!is_unsent);
            let (earlier, sent, header) = (sent.challenges, sent.credentials, challenge);
            let challenge = Challenge { header, wants_scope, sent, earlier };
            return match self.inbox.paused(id.as_slice(), credentials.refused(&challenge)).await {
                Ok(true) if is_safe && earlier < MAX_CHALLENGES => Ok(Next::SendAgain),
                // The call knows whether its tool is one that can be repeated.
                Ok(true) if !is_safe => Err(refused("").with_retry_after(Duration::ZERO)),
                Ok(_) => Err(refused(" to the client's credentials")),
                Err(why) => Err(refused(&format!("; {why}")).with_source(why)),
            };
        }

        let has_session = self.session.lock().is_some();
        // The TypeScript SDK says 400 for a session that it doesn't know, and tools say 404 too.
        let session_ended = has_session
            && matches!(status.as_u16(), 400 | 404)
            && !self.knows_session().await.unwrap_or(status == 400);
        if session_ended {
            self.expire();
            let by_status = if status == 404 { Outcome::NotSent } else { Outcome::Unknown };
            return Err(error(ErrorKind::Disconnected, by_status, ": the session has expired"));
        }

        let is_handshake = matches!(sent.method, Some("server/discover" | "initialize"));
        Err(match (status.as_u16(), &body) {
            // A gateway may say either after it has passed the request on.
            (429 | 503, _) => error(ErrorKind::Unavailable, Outcome::Unknown, ""),
            (401, _) | (403, Body::Other(_)) => {
                let advice = "; check \"headers\", or turn on the feature `oauth` and run \
                              `cargo mcp-bindgen login`";
                let advice = match self.headers.contains_key("authorization") {
                    true => "; check the \"Authorization\" header in its config",
                    false => advice,
                };
                error(ErrorKind::Unauthorized, Outcome::NotSent, advice)
            }
            (_, Body::Answer(answer)) if self.deliver(answer, id) => return Ok(Next::Done),
            (300..=399, _) => {
                let advice = ", a redirect that is not followed; put its target in \"url\"";
                error(ErrorKind::Protocol, Outcome::Unknown, advice)
            }
            (_, Body::Other(text)) if is_handshake && body.rpc_error().is_some() => {
                Error::from_rpc(&reply::value_or_text(text)["error"])
            }
            _ if sent.method == Some("initialize") && self.is_legacy_sse().await => {
                let advice = ": it is a legacy HTTP+SSE endpoint, which is not supported; use the \
                              server's streamable HTTP URL, which often ends in /mcp";
                error(ErrorKind::Unsupported, Outcome::NotSent, advice)
            }
            (404 | 405, _) if !has_session => {
                error(ErrorKind::Connect, Outcome::NotSent, "; check the path in \"url\"")
            }
            (500.., _) => error(ErrorKind::Disconnected, Outcome::Unknown, ""),
            _ => error(ErrorKind::Protocol, Outcome::Unknown, ""),
        })
    }

    /// Returns whether it was a reply.
    fn deliver(&self, answer: &str, id: Option<u64>) -> bool {
        self.inbox.receive_for(answer.to_owned(), id);
        id.is_some_and(|id| self.inbox.is_answered(id))
    }

    async fn read_failure(&self, response: Response, id: Option<u64>) -> Body {
        let answer_in = |text: &String| {
            jsonrpc::unbatch(text.clone()).find(|m| id.is_some() && Envelope::scan(m).our_id == id)
        };
        if !events::is_stream(&response) {
            let is_plain = header(&response, "content-encoding").is_none_or(|e| e == "identity");
            let Ok(text) = self.body(response).await else { return Body::Unclear };
            return match answer_in(&text) {
                Some(answer) => Body::Answer(answer),
                None if !is_plain || id.is_some_and(|id| mentions(&text, id)) => Body::Unclear,
                None => Body::Other(text),
            };
        }
        let mut events = Events::new(response, self.inbox.message_limit(), None);
        for _ in 0..MAX_EVENTS {
            let Ok(Some(event)) = events.next().await else { break };
            if let Some(answer) = event.data.as_ref().and_then(answer_in) {
                return Body::Answer(answer);
            }
        }
        Body::Unclear
    }

    /// Whether the server answers a ping on the session, if that can be found out.
    pub(super) async fn knows_session(&self) -> Option<bool> {
        let ping = self.plain(Method::POST).await.ok()?.header(CONTENT_TYPE, "application/json");
        let ping = ping.body(r#"{"jsonrpc":"2.0","id":"session","method":"ping"}"#);
        let response = ping.timeout(HOUSEKEEPING).send().await.ok()?;
        match response.status().as_u16() {
            200..300 => Some(true),
            // Some servers that lack `ping` say so with one of these.
            400 | 404 => {
                let error = self.read_failure(response, None).await.rpc_error();
                Some(error.is_some_and(|error| error["code"] == -32601))
            }
            _ => None,
        }
    }

    /// Such an endpoint refuses a POST, and opens a stream for a GET with no session.
    async fn is_legacy_sse(&self) -> bool {
        let Ok(probe) = self.plain(Method::GET).await else { return false };
        let response = probe.timeout(HOUSEKEEPING).send().await;
        response.is_ok_and(|r| r.status().is_success() && events::is_stream(&r))
    }
}

impl Body {
    fn text(&self) -> &str {
        match self {
            Self::Answer(text) | Self::Other(text) => text.trim(),
            Self::Unclear => "",
        }
    }

    fn rpc_error(&self) -> Option<serde_json::Value> {
        let error = reply::value_or_text(self.text()).get_mut("error")?.take();
        error["code"].is_i64().then_some(error)
    }

    /// What the server said, to end an error with. It is cut only after it has been redacted.
    fn quote(&self) -> String {
        let json = reply::value_or_text(self.text());
        match json["error"]["message"].as_str().unwrap_or(self.text()) {
            said if said.is_empty() || said.starts_with('<') => String::new(),
            said => format!("\n  {said}"),
        }
    }
}

/// Whether some `"id"` in `text`, which may be anything, has this value.
fn mentions(text: &str, id: u64) -> bool {
    let values = text.split("\"id\"").skip(1).filter_map(|rest| rest.split([',', '}']).next());
    let mut values = values.filter_map(|rest| rest.trim().strip_prefix(':'));
    values.any(|value| jsonrpc::parse_id(value.trim()) == Some(id))
}

fn parse_retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let when = httpdate::parse_http_date(value).ok()?;
            Some(when.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}
