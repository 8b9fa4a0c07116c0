//! Puts arguments into outgoing messages, and takes replies and progress out of incoming ones.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorData, JsonRpcMessage, NumberOrString,
    RequestMetaObject, ServerJsonRpcMessage,
};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::envelope::Envelope;
use super::outline::Outline;
use super::{Event, Exchange};
use crate::reply::RawReply;
use crate::{Error, ErrorKind, Progress};

pub struct Switchboard {
    pending: Mutex<HashMap<i64, Pending>>,
    tool_changes: AtomicU64,
    pub message_limit: usize,
}

struct Pending {
    exchange: Arc<Exchange>,
    progress_token: Option<i64>,
}

/// A request of ours, as opposed to one that rmcp made for itself.
#[derive(Clone)]
pub struct Tracked {
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    pub id: i64,
    pub exchange: Arc<Exchange>,
}

#[derive(Serialize)]
struct WireRequest<'a> {
    jsonrpc: &'static str,
    id: i64,
    method: &'static str,
    params: WireParams<'a>,
}

#[derive(Serialize)]
struct WireParams<'a> {
    #[serde(flatten)]
    others: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a RawValue>,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<&'a RequestMetaObject>,
}

impl Switchboard {
    pub fn new(message_limit: usize) -> Arc<Self> {
        Arc::new(Self { pending: Mutex::default(), tool_changes: AtomicU64::new(0), message_limit })
    }

    /// Appends `message` to `out`, and starts to wait for its reply if it is one of ours.
    pub fn encode(
        &self,
        message: &ClientJsonRpcMessage,
        out: &mut Vec<u8>,
    ) -> serde_json::Result<Option<Tracked>> {
        if let JsonRpcMessage::Request(envelope) = message
            && let ClientRequest::CustomRequest(custom) = &envelope.request
            && let Some(exchange) = custom.extensions.get::<Arc<Exchange>>()
            && let NumberOrString::Number(id) = envelope.id
        {
            let request = &exchange.request;
            let meta = custom.extensions.get::<RequestMetaObject>();
            let arguments = request.arguments.as_deref().map(|raw| &**raw);
            let params =
                WireParams { others: &request.params, name: request.tool(), arguments, meta };
            out.reserve(arguments.map_or(0, |raw| raw.get().len()) + 512);
            let wire = WireRequest { jsonrpc: "2.0", id, method: request.method, params };
            serde_json::to_writer(out, &wire)?;

            let progress_token = meta.and_then(|meta| meta.get("progressToken")?.as_i64());
            let mut pending = self.pending.lock();
            if !exchange.is_withdrawn() {
                pending.insert(id, Pending { exchange: Arc::clone(exchange), progress_token });
            }
            return Ok(Some(Tracked { id, exchange: Arc::clone(exchange) }));
        }
        serde_json::to_writer(out, message).map(|()| None)
    }

    pub fn tools_may_have_changed(&self) {
        self.tool_changes.fetch_add(1, Ordering::Relaxed);
    }

    /// A listing holds for as long as this stays the same.
    #[cfg(any(feature = "agent", feature = "drift"))]
    pub fn tools_version(&self) -> u64 {
        self.tool_changes.load(Ordering::Relaxed)
    }

    /// Stops waiting for a reply.
    pub fn forget(&self, id: i64) -> Option<Arc<Exchange>> {
        self.pending.lock().remove(&id).map(|pending| pending.exchange)
    }

    /// The requests that are waiting, or just the one with `id`.
    pub fn waiting(&self, id: Option<i64>) -> Vec<Arc<Exchange>> {
        let pending = self.pending.lock();
        let matching = pending.iter().filter(|(key, _)| id.is_none_or(|id| id == **key));
        matching.map(|(_, pending)| Arc::clone(&pending.exchange)).collect()
    }

