//! Refuses calls to tools that have changed in a breaking way.

use mcp_bindgen_schema::Catalog;
use mcp_bindgen_schema::drift::{self, Change, Severity};

use crate::link::Session;
use crate::{Client, Error, ErrorKind, Outcome};

/// The breaking changes, and the version of a session's tools that they were found in.
pub(crate) type Verdict = tokio::sync::Mutex<Option<(u64, Vec<Change>)>>;

impl Client {
    /// A client that lists the server's tools whenever it connects, and refuses calls to those
    /// that have changed in a breaking way since `lock`. It has a connection of its own.
    ///
    /// `lock` is the text of the server's lock, as from `include_str!("../mcp-lock/github.json")`.
    #[must_use]
    pub fn checked_against(&self, lock: &str) -> Self {
        self.relinked(|setup| setup.lock = Some(lock.trim_start_matches('\u{feff}').into()))
    }
}

pub(crate) async fn screen(client: &Client, session: &Session, tool: &str) -> Result<(), Error> {
    let mut verdict = session.drift.lock().await;
    let version = session.switchboard.tools_version();
    let changes = match verdict.take() {
        Some((judged, changes)) if judged == version => changes,
        _ => breaking_changes(client).await?,
    };
    let (_, changes) = verdict.insert((version, changes));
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

async fn breaking_changes(client: &Client) -> Result<Vec<Change>, Error> {
    let locked = serde_json::from_str(client.link.setup.lock.as_deref().unwrap_or_default())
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
