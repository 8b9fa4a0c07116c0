//! Lists all the servers at once.

use std::time::Duration;

use futures_util::future::join_all;
use indicatif::{MultiProgress, ProgressBar};
use mcp_bindgen::Error;
use mcp_bindgen::internal::{self, Lock};

use crate::context::Context;
use crate::output;

/// The servers that were started. They shut down while the caller works.
#[must_use]
pub struct Closing(Vec<tokio::task::JoinHandle<()>>);

impl Closing {
    pub async fn finish(self) {
        join_all(self.0).await;
    }
}

pub async fn list(context: &Context, servers: &[String]) -> (Vec<Result<Lock, Error>>, Closing) {
    // It draws only on a terminal.
    let progress = MultiProgress::new();
    let one = async |server: &String| {
        let (client, config) =
            match internal::client_for(server, &context.config_file, &context.project.options) {
                Ok(found) => found,
                Err(error) => return (Err(error), None),
            };
        let spinner =
            progress.add(ProgressBar::new_spinner().with_message(format!("{server}: listing")));
        if !progress.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        let lock = internal::list(&client, &config).await;
        let tools = lock.as_ref().map(|lock| output::count(lock.catalog.tools.len(), "tool"));
        spinner.finish_with_message(format!("{server}: {}", tools.unwrap_or("failed".into())));
        (lock, Some(tokio::spawn(async move { client.close().await })))
    };
    let (locks, closing): (Vec<_>, Vec<_>) =
        join_all(servers.iter().map(one)).await.into_iter().unzip();
    _ = progress.clear();
    tokio::task::yield_now().await;
    (locks, Closing(closing.into_iter().flatten().collect()))
}
