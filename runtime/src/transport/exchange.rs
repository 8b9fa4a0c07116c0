//! One request and its answer, shared by the caller and the transport.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::Notify;

use crate::reply::RawReply;
use crate::tool::Callee;
use crate::{Error, Outcome, Progress};

/// What to ask a server.
#[derive(Clone)]
pub struct Request {
    pub method: &'static str,
    /// The parameters other than `arguments` and a tool's name.
    pub params: Value,
    /// Serialised once, however often they are sent.
    pub arguments: Option<Arc<Box<RawValue>>>,
    pub callee: Callee,
    /// The arguments as the caller gave them, for a fake's handler.
    #[cfg(feature = "testing")]
    pub typed: Option<Arc<dyn std::any::Any + Send + Sync>>,
}

impl Request {
    pub fn new(method: &'static str, callee: Callee, params: Value) -> Self {
        Self {
            method,
            params,
            arguments: None,
            callee,
            #[cfg(feature = "testing")]
            typed: None,
        }
    }

    /// A request that changes nothing on the server, about `subject` if that isn't empty.
    pub fn read(method: &'static str, subject: &str, params: Value) -> Self {
        let mut callee = Callee { name: subject.to_owned().into(), ..Callee::default() };
        callee.hints.read_only = true;
        Self::new(method, callee, params)
    }

    pub fn is_tool_call(&self) -> bool {
        self.method == "tools/call"
    }

    pub fn tool(&self) -> Option<&str> {
        self.is_tool_call().then_some(&self.callee.name)
    }

    /// Every parameter but `arguments`.
    pub fn named_params(&self) -> Value {
        let mut params = self.params.clone();
        if let Some(tool) = self.tool() {
            params["name"] = tool.into();
        }
        params
    }

    pub fn arguments_value(&self) -> Value {
        let json = self.arguments.as_ref().map_or("{}", |raw| raw.get());
        serde_json::from_str(json).unwrap_or_default()
    }
}

pub enum Event {
    Progress(Progress),
    /// The server has put a question to the user, or has had its answer.
    Asking(bool),
}

pub struct Exchange {
    pub request: Arc<Request>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    sent: bool,
    withdrawn: bool,
    answer: Option<Result<RawReply, Error>>,
    events: VecDeque<Event>,
}

impl Exchange {
    pub fn new(request: Arc<Request>) -> Arc<Self> {
        Arc::new(Self { request, state: Mutex::default(), changed: Notify::new() })
    }

    /// The transport calls this just before it writes, and must not write if it says no.
    /// That is what makes "not sent" a promise.
    pub fn commit(&self) -> bool {
        let mut state = self.state.lock();
        state.sent |= !state.withdrawn;
        !state.withdrawn
    }

    /// The transport has proof that the server didn't take the request.
    pub fn uncommit(&self) {
        self.state.lock().sent = false;
    }

    /// The caller stops waiting, and learns whether the request had gone out.
    pub fn withdraw(&self) -> Outcome {
        let mut state = self.state.lock();
        state.withdrawn = true;
        if state.sent { Outcome::Unknown } else { Outcome::NotSent }
    }

    pub fn is_withdrawn(&self) -> bool {
        self.state.lock().withdrawn
    }

    pub fn answer(&self, answer: Result<RawReply, Error>) {
        self.state.lock().answer = Some(answer);
    }

    pub fn take_answer(&self) -> Option<Result<RawReply, Error>> {
        self.state.lock().answer.take()
    }

    pub fn tell(&self, event: Event) {
        /// A caller that isn't being polled must not let a chatty server fill the memory.
        const MAX_UNREAD: usize = 1024;
        let mut state = self.state.lock();
        if state.events.len() >= MAX_UNREAD
            && matches!(state.events.back(), Some(Event::Progress(_)))
        {
            state.events.pop_back();
        }
        state.events.push_back(event);
        self.changed.notify_one();
    }

    pub fn next_event(&self) -> Option<Event> {
        self.state.lock().events.pop_front()
    }

    pub async fn has_events(&self) {
        self.changed.notified().await;
    }
}
