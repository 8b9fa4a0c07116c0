//! What an HTTP error status means for a request.

use std::time::{Duration, SystemTime};

use reqwest::{Method, Response, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, JsonRpcMessage};
use serde_json::Value;

use super::{Failure, Headers, Http, Posted, header, is_event_stream};
use crate::{Error, ErrorKind, Outcome};

/// The JSON-RPC codes with which the SDKs refuse a session.
const SESSION_CODES: [i64; 3] = [-32000, -32001, -32600];

impl Http {
    pub(super) async fn refused(
        &self,
        message: &ClientJsonRpcMessage,
        response: Response,
        has_session: bool,
        tracked: Option<i64>,
    ) -> Result<Posted, Failure> {
        let status = response.status();
        let retry_after = header(&response, "retry-after").and_then(parse_retry_after);
        let body = self.body(response).await.unwrap_or_default();
        let json: Value = serde_json::from_str(&body).unwrap_or_default();
        let fail = |kind, outcome, advice: &str| {
            // Redacted before it is cut, which happens where the error is published.
            let said = json["error"]["message"].as_str().unwrap_or(&body).trim();
            let said =
                if said.is_empty() || said.starts_with('<') { "" } else { &format!("\n  {said}") };
            let message = format!("{} answered {status}{advice}{said}", self.origin());
            let error = Error::new(kind, outcome, message).with_code(Some(status.as_u16()));
            Err(error.with_retry_after(retry_after).into())
        };

        // An error under the request's own id comes from something that has read the request.
        let is_answer = tracked.is_some_and(|id| json["id"] == id) && json["error"].is_object();
        let words = body.to_lowercase();
        let about_session = (words.contains("session") || words.contains("not initialized"))
            && (!is_answer || SESSION_CODES.iter().any(|code| json["error"]["code"] == *code));

        match status.as_u16() {
            // The TypeScript SDK says 400 for a session that it doesn't know.
            400 | 404 if has_session && about_session => return Err(Failure::SessionExpired),
            400 | 403 | 404 if is_answer => return Err(Error::from_rpc(&json["error"]).into()),
            300..=399 => {
                let advice = ", a redirect that is not followed; put its target in \"url\"";
                return fail(ErrorKind::Protocol, Outcome::Unknown, advice);
            }
            401 | 403 => {
                let advice = "; check \"headers\", or turn on the feature `oauth` and run \
                              `cargo mcp-bindgen login`";
                return fail(ErrorKind::Unauthorized, Outcome::NotSent, advice);
            }
            // A gateway may say either after it has passed the request on.
            429 | 503 => return fail(ErrorKind::Unavailable, Outcome::Unknown, ""),
            404 if has_session => return Err(Failure::SessionExpired),
            _ => {}
        }

        let rpc_error = serde_json::from_value::<ErrorData>(json["error"].clone()).ok();
        if let JsonRpcMessage::Request(request) = message {
            let answer =
                |error| Posted::Json(JsonRpcMessage::error(error, Some(request.id.clone())), None);
            match (&request.request, rpc_error) {
                _ if is_answer => return Err(Error::from_rpc(&json["error"]).into()),
                _ if tracked.is_some() => {}
                (_, Some(error)) => return Ok(answer(error)),
                // However a server refuses the probe, it may still take `initialize`.
                (ClientRequest::DiscoverRequest(_), None) => {
                    return Ok(answer(ErrorData::invalid_request(status.to_string(), None)));
                }
                (ClientRequest::InitializeRequest(_), None) if self.is_legacy_sse().await => {
                    let advice = ": it is a legacy HTTP+SSE endpoint, which is not supported; use \
                                  the server's streamable HTTP URL, which often ends in /mcp";
                    return fail(ErrorKind::Unsupported, Outcome::NotSent, advice);
                }
                _ => {}
            }
        }
        match status {
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
                fail(ErrorKind::Connect, Outcome::NotSent, "; check the path in \"url\"")
            }
            _ if status.is_server_error() => fail(ErrorKind::Disconnected, Outcome::Unknown, ""),
            _ => fail(ErrorKind::Protocol, Outcome::Unknown, ""),
        }
    }

    /// Such an endpoint refuses a POST, and opens a stream for a GET with no session.
    async fn is_legacy_sse(&self) -> bool {
        let probe = self.request(Method::GET, None, Headers::new()).timeout(Duration::from_secs(3));
        probe.send().await.is_ok_and(|r| r.status().is_success() && is_event_stream(&r))
    }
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
