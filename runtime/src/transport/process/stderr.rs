//! Drains a server's stderr, keeps its tail, and copies it to a file if asked.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ChildStderr;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::secrets::Secrets;

const TAIL_BYTES: usize = 2048;
const MAX_LINE: usize = 64 << 10;

pub struct Stderr {
    secrets: Secrets,
    file: Option<File>,
    text: Mutex<Text>,
}

#[derive(Default)]
struct Text {
    /// Whole lines, redacted.
    tail: String,
    /// The line in progress, which may end in half of a secret.
    line: Vec<u8>,
}

impl Stderr {
    pub fn new(path: Option<&Path>, secrets: &Secrets) -> Result<Self, String> {
        let open = |path: &Path| {
            (File::options().create(true).append(true).open(path))
                .map_err(|error| format!("can't open {} for stderr: {error}", path.display()))
        };
        let file = path.map(open).transpose()?;
        Ok(Self { secrets: secrets.clone(), file, text: Mutex::default() })
    }

    /// Reads `pipe` to its end on a new thread. The closure waits briefly for that end.
    pub fn drain(self: Arc<Self>, mut pipe: ChildStderr) -> io::Result<impl FnOnce() + Send> {
        let (running, finished) = mpsc::channel::<()>();
        let thread = thread::Builder::new().name("mcp-stderr".into()).spawn(move || {
            let mut chunk = [0; 8192];
            loop {
                match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => break,
                    Ok(length) => self.add(&chunk[..length]),
                }
            }
            if !self.text.lock().line.is_empty() {
                self.add(b"\n");
            }
            drop(running);
        })?;
        // A process that left the group may hold the pipe open for ever.
        Ok(move || {
            let wait = finished.recv_timeout(Duration::from_millis(200));
            if wait == Err(mpsc::RecvTimeoutError::Disconnected) {
                _ = thread.join();
            }
        })
    }

    fn add(&self, bytes: &[u8]) {
        let text = &mut *self.text.lock();
        let (held, longest) = (text.line.len(), self.secrets.longest());
        text.line.extend_from_slice(bytes);
        let clean = if let Some(newline) = memchr::memrchr(b'\n', bytes) {
            let rest = text.line.split_off(held + newline + 1);
            self.redact(&std::mem::replace(&mut text.line, rest))
        } else if text.line.len() > MAX_LINE + 2 * longest {
            // The end may be half of a secret, and half of a character too.
            let last = text.line.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let partial = text.line.split_off(text.line.len() - last);
            let mut clean = self.redact(&text.line);
            let end =
                clean.split_off(clean.floor_char_boundary(clean.len().saturating_sub(longest)));
            text.line = [end.into_bytes(), partial].concat();
            clean
        } else {
            return;
        };
        if let Some(mut file) = self.file.as_ref() {
            _ = file.write_all(clean.as_bytes());
        }
        text.tail.push_str(&clean);
        text.tail = last_bytes(&text.tail).to_owned();
    }

    fn redact(&self, bytes: &[u8]) -> String {
        self.secrets.redact(&String::from_utf8_lossy(bytes))
    }

    pub fn tail(&self) -> String {
        let text = self.text.lock();
        let all = text.tail.clone() + &self.redact(&text.line);
        let lines = last_bytes(&all).lines().filter(|line| !line.trim().is_empty());
        lines.flat_map(|line| ["\n  stderr: ", line]).collect()
    }
}

fn last_bytes(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES))..]
}
