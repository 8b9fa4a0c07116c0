//! Reads lines into the inbox.
//!
//! Handing a reply from one thread to another costs more than all the rest of a small call. So
//! where the stream can be opened again, each runtime that makes calls reads it too, and the
//! background thread stands aside while they are busy.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Poll, ready};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncRead;
use tokio::runtime::{Handle, Id};
use tokio::sync::Notify;
use tokio_util::io::poll_read_buf;

use crate::jsonrpc::{Line, Lines};
use crate::transport::Inbox;
use crate::transport::per_runtime::PerRuntime;

/// How long after the last call the background thread takes over again.
const STAND_ASIDE: Duration = Duration::from_millis(50);
/// After a read of this size, other tasks get a turn.
const LARGE_READ: usize = 16 << 10;

type Read = Pin<Box<dyn AsyncRead + Send>>;
type Reopen = Box<dyn Fn() -> io::Result<Read> + Send + Sync>;

pub enum Source {
    Once(Read),
    /// Opens the same stream for the current runtime.
    #[cfg_attr(not(unix), expect(dead_code))]
    Shared(Reopen),
}

pub struct Reader {
    shared: Arc<Shared>,
    background: Id,
    callers: PerRuntime<()>,
}

struct Shared {
    lines: Mutex<Lines>,
    inbox: Arc<Inbox>,
    reopen: Option<Reopen>,
    /// A caller's runtime has sent something since the background thread last looked.
    busy: AtomicBool,
    became_busy: Notify,
    ended: Notify,
}

impl Reader {
    /// The future reads on the background thread, until the stream ends.
    pub fn new(source: Source, inbox: Arc<Inbox>) -> (Self, impl Future<Output = ()> + Send) {
        let (once, reopen) = match source {
            Source::Once(read) => (Some(read), None),
            Source::Shared(reopen) => (None, Some(reopen)),
        };
        let shared = Arc::new(Shared {
            lines: Mutex::new(Lines::new(inbox.message_limit())),
            inbox,
            reopen,
            busy: AtomicBool::new(false),
            became_busy: Notify::new(),
            ended: Notify::new(),
        });
        let (background, callers) = (Handle::current().id(), PerRuntime::default());
        (Self { shared: Arc::clone(&shared), background, callers }, async move {
            match once {
                Some(read) => shared.read(read).await,
                None => tokio::select! {
                    () = shared.read_when_idle() => {}
                    () = shared.ended.notified() => {}
                },
            }
        })
    }

    /// Sees to it that the current runtime reads, if it can.
    pub fn read_here(&self) {
        let Some(reopen) = &self.shared.reopen else { return };
        if Handle::current().id() == self.background {
            return;
        }
        let reading = self.callers.get_or_make(|| {
            let (read, shared) = (reopen()?, Arc::clone(&self.shared));
            io::Result::Ok(((), async move { shared.read(read).await }))
        });
        if reading.is_ok() && !self.shared.busy.swap(true, Ordering::Relaxed) {
            self.shared.became_busy.notify_one();
        }
    }
}

impl Shared {
    async fn read_when_idle(&self) {
        while let Some(Ok(read)) = self.reopen.as_ref().map(|reopen| reopen()) {
            tokio::select! {
                () = self.read(read) => return,
                () = self.became_busy.notified() => {}
            }
            while self.busy.swap(false, Ordering::Relaxed) {
                tokio::time::sleep(STAND_ASIDE).await;
            }
        }
    }

    async fn read(&self, mut read: Read) {
        loop {
            let count = poll_fn(|context| {
                let lines = &mut *self.lines.lock();
                let count = ready!(poll_read_buf(read.as_mut(), context, lines.buffer()));
                if let Ok(0) = count {
                    lines.buffer().push(b'\n');
                }
                lines.for_each(|line| match line {
                    Line::Whole(text) => self.inbox.receive(text),
                    Line::Oversized(outline) => self.inbox.receive_oversized(&outline),
                });
                Poll::Ready(count)
            });
            match count.await {
                Ok(0) => return self.ended.notify_one(),
                // The background thread finds out whether the stream failed, or only this runtime.
                Err(_) => return,
                Ok(LARGE_READ..) => tokio::task::yield_now().await,
                Ok(_) => {}
            }
        }
    }
}
