//! A transport over whatever stream a user's hook opens.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::task::AbortOnDropHandle;

use super::{Source, Stream};
use crate::hook::Hook;
use crate::transport::{Channel, Outgoing, Server, Transport};
use crate::{BoxError, BoxFuture, Error, ErrorKind};

pub struct Opener<S>(pub Hook<(), Result<S, BoxError>>);

struct Opened {
    stream: Stream,
    reading: AbortOnDropHandle<()>,
}

impl<S: AsyncRead + AsyncWrite + Send + 'static> Transport for Opener<S> {
    fn open<'a>(&'a self, server: &'a Server) -> BoxFuture<'a, Result<Box<dyn Channel>, Error>> {
        Box::pin(async {
            server.refuse_credentials()?;
            let stream = (self.0)(()).await.map_err(|error| {
                Error::not_sent(ErrorKind::Connect, format!("can't open its stream: {error}"))
                    .with_source(error)
            })?;
            let (source, sink) = tokio::io::split(stream);
            let inbox = Arc::clone(&server.inbox);
            let (stream, reading) = Stream::new(Source::Once(Box::pin(source)), sink, &inbox);
            let reading = AbortOnDropHandle::new(tokio::spawn(async move {
                reading.await;
                inbox.close(Error::not_sent(ErrorKind::Disconnected, "the server's stream ended"));
            }));
            Ok(Box::new(Opened { stream, reading }) as _)
        })
    }
}

impl Channel for Opened {
    fn send<'a>(&'a self, message: Outgoing<'a>) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(self.stream.send(message))
    }

    fn close(&self, _: Option<Duration>) -> BoxFuture<'_, ()> {
        // The stream closes once both its halves are dropped.
        self.stream.close();
        self.reading.abort();
        Box::pin(tokio::task::yield_now())
    }
}
