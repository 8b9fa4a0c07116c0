//! Calls the demo server through the crate that `cargo mcp-bindgen generate` wrote.

use mcp_servers::tracker::close_issue::Reason;
use mcp_servers::tracker::types::{Location, State};
use mcp_servers::tracker::{self, CloseIssue, CreateIssue, Export, ListIssues};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), mcp_servers::Error> {
    let tracker = tracker::Client::new();

    let location = Location::new("src/main.rs", 12);
    let crash = CreateIssue::new("Crash on start").labels(["bug"]).location(location);
    let crash = tracker.create_issue(crash).await?;
    println!("opened {}: {} {:?}", crash.id, crash.title, crash.labels);

    tracker.create_issue(CreateIssue::new("Dark mode")).await?;
    println!("{}", tracker.close_issue(CloseIssue::new(crash.id, Reason::Fixed)).await?.text());

    let open = tracker.list_issues(ListIssues::new().state(State::Open)).await?;
    for issue in &open.issues {
        println!("still {}: {}", issue.state, issue.title);
    }

    let watched = tracker.on_progress(|progress| println!("exported {}", progress.done));
    print!("{}", watched.export(Export::new()).await?.text());

    if let Err(error) = tracker.close_issue(CloseIssue::new(99, Reason::NotPlanned)).await {
        println!("{error}");
    }
    tracker.close().await;
    Ok(())
}
