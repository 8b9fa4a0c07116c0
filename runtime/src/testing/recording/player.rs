//! Answers from a recording.

use std::cmp::Reverse;
use std::collections::HashMap;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::file::{Entry, Recording, Salt, params};
use super::placeholders::{self, Binding};
use super::tokens;
use crate::middleware::{Middleware, Next};
use crate::reply::RawReply;
use crate::{Error, ErrorKind, Reply, Request};

/// How many secrets are remembered. Calls with any other are slower, and no less right.
const MAX_KNOWN: usize = 32;

pub struct Player {
    salt: Option<Salt>,
    calls: Vec<Call>,
    /// Indices into `calls`. Those with one request differ in their secrets.
    by_request: HashMap<Value, Vec<usize>>,
    /// The indices of the calls that have a placeholder.
    redacted: Vec<usize>,
    /// The secrets that have matched, longest first. With them, a call is found without a search.
    known: Mutex<Vec<Binding>>,
}

/// The entries of requests that were alike.
struct Call {
    request: Value,
    entries: Vec<Entry>,
    played: Mutex<usize>,
}

impl Middleware for Player {
    async fn handle(&self, request: Request, _: Next<'_>) -> Result<Reply, Error> {
        let reply = Reply::new(self.answer(&request)?);
        if request.tool().is_some() { reply.into_result() } else { Ok(reply) }
    }
}

impl Player {
    pub(super) fn new(Recording { salt, entries }: Recording) -> Self {
        let (mut calls, mut redacted) = (Vec::<Call>::new(), Vec::new());
        let mut by_request = HashMap::<Value, Vec<usize>>::new();
        for entry in entries {
            let request = comparable(&entry.method, entry.params.get());
            let alike = by_request.entry(request.clone()).or_default();
            let hid_the_same =
                |other: &Entry| other.checks == entry.checks && other.numbers == entry.numbers;
            match alike.iter().find(|&&index| hid_the_same(&calls[index].entries[0])) {
                Some(&index) => calls[index].entries.push(entry),
                None => {
                    alike.push(calls.len());
                    if placeholders::has_placeholder(entry.params.get()) {
                        redacted.push(calls.len());
                    }
                    calls.push(Call { request, entries: vec![entry], played: Mutex::new(0) });
                }
            }
        }
        Self { salt, calls, by_request, redacted, known: Mutex::default() }
    }

    fn answer(&self, request: &Request) -> Result<RawReply, Error> {
        let call = self.find(&comparable(request.method, &params(request))).ok_or_else(|| {
            let message = "the recording has no call with these arguments; record it again";
            Error::not_sent(ErrorKind::Unsupported, message)
        })?;
        let mut played = call.played.lock();
        let entry = &call.entries[*played];
        *played = (*played + 1).min(call.entries.len() - 1);
        match &entry.error {
            Value::Null => {
                Ok(RawReply::from_result(&entry.result.as_ref().map_or("null", |json| json.get())))
            }
            error => Err(Error::from_rpc(error)),
        }
    }

    fn find(&self, request: &Value) -> Option<&Call> {
        let mut known = self.known.lock();
        let restored = placeholders::restore(request, &known);
        let likely = [request, &restored].into_iter().filter_map(|key| self.by_request.get(key));
        let (call, bindings) = likely.flatten().chain(&self.redacted).find_map(|&index| {
            let call = &self.calls[index];
            let bindings = placeholders::bind(&call.request, request)?;
            self.accepts(call, &bindings).then_some((call, bindings))
        })?;

        for binding in bindings.into_iter().filter(|binding| binding.text != binding.placeholder) {
            if known.len() < MAX_KNOWN && known.iter().all(|other| other.text != binding.text) {
                known.push(binding);
            }
        }
        known.sort_by_key(|binding| Reverse(binding.text.len()));
        Some(call)
    }

    /// Whether each placeholder's place holds the placeholder itself, or the secret that it hid.
    fn accepts(&self, call: &Call, bindings: &[Binding]) -> bool {
        let mut replaced = bindings.iter().enumerate().filter(|(_, b)| b.text != b.placeholder);
        match self.salt {
            Some(salt) => replaced.all(|(index, binding)| {
                let Entry { checks, numbers, .. } = &call.entries[0];
                checks.get(index) == Some(&salt.check(&binding.text))
                    && numbers.contains(&index) == binding.is_number
            }),
            // Without checks, all that is known is that one placeholder hid one value.
            None => {
                let mut first = HashMap::new();
                replaced.all(|(_, b)| **first.entry(&b.placeholder).or_insert(&b.text) == b.text)
            }
        }
    }
}

fn comparable(method: &str, params: &str) -> Value {
    json!([method, tokens::comparable(params)])
}
