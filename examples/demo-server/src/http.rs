//! The tracker over HTTP: one for everybody, or one for each user.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rmcp::transport::StreamableHttpService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

use crate::tracker::Tracker;

type Service = StreamableHttpService<Tracker, LocalSessionManager>;

fn service() -> Service {
    let tracker = Tracker::default();
    StreamableHttpService::new(move || Ok(tracker.clone()), Arc::default(), Default::default())
}

pub fn shared() -> Router {
    Router::new().nest_service("/mcp", service())
}

/// A bearer token is `USER.SERIAL`, and using one revokes that user's earlier ones.
pub fn for_each_user() -> Router {
    let users = Arc::new(Mutex::new(HashMap::<String, (u64, Service)>::new()));
    let admit = move |request: &Request| {
        let token = request.headers().get("authorization")?.to_str().ok()?;
        let (user, serial) = token.strip_prefix("Bearer ")?.rsplit_once('.')?;
        let (mut users, serial) = (users.lock().unwrap(), serial.parse().ok()?);
        let (newest, service) = users.entry(user.to_owned()).or_insert_with(|| (0, service()));
        *newest = (*newest).max(serial);
        (serial == *newest).then(|| service.clone())
    };
    Router::new().fallback(async move |request: Request| match admit(&request) {
        Some(service) => service.handle(request).await.into_response(),
        None => StatusCode::UNAUTHORIZED.into_response(),
    })
}
