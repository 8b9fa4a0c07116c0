//! The one thread on which all clients connect, and look after their connections.
//!
//! What runs on a caller's runtime stops when that runtime is idle, blocked or dropped. What runs
//! here doesn't, so a client can be one connection whichever runtime calls it.

use std::sync::{Arc, Weak, mpsc};
use std::{io, thread};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

static SHARED: Mutex<Weak<Background>> = Mutex::new(Weak::new());

/// The thread ends when the last of these is dropped.
pub struct Background {
    pub handle: Handle,
    running: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

impl Background {
    pub fn get_or_start() -> io::Result<Arc<Self>> {
        let mut shared = SHARED.lock();
        if let Some(running) = shared.upgrade() {
            return Ok(running);
        }
        let started = Arc::new(Self::start()?);
        *shared = Arc::downgrade(&started);
        Ok(started)
    }

    pub fn get() -> Option<Arc<Self>> {
        SHARED.lock().upgrade()
    }

    fn start() -> io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let (report, reported) = mpsc::channel();
        let thread = thread::Builder::new().name("mcp-client".into()).spawn(move || {
            match Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => {
                    _ = report.send(Ok(runtime.handle().clone()));
                    _ = runtime.block_on(stopped);
                    // A hook may be waiting for a person.
                    runtime.shutdown_background();
                }
                Err(error) => drop(report.send(Err(error))),
            }
        })?;
        let handle = reported.recv().map_err(io::Error::other)??;
        Ok(Self { handle, running: Some((stop, thread)) })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let Some((stop, thread)) = self.running.take() else { return };
        drop(stop);
        if thread.thread().id() != thread::current().id() {
            _ = thread.join();
        }
    }
}
