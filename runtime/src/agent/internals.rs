//! All that the toolbox needs of a [`Client`] beyond its public methods.

use std::sync::{Arc, Weak};
use std::time::Duration;

use serde_json::json;
use serde_json::value::RawValue;
use tokio_util::task::AbortOnDropHandle;

use crate::config::{Lifecycle, Trust};
use crate::connection::Connection;
use crate::middleware::Stage;
pub(crate) use crate::tool::Callee;
use crate::{Catalog, Client, Error, ErrorKind, Outcome, Reply, listing};

pub fn is_trusted(client: &Client) -> bool {
    client.pool.config().is_ok_and(|config| config.trust == Trust::Trusted)
}

pub fn is_read_only(client: &Client) -> bool {
    client.options.stack.has(Stage::ReadOnly)
}

pub fn share_a_connection(one: &Client, other: &Client) -> bool {
    Arc::ptr_eq(&one.pool, &other.pool)
}

pub async fn call(
    client: &Client,
    callee: Callee,
    arguments: serde_json::Result<Box<RawValue>>,
) -> Result<Reply, Error> {
    client.call_untyped(callee, arguments, None).await
}

/// An error of the toolbox's own, for which nothing was sent.
pub fn error(kind: ErrorKind, server: &str, tool: Option<&str>, message: &str) -> Error {
    Error::not_sent(kind, message).label(server, tool.unwrap_or_default(), &Default::default())
}

/// A listing's error, as that of the call that waited for it.
pub fn before_sending(error: Error) -> Error {
    error.with_outcome(Outcome::NotSent)
}

/// Lists the tools, with their `ttlMs` and a watch for changes. `last` is the last listing's.
pub async fn list_tools(
    client: &Client,
    last: Option<&Watch>,
) -> Result<(Catalog, Option<Duration>, Watch), Error> {
    let connection = client.caller().connection().await.map_err(|e| client.pool.label(e, ""))?;
    let last = last.filter(|last| last.connection.as_ptr() == Arc::as_ptr(&connection));
    let subscription = match last.and_then(|last| last.subscription.clone()) {
        Some(subscription) if !subscription.is_finished() => Some(subscription),
        _ => subscribe(&connection).await.map(Arc::new),
    };
    // Taken first, since a change that is announced meanwhile may or may not be in the listing.
    let revision = connection.notices.tools_revision();
    let (catalog, ttl) = listing::tools_with_ttl(&client.pool, &|it| client.request(it)).await?;
    Ok((catalog, ttl, Watch { connection: Arc::downgrade(&connection), revision, subscription }))
}

/// Tells whether a server's tools may have changed since they were listed.
pub struct Watch {
    connection: Weak<Connection>,
    revision: u64,
    subscription: Option<Arc<AbortOnDropHandle<Error>>>,
}

impl Watch {
    /// The connection is still open, and the server would have announced a change and hasn't.
    pub fn is_unchanged(&self) -> bool {
        let connection = self.connection.upgrade();
        connection.is_some_and(|it| it.is_open() && it.notices.tools_revision() == self.revision)
            && self.subscription.as_ref().is_none_or(|it| !it.is_finished())
    }
}

/// A server of protocol 2026-07-28 announces changes only to those who listen.
async fn subscribe(connection: &Connection) -> Option<AbortOnDropHandle<Error>> {
    let announces = connection.info.capabilities["tools"]["listChanged"] == true;
    if !announces || connection.lifecycle() != Lifecycle::Discover {
        return None;
    }
    let listening = connection.listen(json!({ "toolsListChanged": true }), Duration::from_secs(5));
    listening.await.ok().map(|(_, task)| task)
}
