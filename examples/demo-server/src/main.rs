//! An issue tracker that lives in memory. It speaks stdio, or HTTP with `--http PORT`.

mod tracker;

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::serve::ListenerExt;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpService, stdio};

use self::tracker::Tracker;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tracker = Tracker::default();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [] => drop(tracker.serve(stdio()).await?.waiting().await?),
        [flag, port] if flag == "--http" => {
            let sessions = Arc::new(LocalSessionManager::default());
            let service = StreamableHttpService::new(
                move || Ok(tracker.clone()),
                sessions,
                Default::default(),
            );
            let listener =
                tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?)).await?;
            println!("http://{}/mcp", listener.local_addr()?);
            let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
            axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await?;
        }
        _ => return Err("usage: demo-server [--http PORT]".into()),
    }
    Ok(())
}
