//! Passes a stream of server-sent events through the switchboard on its way to rmcp.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use rmcp::model::ServerJsonRpcMessage;
use sse_stream::{Sse, SseStream};
use tokio_util::bytes::Bytes;

use crate::transport::Switchboard;

/// `request` is the one that the stream answers, if it answers one of ours.
pub fn read(
    pieces: impl Stream<Item = reqwest::Result<Bytes>> + Send + 'static,
    switchboard: &Arc<Switchboard>,
    request: Option<i64>,
) -> BoxStream<'static, Result<Sse, sse_stream::Error>> {
    let limit = switchboard.message_limit;
    let since_last_event = Arc::new(AtomicUsize::new(0));
    let unparsed = Arc::clone(&since_last_event);
    let bytes = pieces.map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
        if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) > limit {
            return Err(io::Error::from(io::ErrorKind::FileTooLarge));
        }
        Ok(chunk)
    });

    let switchboard = Arc::clone(switchboard);
    // The parser can't drop what it has buffered, so the stream ends at an event over the limit.
    let rewrite = move |over: &mut bool, event: Result<Sse, sse_stream::Error>| {
        let read = since_last_event.swap(0, Ordering::Relaxed);
        let size = event.as_ref().map_or(read, |event| event.data.as_ref().map_or(0, String::len));
        let rewritten = match event {
            _ if *over => None,
            _ if size > limit => {
                *over = true;
                let stand_in = request.and_then(|id| switchboard.fail(id, switchboard.too_large()));
                Some(Ok(Sse { data: to_data(stand_in), ..Sse::default() }))
            }
            Ok(mut event) if matches!(event.event.as_deref(), None | Some("" | "message")) => {
                event.data =
                    to_data(event.data.and_then(|data| switchboard.receive(data, request)));
                Some(Ok(event))
            }
            other => Some(other),
        };
        std::future::ready(rewritten)
    };
    SseStream::from_bytes_stream(bytes).scan(false, rewrite).boxed()
}

fn to_data(message: Option<ServerJsonRpcMessage>) -> Option<String> {
    serde_json::to_string(&message?).ok()
}
