//! Refuses calls to tools that have changed in a breaking way.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use mcp_bindgen_schema::Catalog;
use mcp_bindgen_schema::drift::{self, Change, Severity};

use crate::connection::Connection;
use crate::{Client, Error, ErrorKind, Outcome};

pub(crate) struct Screen {
    lock: String,
    verdict: tokio::sync::Mutex<Option<Verdict>>,
}

/// The breaking changes that were found in one version of a connection's tools.
struct Verdict {
    connection: Weak<Connection>,
    version: u64,
    changes: Vec<Change>,
}

impl Client {
    /// A client that lists the server's tools whenever it connects, and refuses calls to those
    /// that have changed in a breaking way since `lock`. It has a connection of its own.
    ///
    /// `lock` is the text of the server's lock, as from `include_str!("../mcp-lock/github.json")`.
    #[must_use]
    pub fn checked_against(&self, lock: &str) -> Self {
        let lock = lock.trim_start_matches('\u{feff}').into();
        let screen = Arc::new(Screen { lock, verdict: Default::default() });
        self.reconnected(|plan| plan.options.drift = Some(screen))
    }
}

pub(crate) async fn screen(
    screen: &Screen,
    client: &Client,
    connection: &Arc<Connection>,
    tool: &str,
) -> Result<(), Error> {
    let mut verdict = screen.verdict.lock().await;
    let version = connection.notices.tools_version.load(Ordering::Relaxed);
    let connection = Arc::downgrade(connection);
    let changes = match verdict.take() {
        Some(known) if known.connection.ptr_eq(&connection) && known.version == version => {
            known.changes
        }
        _ => breaking_changes(client, &screen.lock).await?,
    };
    let Verdict { changes, .. } = verdict.insert(Verdict { connection, version, changes });
    let of_tool = changes.iter().filter(|change| change.name == tool);
    let what: Vec<&str> = of_tool.map(|change| change.what.as_str()).collect();
    if what.is_empty() {
        return Ok(());
    }
    let message = format!(
        "the tool has changed since it was locked: {}; run `cargo mcp-bindgen generate`",
        what.join(", ")
    );
    Err(Error::not_sent(ErrorKind::Drift, message))
}

async fn breaking_changes(client: &Client, lock: &str) -> Result<Vec<Change>, Error> {
    let locked = serde_json::from_str(lock)
        .map_err(|error| error.to_string())
        .and_then(Catalog::from_json)
        .map_err(|problem| Error::not_sent(ErrorKind::Config, format!("bad lock: {problem}")))?;
    let mut live = client.list_tools().await.map_err(|e| e.with_outcome(Outcome::NotSent))?;
    // The lock has none, and that is no change.
    client.secrets().redact_catalog(&mut live);
    let mut changes = drift::tools(&locked, &live);
    changes.retain(|change| change.severity == Severity::Breaking);
    Ok(changes)
}
