//! Calls the demo server through `mcp_server!`, which reads `../mcp-lock/tracker.json`.

mcp_bindgen_macros::mcp_server!(tracker, only = ["create_issue"]);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), mcp_bindgen_runtime::Error> {
    let tracker = tracker::Client::new();
    let issue = tracker.create_issue(tracker::CreateIssue::new("Filed by the macro")).await?;
    println!("opened {}: {}", issue.id, issue.title);
    Ok(())
}
