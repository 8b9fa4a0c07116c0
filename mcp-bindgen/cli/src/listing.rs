//! Lists all the servers at once.

use futures_util::future::join_all;
use mcp_bindgen::Error;
use mcp_bindgen::internal::{self, Lock};

use crate::context::Context;
use crate::reporter::Event;

/// The servers that were started. They shut down while the caller works.
#[must_use]
pub struct Shutdown(Vec<tokio::task::JoinHandle<()>>);

impl Shutdown {
    pub async fn finish(self) {
        join_all(self.0).await;
    }
}

pub async fn list(context: &Context, servers: &[String]) -> (Vec<Result<Lock, Error>>, Shutdown) {
    let one = async |server: &String| {
        let (client, config) = match context.client(server) {
            Ok(found) => found,
            Err(error) => return (Err(error), None),
        };
        context.reporter.report(Event::ListingStarted { server });
        let lock = internal::list(&client, &config).await;
        let tools = lock.as_ref().ok().map(|lock| lock.catalog.tools.len());
        context.reporter.report(Event::ListingEnded { server, tools });
        (lock, Some(tokio::spawn(async move { client.close().await })))
    };
    let (locks, closing): (Vec<_>, Vec<_>) =
        join_all(servers.iter().map(one)).await.into_iter().unzip();
    context.reporter.report(Event::AllListingsEnded);
    tokio::task::yield_now().await;
    (locks, Shutdown(closing.into_iter().flatten().collect()))
}
