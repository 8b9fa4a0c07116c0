//! The two halves of a stream, as one channel.

use std::sync::Arc;

use tokio::io::AsyncWrite;
use tokio_util::task::AbortOnDropHandle;

use super::outbox::Outbox;
use super::reader::{Reader, Source};
use crate::Error;
use crate::transport::{Inbox, Outgoing};

pub struct Stream {
    inbox: Arc<Inbox>,
    outbox: Arc<Outbox>,
    reader: Reader,
    _writing: AbortOnDropHandle<()>,
}

impl Stream {
    /// The future reads until the stream ends. Both this and that run on the background thread.
    pub fn new(
        source: Source,
        sink: impl AsyncWrite + Send + 'static,
        inbox: &Arc<Inbox>,
    ) -> (Self, impl Future<Output = ()> + Send + 'static) {
        let outbox = Arc::new(Outbox::new(Box::pin(sink), Arc::clone(inbox)));
        let writing = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&outbox).write_backlog()));
        let (reader, reading) = Reader::new(source, Arc::clone(inbox));
        (Self { inbox: Arc::clone(inbox), outbox, reader, _writing: writing }, reading)
    }

    pub async fn send(&self, message: Outgoing<'_>) -> Result<(), Error> {
        let mut queued = self.outbox.queue(message.json, message.delivery);
        self.reader.read_here();
        if self.inbox.is_busy() {
            // Calls that are made together then share one write.
            tokio::task::yield_now().await;
        }
        queued.written().await
    }

    /// Closes the writing half. What was still to be written isn't.
    pub fn close(&self) {
        self.outbox.close();
    }
}
