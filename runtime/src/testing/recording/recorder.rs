//! Writes a recording.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::RawValue;

use super::file::{Entry, Header, Salt, params};
use super::{placeholders, tokens};
use crate::middleware::{Middleware, Next};
use crate::secrets::Secrets;
use crate::{Error, ErrorKind, Reply, Request};

pub struct Recorder {
    path: PathBuf,
    salt: Salt,
    file: Mutex<Option<File>>,
}

impl Middleware for Recorder {
    async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
        let result = next.run(request.clone()).await;
        let answer = match &result {
            Ok(reply) => Ok(reply),
            Err(error) if let Some(reply) = error.reply() => Ok(reply),
            Err(error) if let Some(error) = error.rpc_error() => Err(error),
            // Only what the server said is recorded, and not a failure to reach it.
            Err(_) => return result,
        };
        let entry = self.entry(&request, answer, next.secrets());
        entry.and_then(|entry| self.append(&entry)).map_err(|why| {
            let message = format!("can't record to {}: {why}", self.path.display());
            Error::ran(ErrorKind::Config, message).with_source(why)
        })?;
        result
    }
}

impl Recorder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, salt: Salt::random(), file: Mutex::default() }
    }

    fn entry(
        &self,
        request: &Request,
        answer: Result<&Reply, &Value>,
        secrets: &Secrets,
    ) -> io::Result<Entry> {
        let redact = |json: &str| RawValue::from_string(tokens::redact(json, secrets));
        let (result, error) = match answer {
            Ok(reply) => (Some(redact(&tokens::zero_secrets(reply.raw(), secrets))?), Value::Null),
            Err(error) => (None, error.clone()),
        };
        let real = params(request);
        let params = redact(&real)?;
        let hidden =
            placeholders::bind(&tokens::comparable(params.get()), &tokens::comparable(&real))
                .unwrap_or_default();
        let numbers = (0..hidden.len()).filter(|&index| hidden[index].is_number).collect();
        let checks = hidden.iter().map(|secret| self.salt.check(&secret.text)).collect();
        Ok(Entry { method: request.method.into(), params, checks, numbers, result, error })
    }

    fn append(&self, entry: &Entry) -> io::Result<()> {
        let mut line = serde_json::to_string(entry)? + "\n";
        let mut slot = self.file.lock();
        let file = match &mut *slot {
            Some(file) => file,
            None => {
                line.insert_str(0, &(serde_json::to_string(&Header::new(self.salt))? + "\n"));
                slot.insert(File::create(&self.path)?)
            }
        };
        file.write_all(line.as_bytes())
    }
}
