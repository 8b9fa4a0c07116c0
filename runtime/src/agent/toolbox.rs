//! The tools of several servers, under one set of names.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::names;
use crate::config::{ConfigError, ConfigFile, Lifecycle, Trust};
use crate::connection::Connection;
use crate::request::Request;
use crate::tool::Callee;
use crate::{Bindings, Client, Definition, Error, ErrorKind, Hints, Reply, Spec};

/// Tools from several servers, ready to hand to a model. Clones share connections.
#[derive(Clone, Default)]
pub struct Toolbox {
    servers: Vec<Server>,
}

/// What a [`Toolbox`] has at one moment.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Inventory {
    /// The tools, by server and then by name.
    pub tools: Vec<ToolDefinition>,
    /// An error for each server that couldn't be listed.
    pub failures: Vec<Error>,
}

/// A tool as a model's API wants it. It serialises to `name`, `description` and `input_schema`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// `mcp__<server>__<tool>`, in at most 64 letters, digits, `_` and `-`.
    pub name: String,
    /// The server's description, without hidden characters.
    pub description: String,
    /// The server's schema.
    pub input_schema: Value,
}

#[derive(Clone)]
struct Server {
    client: Client,
    /// `None` offers every tool.
    bound: Option<&'static [&'static Spec]>,
    /// What every name of this server starts with, hashed or not.
    prefix: String,
    listing: Arc<Mutex<Option<Arc<Listing>>>>,
}

struct Listing {
    tools: Vec<Offer>,
    /// Where each name for the model is in `tools`.
    positions: HashMap<String, usize>,
    /// It holds for this connection, until the server announces another change.
    connection: Weak<Connection>,
    changes: u64,
    subscription: Option<Arc<AbortOnDropHandle<()>>>,
}

struct Offer {
    definition: ToolDefinition,
    callee: Callee,
}

impl Toolbox {
    /// An empty toolbox.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every tool of every server in a config file. Nothing is started yet.
    pub fn from_config(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let add = |toolbox: Self, name| toolbox.with_server(Client::in_project(name, path));
        Ok(ConfigFile::read(path)?.names().fold(Self::new(), add))
    }

    /// Adds the tools that a generated client has methods for.
    #[must_use]
    pub fn with_bindings<B: Bindings>(self, client: &B) -> Self {
        self.with(client.as_ref().clone(), Some(B::TOOLS))
    }

    /// Adds whatever tools a server lists, now or later.
    #[must_use]
    pub fn with_server(self, client: Client) -> Self {
        self.with(client, None)
    }

    fn with(mut self, client: Client, bound: Option<&'static [&'static Spec]>) -> Self {
        self.servers.retain(|server| server.client.server_name() != client.server_name());
        let prefix = names::prefix(client.server_name());
        self.servers.push(Server { client, bound, prefix, listing: Arc::default() });
        self
    }

    /// Changes every client, as in `.configure(|client| client.with_ledger(ledger.clone()))`.
    #[must_use]
    pub fn configure(mut self, change: impl Fn(&Client) -> Client) -> Self {
        for server in &mut self.servers {
            let before = server.client.clone();
            server.client = change(&before);
            // Another connection may lead to other tools.
            if !Arc::ptr_eq(&before.pool, &server.client.pool) {
                server.listing = Arc::default();
            }
        }
        self
    }

    /// The tools now on offer. Servers are listed at once, and again only when they have said
    /// that their tools changed, or have failed or restarted.
    pub async fn inventory(&self) -> Inventory {
        let mut listings = JoinSet::new();
        for (index, server) in self.servers.iter().cloned().enumerate() {
            listings.spawn(async move { (index, server.list().await) });
        }
        let mut listings = listings.join_all().await;
        listings.sort_by_key(|(index, _)| *index);

        let mut inventory = Inventory::default();
        for (server, (_, listing)) in self.servers.iter().zip(listings) {
            match listing {
                Ok(listing) => inventory.tools.extend(server.definitions(&listing)),
                Err(error) => inventory.failures.push(error),
            }
        }
        inventory
    }

    /// Calls the tool that a model named.
    pub async fn call(&self, name: &str, arguments: impl Serialize) -> Result<Reply, Error> {
        let arguments = to_raw_value(&arguments);
        let mut failure = None;
        for server in self.servers.iter().filter(|server| name.starts_with(&server.prefix)) {
            match server.list().await {
                Ok(listing) => {
                    if let Some(&position) = listing.positions.get(name) {
                        let callee = listing.tools[position].callee.clone();
                        return server.client.call_untyped(callee, arguments).await;
                    }
                }
                Err(error) => failure = Some(error.with_outcome(crate::Outcome::NotSent)),
            }
        }
        Err(failure.unwrap_or_else(|| {
            let unknown = Error::not_sent(ErrorKind::Arguments, "there is no tool of this name");
            unknown.redact("toolbox", Some(name), &Default::default())
        }))
    }

    /// Closes every client.
    pub async fn close(&self) {
        let clients = self.servers.iter().map(|server| server.client.clone());
        JoinSet::from_iter(clients.map(|client| async move { client.close().await }))
            .join_all()
            .await;
    }
}

