//! Middleware that denies calls to tools that have changed in a breaking way.

use std::collections::BTreeMap;
use std::sync::Arc;

use mcp_bindgen_schema::Catalog;
use mcp_bindgen_schema::drift::{self, Change, Severity};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::middleware::{Middleware, Next, Stage};
use crate::{Client, Error, ErrorKind, Outcome, Reply, Request, Typed};

/// Each user's client has a listing of its own.
const MAX_VERDICTS: usize = 4096;

impl Client {
    /// A client that lists the server's tools whenever it connects, and denies calls to those that
    /// have changed in a breaking way since `lock`. It has a connection of its own.
    ///
    /// `lock` is the text of the server's lock, as from `include_str!("../mcp-lock/github.json")`.
    #[must_use]
    pub fn checked_against(&self, lock: &str) -> Self {
        let lock = serde_json::from_str(lock.trim_start_matches('\u{feff}'));
        let locked = lock.map_err(|error| error.to_string()).and_then(Catalog::from_json);
        let check = DriftCheck { locked, verdicts: Mutex::default() };
        self.with_plan(|_| {}).with_options(|options| options.stack.set(Stage::Server, check))
    }
}

impl<B: From<Client>> Typed<B> {
    forward! {
        checked_against(lock: &str);
    }
}

struct DriftCheck {
    locked: Result<Catalog, String>,
    /// The breaking changes in each revision of the server's tools.
    verdicts: Mutex<BTreeMap<u64, Arc<OnceCell<Vec<Change>>>>>,
}

impl Middleware for DriftCheck {
    async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
        let Some(tool) = request.tool() else { return next.run(request).await };
        let verdict = self.verdict(next.tools_revision().await?);
        let changes = verdict.get_or_try_init(|| self.breaking_changes(next)).await?;
        let of_tool = changes.iter().filter(|change| change.name == tool);
        let what = Vec::from_iter(of_tool.map(|change| change.what.as_str())).join(", ");
        if what.is_empty() {
            return next.run(request).await;
        }
        let message = format!(
            "the tool has changed since it was locked: {what}; run `cargo mcp-bindgen generate`"
        );
        Err(Error::not_sent(ErrorKind::Drift, message))
    }
}

impl DriftCheck {
    fn verdict(&self, revision: u64) -> Arc<OnceCell<Vec<Change>>> {
        let mut verdicts = self.verdicts.lock();
        let verdict = Arc::clone(verdicts.entry(revision).or_default());
        if verdicts.len() > MAX_VERDICTS {
            verdicts.pop_first();
        }
        verdict
    }

    async fn breaking_changes(&self, next: Next<'_>) -> Result<Vec<Change>, Error> {
        let bad = |problem| Error::not_sent(ErrorKind::Config, format!("bad lock: {problem}"));
        let locked = self.locked.as_ref().map_err(bad)?;
        let mut live = next.list_tools().await.map_err(|e| e.with_outcome(Outcome::NotSent))?;
        // The lock has none, and that is no change.
        next.secrets().redact_catalog(&mut live);
        let mut changes = drift::tools(locked, &live);
        changes.retain(|change| change.severity == Severity::Breaking);
        Ok(changes)
    }
}
