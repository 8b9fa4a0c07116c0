//! Writes queued messages in batches, and keeps track of which of them left.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::ClientJsonRpcMessage;
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;

use crate::transport::{Exchange, Switchboard};

pub struct Writer {
    queue: Mutex<Batch>,
    /// `None` once closed or broken.
    stdin: tokio::sync::Mutex<Option<ChildStdin>>,
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    requests: Vec<Queued>,
}

struct Queued {
    exchange: Arc<Exchange>,
    bytes: std::ops::Range<usize>,
}

impl Writer {
    pub fn new(stdin: ChildStdin) -> Self {
        Self { queue: Mutex::default(), stdin: tokio::sync::Mutex::new(Some(stdin)) }
    }

    pub fn queue(
        &self,
        switchboard: &Switchboard,
        message: &ClientJsonRpcMessage,
    ) -> io::Result<()> {
        let batch = &mut *self.queue.lock();
        let start = batch.bytes.len();
        let tracked = (switchboard.encode(message, &mut batch.bytes))
            .inspect_err(|_| batch.bytes.truncate(start))?;
        batch.bytes.push(b'\n');
        let bytes = start..batch.bytes.len();
        batch.requests.extend(tracked.map(|tracked| Queued { exchange: tracked.exchange, bytes }));
        Ok(())
    }

    pub async fn flush(&self) -> io::Result<()> {
        let mut stdin = self.stdin.lock().await;
        let pipe = stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut batch = std::mem::take(&mut *self.queue.lock());
        batch.commit();

        let mut unwritten = &batch.bytes[..];
        let written = pipe.write_all_buf(&mut unwritten).await;
        if written.is_err() {
            *stdin = None;
            let reached = batch.bytes.len() - unwritten.len();
            let untouched = batch.requests.iter().filter(|request| request.bytes.start >= reached);
            untouched.for_each(|request| request.exchange.uncommit());
        }
        written
    }

    /// Closes the pipe, unless a write is stuck on it. Ending the process frees that.
    pub fn close(&self) {
        if let Ok(mut stdin) = self.stdin.try_lock() {
            *stdin = None;
        }
    }

    pub fn is_closed(&self) -> bool {
        self.stdin.try_lock().is_ok_and(|stdin| stdin.is_none())
    }
}

impl Batch {
    /// Cuts out the requests whose callers have given up.
    fn commit(&mut self) {
        let mut cut = 0;
        self.requests.retain_mut(|request| {
            request.bytes = request.bytes.start - cut..request.bytes.end - cut;
            let wanted = request.exchange.commit();
            if !wanted {
                cut += self.bytes.drain(request.bytes.clone()).len();
            }
            wanted
        });
    }
}