impl Server {
    async fn list(&self) -> Result<Arc<Listing>, Error> {
        let known = self.listing.lock().clone();
        match known.filter(|listing| listing.is_current()) {
            Some(listing) => Ok(listing),
            // Rare, so kept out of the future of every call.
            None => Box::pin(self.relist()).await,
        }
    }

    async fn relist(&self) -> Result<Arc<Listing>, Error> {
        let mut tools = self.client.list_tools().await?.tools;
        let connection = self.client.pool.latest();
        let subscription = match &connection {
            Some(connection) => self.subscription(connection).await,
            None => None,
        };
        // A change that was announced meanwhile may or may not be in that listing.
        let changes = connection.as_deref().map_or(0, tools_version);
        if changes > 0 {
            tools = self.client.list_tools().await?.tools;
        }
        let tools: Vec<Offer> = tools.iter().filter_map(|tool| self.offer(tool)).collect();
        let positions = tools.iter().map(|offer| offer.definition.name.clone()).zip(0..).collect();
        let connection = connection.as_ref().map(Arc::downgrade).unwrap_or_default();
        let listing = Arc::new(Listing { tools, positions, connection, changes, subscription });
        Ok(Arc::clone(self.listing.lock().insert(listing)))
    }

    /// The last listing's, if that goes on.
    async fn subscription(
        &self,
        connection: &Arc<Connection>,
    ) -> Option<Arc<AbortOnDropHandle<()>>> {
        let last = self.listing.lock().clone();
        let last = last.filter(|last| last.connection.as_ptr() == Arc::as_ptr(connection));
        match last.and_then(|last| last.subscription.clone()) {
            Some(subscription) if !subscription.is_finished() => Some(subscription),
            _ => subscribe(connection).await.map(Arc::new),
        }
    }

    /// `tool` as a model sees it, with what is believed about it, unless it isn't bound.
    fn offer(&self, tool: &Definition) -> Option<Offer> {
        let pool = &self.client.pool;
        let trusted = pool.config().is_ok_and(|config| config.trust == Trust::Trusted);
        let hints = match self.bound {
            Some(bound) => bound.iter().find(|spec| spec.name == tool.name())?.hints,
            None if trusted => tool.hints(),
            // Nothing was locked, so there is only the untrusted server's word.
            None => Hints::UNKNOWN,
        };
        let definition = ToolDefinition {
            name: names::for_model(&pool.name, tool.name()),
            description: mcp_bindgen_schema::text::visible(tool.description()),
            input_schema: match tool.input_schema() {
                Value::Null => json!({ "type": "object" }),
                schema => schema.clone(),
            },
        };
        Some(Offer { definition, callee: Callee { hints, ..tool.into() } })
    }

    fn definitions(&self, listing: &Listing) -> Vec<ToolDefinition> {
        let usable =
            |offer: &&Offer| offer.callee.hints.read_only || !self.client.options.read_only;
        listing.tools.iter().filter(usable).map(|offer| offer.definition.clone()).collect()
    }
}

impl Listing {
    fn is_current(&self) -> bool {
        let connection = self.connection.upgrade();
        connection.is_some_and(|it| it.is_open() && tools_version(&it) == self.changes)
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
