//! Hears when a resource changes.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::Client;
use crate::config::Lifecycle;
use crate::connection::{self, Connection, Pool, Watch};
use crate::{Error, ErrorKind, Request};

/// When more changes than this are unread, further ones go unreported.
const MAX_UNREAD: usize = 1024;

/// The changes to one resource. Dropping it unsubscribes.
pub struct Subscription {
    uri: String,
    changes: mpsc::Receiver<String>,
    pool: Arc<Pool>,
    connection: Arc<Connection>,
    /// Under protocol 2026-07-28, the request that stays open.
    listening: Option<AbortOnDropHandle<Error>>,
    ended: Option<Error>,
    _watch: Watch,
}

impl Client {
    /// Asks the server to say when the resource at `uri`, or one below it, changes.
    pub async fn subscribe(&self, uri: &str) -> Result<Subscription, Error> {
        let subscribed = async {
            let connection = self.caller().connection().await?;
            let mut subscription = Subscription::new(uri, &self.pool, Arc::clone(&connection));
            if connection.lifecycle() == Lifecycle::Initialize {
                // An earlier subscription's `unsubscribe` mustn't come after this.
                connection.rpc.flush().await;
                let request = Request::read("resources/subscribe", uri, json!({ "uri": uri }));
                return self.request(request).await.map(|_| subscription);
            }
            let limit = self.caller().limits(self.pool.config()?).idle;
            let filter = json!({ "resourceSubscriptions": [uri] });
            let (agreed, listening) = connection.listen(filter.clone(), limit).await?;
            if agreed["resourceSubscriptions"] != filter["resourceSubscriptions"] {
                let message = "the server doesn't report changes to this resource";
                return Err(Error::ran(ErrorKind::Unsupported, message));
            }
            subscription.listening = Some(listening);
            Ok(subscription)
        };
        subscribed.await.map_err(|error| self.pool.label(error, uri))
    }
}

impl Subscription {
    fn new(uri: &str, pool: &Arc<Pool>, connection: Arc<Connection>) -> Self {
        let (report, changes) = mpsc::channel(MAX_UNREAD);
        let watched = uri.trim_end_matches('/').to_owned();
        let _watch = connection.notices.watch(move |method, params| {
            let changed = params["uri"].as_str().unwrap_or_default();
            let rest = changed.strip_prefix(&watched);
            if method == "notifications/resources/updated"
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                _ = report.try_send(changed.to_owned());
            }
        });
        *connection.subscribers.lock().entry(uri.to_owned()).or_default() += 1;
        let (uri, pool) = (uri.to_owned(), Arc::clone(pool));
        Self { uri, changes, pool, connection, listening: None, ended: None, _watch }
    }

    /// Waits for a change, and gives the URI of what changed.
    ///
    /// An error means that the subscription has ended, as it does with its connection. Subscribe
    /// again, and read the resource again, since changes in between are not reported.
    pub async fn changed(&mut self) -> Result<String, Error> {
        if let Some(error) = &self.ended {
            return Err(error.clone());
        }
        let inbox = &self.connection.rpc.inbox;
        let error = tokio::select! {
            biased;
            Some(uri) = self.changes.recv() => return Ok(uri),
            () = inbox.retired() => inbox.ended(),
            Some(ended) = async { Some(self.listening.as_mut()?.await) } => ended.ok(),
        };
        let error = self.pool.label(error.unwrap_or_else(connection::closed), "");
        Err(self.ended.insert(error).clone())
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut subscribers = self.connection.subscribers.lock();
        let Some(count) = subscribers.get_mut(&self.uri) else { return };
        *count -= 1;
        if *count > 0 {
            return;
        }
        subscribers.remove(&self.uri);
        if self.connection.lifecycle() == Lifecycle::Initialize {
            let request = Request::read("resources/unsubscribe", "", json!({ "uri": self.uri }));
            self.connection.rpc.cancel_with(|rpc| rpc.ask(request, Duration::MAX));
        }
    }
}

impl std::fmt::Debug for Subscription {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
