//! All that the toolbox needs of a [`Client`] beyond its public methods.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use serde_json::json;
use serde_json::value::RawValue;
use tokio_util::task::AbortOnDropHandle;

use crate::config::{Lifecycle, Trust};
use crate::connection::Connection;
use crate::request::Request;
pub(crate) use crate::tool::Callee;
use crate::{Catalog, Client, Error, ErrorKind, Outcome, Reply};

pub fn is_trusted(client: &Client) -> bool {
    client.pool.config().is_ok_and(|config| config.trust == Trust::Trusted)
}

pub fn is_read_only(client: &Client) -> bool {
    client.options.read_only
}

pub fn share_a_connection(one: &Client, other: &Client) -> bool {
    Arc::ptr_eq(&one.pool, &other.pool)
}

pub async fn call(
    client: &Client,
    callee: Callee,
    arguments: serde_json::Result<Box<RawValue>>,
) -> Result<Reply, Error> {
    client.call_untyped(callee, arguments).await
}

/// An error of the toolbox's own, for which nothing was sent.
pub fn error(kind: ErrorKind, server: &str, tool: Option<&str>, message: &str) -> Error {
    Error::not_sent(kind, message).redact(server, tool, &Default::default())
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
    let before = client.pool.latest().map(|it| (Arc::downgrade(&it), tools_version(&it)));
    let (mut catalog, mut ttl) = client.list_tools_with_ttl().await?;
    let Some(connection) = client.pool.latest() else {
        return Ok((catalog, ttl, Watch::default()));
    };
    let is_same = |other: &Weak<Connection>| other.as_ptr() == Arc::as_ptr(&connection);

    let last = last.filter(|last| is_same(&last.connection));
    let subscription = match last.and_then(|last| last.subscription.clone()) {
        Some(subscription) if !subscription.is_finished() => Some(subscription),
        _ => subscribe(&connection).await.map(Arc::new),
    };
    // A change that was announced meanwhile may or may not be in that listing.
    let version = tools_version(&connection);
    if version != before.filter(|(it, _)| is_same(it)).map_or(0, |(_, version)| version) {
        (catalog, ttl) = client.list_tools_with_ttl().await?;
    }
    Ok((catalog, ttl, Watch { connection: Arc::downgrade(&connection), version, subscription }))
}

/// Tells whether a server's tools may have changed since they were listed.
#[derive(Default)]
pub struct Watch {
    connection: Weak<Connection>,
    version: u64,
    subscription: Option<Arc<AbortOnDropHandle<()>>>,
}

impl Watch {
    /// The connection is still open, and the server has announced no change on it.
    pub fn is_unchanged(&self) -> bool {
        let connection = self.connection.upgrade();
        connection.is_some_and(|it| it.is_open() && tools_version(&it) == self.version)
    }
}

fn tools_version(connection: &Connection) -> u64 {
    connection.notices.tools_version.load(Ordering::Relaxed)
}

/// A server of protocol 2026-07-28 announces changes only to those who listen.
async fn subscribe(connection: &Connection) -> Option<AbortOnDropHandle<()>> {
    let announces = connection.capabilities["tools"]["listChanged"] == true;
    if !announces || connection.lifecycle() != Lifecycle::Discover {
        return None;
    }
    let Connection { rpc, notices, .. } = connection;
    let filter = json!({ "notifications": { "toolsListChanged": true } });
    let listen =
        Arc::clone(rpc).ask(Request::read("subscriptions/listen", "", filter), Duration::MAX);
    let (confirmed, shared) = (notices.subscribed.notified(), Arc::clone(notices));
    let mut listening = AbortOnDropHandle::new(rpc.background.spawn(async move {
        // A server that refuses would otherwise be listed again for each call.
        if !listen.await.is_err_and(|error| error.kind() == ErrorKind::Rpc) {
            shared.tools_version.fetch_add(1, Ordering::Relaxed);
        }
    }));
    tokio::select! {
        _ = &mut listening => None,
        _ = tokio::time::timeout(Duration::from_secs(5), confirmed) => Some(listening),
    }
}
