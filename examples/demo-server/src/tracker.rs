//! The tools. schemars makes their schemas from these types and doc comments.

use std::sync::Arc;

use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

#[derive(Clone, Default)]
pub struct Tracker {
    issues: Arc<Mutex<Vec<Issue>>>,
}

/// A problem that someone reported.
#[derive(Clone, Serialize, JsonSchema)]
struct Issue {
    id: i64,
    title: String,
    state: State,
    labels: Vec<String>,
    location: Option<Location>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

/// A place in the code.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Location {
    file: String,
    line: i64,
}

#[derive(Deserialize, JsonSchema)]
struct CreateIssue {
    /// One line that says what is wrong.
    title: String,
    #[serde(default)]
    labels: Vec<String>,
    /// Where it happens.
    #[serde(default)]
    location: Option<Location>,
}

#[derive(Deserialize, JsonSchema)]
struct ListIssues {
    /// Only issues in this state.
    state: Option<State>,
    /// The most issues to return.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    issues: Vec<Issue>,
    /// How many issues match, with those beyond the limit.
    total: i64,
}

#[derive(Deserialize, JsonSchema)]
struct CloseIssue {
    id: i64,
    reason: Reason,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Reason {
    Fixed,
    NotPlanned,
}

#[tool_router]
impl Tracker {
    /// Opens an issue.
    #[tool]
    async fn create_issue(&self, Parameters(new): Parameters<CreateIssue>) -> Json<Issue> {
        let mut issues = self.issues.lock().await;
        let CreateIssue { title, labels, location } = new;
        let issue =
            Issue { id: issues.len() as i64 + 1, title, state: State::Open, labels, location };
        issues.push(issue.clone());
        Json(issue)
    }

    /// Lists issues, oldest first.
    #[tool(annotations(read_only_hint = true))]
    async fn list_issues(&self, Parameters(query): Parameters<ListIssues>) -> Json<Page> {
        let mut issues = self.issues.lock().await.clone();
        issues.retain(|issue| query.state.is_none_or(|state| issue.state == state));
        let total = issues.len() as i64;
        issues.truncate(query.limit.unwrap_or(usize::MAX));
        Json(Page { issues, total })
    }

    /// Closes an issue. Fails if there is none with that id.
    #[tool(annotations(idempotent_hint = true))]
    async fn close_issue(
        &self,
        Parameters(close): Parameters<CloseIssue>,
    ) -> Result<String, String> {
        let mut issues = self.issues.lock().await;
        let issue = issues.iter_mut().find(|issue| issue.id == close.id);
        issue.ok_or(format!("there is no issue {}", close.id))?.state = State::Closed;
        Ok(match close.reason {
            Reason::Fixed => format!("closed {} as fixed", close.id),
            Reason::NotPlanned => format!("closed {} as not planned", close.id),
        })
    }

    /// Writes every issue as a Markdown list, and reports progress on the way.
    #[tool(annotations(read_only_hint = true))]
    async fn export(&self, context: RequestContext<RoleServer>) -> String {
        let issues = self.issues.lock().await.clone();
        let mut list = String::new();
        for issue in &issues {
            list += &format!(
                "- [{}] {}\n",
                if issue.state == State::Open { ' ' } else { 'x' },
                issue.title
            );
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, issue.id as f64);
                _ = context.peer.notify_progress(progress.with_total(issues.len() as f64)).await;
            }
        }
        list
    }
}

#[tool_handler]
impl ServerHandler for Tracker {}
