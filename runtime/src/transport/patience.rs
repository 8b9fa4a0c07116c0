//! Answers `server/discover` on behalf of a server that says nothing to it.
//!
//! rmcp then goes on to `initialize` with the same process, sooner than after its own fixed wait.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use tokio::time::Sleep;

pub struct Patience<T> {
    inner: T,
    limit: Option<Duration>,
    waiting: Option<(RequestId, Pin<Box<Sleep>>)>,
    given_up: Option<RequestId>,
    /// Set if the server does answer after all: it was slow to start, not silent.
    answered_late: Arc<AtomicBool>,
}

impl<T> Patience<T> {
    pub fn new(inner: T, limit: Option<Duration>, answered_late: Arc<AtomicBool>) -> Self {
        Self { inner, limit, waiting: None, given_up: None, answered_late }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Patience<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(request) = &message
            && let ClientRequest::DiscoverRequest(_) = request.request
            && let Some(limit) = self.limit
        {
            self.waiting = Some((request.id.clone(), Box::pin(tokio::time::sleep(limit))));
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = match &mut self.waiting {
                None => self.inner.receive().await?,
                Some((id, limit)) => tokio::select! {
                    message = self.inner.receive() => message?,
                    () = limit => {
                        let id = id.clone();
                        (self.waiting, self.given_up) = (None, Some(id.clone()));
                        let code = ErrorCode::METHOD_NOT_FOUND;
                        let silence = ErrorData::new(code, "no answer", None);
                        return Some(JsonRpcMessage::error(silence, Some(id)));
                    }
                },
            };
            let (id, accepted) = match &message {
                JsonRpcMessage::Response(response) => (Some(&response.id), true),
                JsonRpcMessage::Error(error) => (error.id.as_ref(), false),
                _ => return Some(message),
            };
            if id.is_none() || id != self.given_up.as_ref() {
                self.waiting = None;
                return Some(message);
            }
            self.answered_late.store(accepted, Ordering::Relaxed);
        }
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
