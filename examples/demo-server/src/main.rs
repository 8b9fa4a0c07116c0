//! Serves the tracker on stdio, or on HTTP with `--http PORT`. `--tokens` gives each user their own.

use std::error::Error;
use std::net::Ipv4Addr;

use axum::serve::ListenerExt;
use demo_server::{Tracker, http};
use rmcp::ServiceExt;
use rmcp::transport::stdio;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => Ok(Tracker::default().serve(stdio()).await?.waiting().await.map(drop)?),
        ["--http", port] => listen(port, http::shared()).await,
        ["--http", port, "--tokens"] => listen(port, http::for_each_user()).await,
        _ => Err("usage: demo-server [--http PORT [--tokens]]".into()),
    }
}

async fn listen(port: &str, app: axum::Router) -> Result<(), Box<dyn Error>> {
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port.parse()?)).await?;
    println!("http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    Ok(axum::serve(listener, app).await?)
}
