//! Calls the demo server, without async, through the bindings that `build.rs` wrote.

use mcp_bindgen_runtime::Blocking;

mcp_bindgen_runtime::include_server!(tracker);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tracker = Blocking::new(tracker::Client::new())?;
    let issue = tracker.call(tracker::CreateIssue::new("Filed by build.rs"))?;
    println!("opened {}: {}", issue.id, issue.title);
    Ok(())
}