    /// Routes one message, and returns what rmcp should see of it.
    /// `in_answer_to` is the request that it answers if it names none.
    pub fn receive(
        &self,
        message: String,
        in_answer_to: Option<i64>,
    ) -> Option<ServerJsonRpcMessage> {
        let mut envelope = Envelope::scan(&message);
        if envelope.flaw.is_some() && envelope.result.is_some() {
            // The id may come after the flaw.
            let mut outline = Outline::default();
            outline.feed(message.as_bytes());
            envelope = Envelope { flaw: envelope.flaw, ..Envelope::scan(&outline.text()) };
        }
        if !envelope.is_json_rpc && in_answer_to.is_none() {
            return self.salvage(&message);
        }
        match envelope.method.as_deref() {
            Some("notifications/progress") => self.progress(&message[envelope.params?]),
            Some("notifications/tools/list_changed") => {
                self.tools_may_have_changed();
            }
            // A server's log may hold secrets, and rmcp would trace it.
            Some("notifications/message") => {}
            Some(_) => return serde_json::from_str(&message).ok(),
            None if envelope.is_reply() => {
                let id = envelope.id.or(in_answer_to)?;
                let Some(exchange) = self.forget(id) else {
                    return serde_json::from_str(&message).ok();
                };
                exchange.answer(match (envelope.flaw, envelope.error) {
                    (Some(flaw), _) => Err(Error::ran(
                        ErrorKind::Protocol,
                        format!("the reply is malformed: {flaw}"),
                    )),
                    (None, Some(error)) => Err(rpc_error(&message[error])),
                    (None, None) => Ok(RawReply::new(message, envelope.result.take()?)),
                });
                return Some(stand_in(id));
            }
            None => {}
        }
        None
    }

    /// Fails the request that `outline`, what is left of a message over the limit, answers.
    pub fn receive_oversized(&self, outline: &str) -> Option<ServerJsonRpcMessage> {
        let envelope = Envelope::scan(outline);
        self.fail(envelope.id.filter(|_| envelope.is_reply())?, self.too_large())
    }

    pub fn too_large(&self) -> Error {
        let limit = self.message_limit;
        let message =
            format!("the reply is over {limit} bytes; raise \"maxMessageBytes\" to get it");
        Error::ran(ErrorKind::TooLarge, message)
    }

    pub fn fail(&self, id: i64, error: Error) -> Option<ServerJsonRpcMessage> {
        self.forget(id)?.answer(Err(error));
        Some(stand_in(id))
    }

    /// A reply that follows a banner with no newline shares its line. Other junk is skipped.
    fn salvage(&self, line: &str) -> Option<ServerJsonRpcMessage> {
        const MAX_TRIES: usize = 8;
        let mut starts = line.match_indices("{\"").map(|(at, _)| &line[at..]).take(MAX_TRIES);
        let reply = starts.find(|rest| {
            let envelope = Envelope::scan(rest);
            envelope.is_json_rpc
                && envelope.is_reply()
                && serde_json::from_str::<serde::de::IgnoredAny>(rest).is_ok()
        });
        if reply.is_none() {
            tracing::debug!(bytes = line.len(), "skipped output that is not JSON-RPC");
        }
        self.receive(reply?.to_owned(), None)
    }

    fn progress(&self, params: &str) {
        let params: Value = serde_json::from_str(params).unwrap_or_default();
        let token = &params["progressToken"];
        let Some(token) = token.as_i64().or_else(|| token.as_str()?.parse().ok()) else { return };
        if let Some(call) = self.pending.lock().values().find(|p| p.progress_token == Some(token)) {
            call.exchange.tell(Event::Progress(Progress {
                done: params["progress"].as_f64().unwrap_or_default(),
                total: params["total"].as_f64(),
                message: params["message"].as_str().map(str::to_owned),
            }));
        }
    }
}

/// Only wakes the caller. It is an error because rmcp reads one far faster than any result.
fn stand_in(id: i64) -> ServerJsonRpcMessage {
    JsonRpcMessage::error(ErrorData::internal_error("", None), Some(NumberOrString::Number(id)))
}

fn rpc_error(json: &str) -> Error {
    Error::from_rpc(&serde_json::from_str(json).unwrap_or_default())
}
