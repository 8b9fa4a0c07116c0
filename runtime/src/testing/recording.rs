//! A real server's answers, saved as JSON Lines: `{"version":1}`, then a line for each request.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_bindgen_schema::{json, text};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Double};
use crate::reply::RawReply;
use crate::request::Request;
use crate::secrets::Secrets;
use crate::{Bindings, Client, Error, ErrorKind};

const VERSION: u64 = 1;

/// A client like `client` that also saves each answer to `path`, without its config's secrets.
///
/// It has a connection of its own. The first answer replaces what the file held.
pub fn record<B: AsRef<Client> + From<Client>>(client: &B, path: impl Into<PathBuf>) -> B {
    let recorder = Arc::new(Recorder { path: path.into(), file: Mutex::default() });
    client
        .as_ref()
        .reconnected(|plan| plan.options.double = Some(Double::Recorder(recorder)))
        .into()
}

/// A client that answers from a recording, by tool and arguments.
///
/// Calls that are alike get their answers in order, and then the last one again.
pub fn replay<B: Bindings>(path: impl AsRef<Path>) -> io::Result<B> {
    let path = path.as_ref();
    let entries =
        read(path).map_err(|e| io::Error::new(e.kind(), format!("{}: {e}", path.display())))?;
    let entries = Mutex::new(entries.into_iter().map(|entry| (entry, false)).collect());
    Ok(Double::Player(Arc::new(Player { entries })).into_client(B::SERVER).into())
}

#[derive(Serialize, Deserialize)]
struct Entry {
    method: String,
    /// With the tool's name and its arguments.
    params: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    result: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    error: Value,
}

fn read(path: &Path) -> io::Result<Vec<Entry>> {
    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    let source = text::read(path)?;
    let mut lines = source.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let header: Option<Value> = lines.next().and_then(|(line, _)| serde_json::from_str(line).ok());
    match header.and_then(|header| header["version"].as_u64()) {
        Some(VERSION) => {}
        Some(newer) => return Err(invalid(format!("format {newer} needs a newer mcp-bindgen"))),
        None => return Err(invalid("it is not a recording; make one with `record`".into())),
    }
    let entry = |(line, number)| {
        serde_json::from_str(line).map_err(|e| invalid(format!("line {number}: {e}")))
    };
    lines.map(entry).collect()
}

fn params(request: &Request) -> Value {
    let mut params = request.named_params();
    if request.arguments.is_some() {
        params["arguments"] = request.arguments_value();
    }
    json::canonicalize(&mut params);
    params
}

pub(crate) struct Recorder {
    path: PathBuf,
    file: Mutex<Option<File>>,
}

impl Recorder {
    pub(super) fn write(
        &self,
        request: &Request,
        answer: Result<&RawReply, &Error>,
        secrets: &Secrets,
    ) -> Result<(), Error> {
        let (result, error) = match answer {
            Ok(reply) => (reply.result_value(), Value::Null),
            Err(error) if error.kind() == ErrorKind::Rpc => {
                let code = error.code().and_then(|code| code.parse::<i64>().ok());
                (Value::Null, serde_json::json!({ "code": code, "message": error.message() }))
            }
            Err(_) => return Ok(()),
        };
        let mut entry =
            Entry { method: request.method.into(), params: params(request), result, error };
        for part in [&mut entry.params, &mut entry.result, &mut entry.error] {
            secrets.redact_json(part);
        }
        self.append(&entry).map_err(|error| {
            Error::ran(
                ErrorKind::Config,
                format!("can't record to {}: {error}", self.path.display()),
            )
        })
    }

    fn append(&self, entry: &Entry) -> io::Result<()> {
        let mut line = serde_json::to_string(entry)? + "\n";
        let mut slot = self.file.lock();
        let file = match &mut *slot {
            Some(file) => file,
            None => {
                line.insert_str(0, &format!("{{\"version\":{VERSION}}}\n"));
                slot.insert(File::create(&self.path)?)
            }
        };
        file.write_all(line.as_bytes())
    }
}

pub(crate) struct Player {
    /// With whether each has been played.
    entries: Mutex<Vec<(Entry, bool)>>,
}

impl Player {
    pub(super) fn answer(&self, request: &Request) -> Answer {
        let params = params(request);
        let mut entries = self.entries.lock();
        let mut chosen = None;
        for (entry, played) in entries.iter_mut() {
            if entry.method == request.method && matches(&entry.params, &params) {
                chosen = Some(&*entry);
                if !std::mem::replace(played, true) {
                    break;
                }
            }
        }
        match chosen {
            Some(entry) if entry.error.is_null() => Ok(RawReply::from_result(&entry.result)),
            Some(entry) => Err(Error::from_rpc(&entry.error)),
            None => {
                let message = "the recording has no call with these arguments; record it again";
                Err(Error::not_sent(ErrorKind::Unsupported, message))
            }
        }
    }
}

/// Equality, except that a redacted secret stands for any text.
fn matches(recorded: &Value, actual: &Value) -> bool {
    match (recorded, actual) {
        (Value::String(recorded), Value::String(actual)) => text_matches(recorded, actual),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| matches(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| matches(a, b)))
        }
        _ => recorded == actual,
    }
}

fn text_matches(recorded: &str, actual: &str) -> bool {
    let Some((before, _)) = recorded.split_once("[redacted ") else { return recorded == actual };
    let after = recorded.rsplit("[redacted ").next().and_then(|last| last.split_once(']'));
    actual
        .strip_prefix(before)
        .is_some_and(|rest| rest.ends_with(after.map_or("", |(_, after)| after)))
}
