//! A web service that files and lists issues for many users, each with tokens of their own.
//!
//! ```sh
//! cargo run --bin demo-server -- --http 8000 --tokens &
//! cargo run --example multi-user -- http://127.0.0.1:8000/mcp 8001 &
//! curl -d 'Crash on start' 127.0.0.1:8001/alice/issues
//! curl 127.0.0.1:8001/bob/issues
//! ```

mod tokens;

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use mcp_servers::mcp::{BoxError, Outcome, ServerConfig};
use mcp_servers::tracker::{Client, CreateIssue, CreateIssueOutput, ListIssues, ListIssuesOutput};
use mcp_servers::{Error, Reply};

use self::tokens::Tokens;

struct Service {
    /// Never called itself. Users' clients share its HTTP pool and its limit.
    tracker: Client,
    tokens: Arc<Tokens>,
    /// A real service would drop those of users who have gone idle.
    users: Mutex<HashMap<String, Client>>,
}

impl Service {
    /// The user's own client, and so their own MCP session.
    fn client_for(&self, user: String) -> Client {
        let mut users = self.users.lock().unwrap();
        let client = users.entry(user).or_insert_with_key(|user| {
            let (tokens, user) = (Arc::clone(&self.tokens), user.clone());
            self.tracker.with_token(move || Arc::clone(&tokens).current(user.clone()))
        });
        client.clone()
    }
}

type Response<T> = Result<Json<Reply<T>>, (StatusCode, String)>;

// A real service would take the user from their login, and not from the path.
async fn list(
    State(service): State<Arc<Service>>,
    Path(user): Path<String>,
) -> Response<ListIssuesOutput> {
    service.client_for(user).list_issues(ListIssues::new()).await.map(Json).map_err(failure)
}

async fn create(
    State(service): State<Arc<Service>>,
    Path(user): Path<String>,
    title: String,
) -> Response<CreateIssueOutput> {
    service.client_for(user).create_issue(CreateIssue::new(title)).await.map(Json).map_err(failure)
}

/// Only a call that was not sent invites the user to try again.
fn failure(error: Error) -> (StatusCode, String) {
    let status = match error.outcome() {
        Outcome::NotSent => StatusCode::SERVICE_UNAVAILABLE,
        Outcome::Ran | Outcome::Unknown => StatusCode::BAD_GATEWAY,
    };
    (status, error.to_string())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let [url, port] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("usage: multi-user SERVER_URL PORT".into());
    };
    let tracker = Client::new().with_config(ServerConfig::url(url)).with_concurrency(32);
    let service = Service { tracker, tokens: Arc::default(), users: Mutex::default() };
    let app = Router::new().route("/{user}/issues", get(list).post(create));

    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?)).await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app.with_state(Arc::new(service))).await?)
}
