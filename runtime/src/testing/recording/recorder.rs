//! Writes a recording.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use parking_lot::Mutex;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::file::{Entry, Header, Salt};
use super::{params, placeholders, tokens};
use crate::reply::RawReply;
use crate::request::Request;
use crate::secrets::Secrets;
use crate::{Error, ErrorKind};

pub(crate) struct Recorder {
    path: PathBuf,
    salt: Salt,
    file: Mutex<Option<File>>,
}

impl Recorder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, salt: Salt::random(), file: Mutex::default() }
    }

    pub(crate) fn write(
        &self,
        request: &Request,
        answer: Result<&RawReply, &Error>,
        secrets: &Secrets,
    ) -> Result<(), Error> {
        // Only what the server said is recorded, and not a failure to reach it.
        if answer.is_err_and(|error| error.kind() != ErrorKind::Rpc) {
            return Ok(());
        }
        self.entry(request, answer, secrets).and_then(|entry| self.append(&entry)).map_err(|why| {
            Error::ran(ErrorKind::Config, format!("can't record to {}: {why}", self.path.display()))
        })
    }

    fn entry(
        &self,
        request: &Request,
        answer: Result<&RawReply, &Error>,
        secrets: &Secrets,
    ) -> io::Result<Entry> {
        let redact = |json: &str| RawValue::from_string(tokens::redact(json, secrets));
        let (result, error) = match answer {
            Ok(reply) => {
                (Some(redact(&tokens::zero_secrets(reply.result(), secrets))?), Value::Null)
            }
            Err(error) => {
                let code = error.code().and_then(|code| code.parse::<i64>().ok());
                let mut message = Value::from(error.message());
                secrets.redact_json(&mut message);
                (None, json!({ "code": code, "message": message }))
            }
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
