//! Other transports, and several instances of one server.

use demo_server::Tracker;
use mcp_bindgen_runtime::{ErrorKind, Outcome, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::Mock;
use mcp_bindgen_tests::process::until;
use mcp_bindgen_tests::scratch::Scratch;
use mcp_servers::tracker::{Client, CreateIssue, Export, ListIssues};
use rmcp::ServiceExt;

use super::{failure, perform};

#[tokio::test]
async fn an_rmcp_server_in_this_process_backs_a_client() {
    let (sender, progress) = std::sync::mpsc::channel();
    let client = Client::new()
        .with_server(Tracker::default)
        .on_progress(move |report| sender.send(report.done).unwrap());
    client.create_issue(CreateIssue::new("x".repeat(1 << 20))).await.unwrap();
    assert!(client.export(Export::new()).await.unwrap().text().len() > 1 << 20);
    assert_eq!(progress.try_recv(), Ok(1.0));
    let second = client.with_name("second");
    assert_eq!(second.list_issues(ListIssues::new()).await.unwrap().total, 0);
}

#[tokio::test]
async fn any_stream_backs_a_client_and_is_opened_again_when_it_ends() {
    let (sender, servers) = std::sync::mpsc::channel();
    let nowhere = mcp_bindgen_runtime::Client::in_project("unlisted", "/no/such/.mcp.json");
    let client = Client::from(nowhere).with_stream(move || {
        let (ours, theirs) = tokio::io::duplex(64);
        let serving = async { Tracker::default().serve(theirs).await.unwrap().waiting().await };
        sender.send(tokio::spawn(serving)).unwrap();
        async { Ok(ours) }
    });
    client.create_issue(CreateIssue::new("a")).await.unwrap();
    assert_eq!(client.list_issues(ListIssues::new()).await.unwrap().total, 1);
    client.close().await;
    let first = servers.try_recv().unwrap();
    until("the server sees the stream close", || first.is_finished()).await;

    let refused = client.with_stream(|| async { Err::<tokio::io::DuplexStream, _>("no".into()) });
    let error = failure(refused.export(Export::new()).await, ErrorKind::Connect, Outcome::NotSent);
    assert_has(error, &["can't open its stream: no"]);
    let ending = client.with_stream(|| async { Ok(tokio::io::duplex(64).0) });
    failure(ending.export(Export::new()).await, ErrorKind::Connect, Outcome::NotSent);
}

#[tokio::test]
async fn an_instance_has_its_own_name_process_and_config() {
    let mock = Mock::default();
    let entry =
        |name: &str, trust: &str| mock.entry(json!({ "env": { "FROM": name }, "trust": trust }));
    let project = Scratch::with_servers(json!({
        "git": entry("git", "trusted"),
        "work": entry("work", "trusted"),
        "wary": entry("wary", "untrusted"),
    }));
    let named = |name| mcp_bindgen_runtime::Client::in_project(name, project.path(".mcp.json"));
    let git = named("git");
    let folder = String::from("${HOME}");
    let docs = git.with_name("docs").edit_config(|config| config.args(["--repository", &folder]));
    let instances = [
        (git.clone(), "git", json!([])),
        (git.with_name("work"), "work", json!([])),
        (docs.clone(), "git", json!(["--repository", "${HOME}"])),
    ];
    for (client, from, args) in &instances {
        let seen = perform(client, json!(["environment"])).await.unwrap().value();
        assert_eq!((&seen["env"]["FROM"], &seen["args"]), (&json!(from), args));
    }
    assert_eq!(mock.pids().len(), 3);
    assert_eq!(perform(&docs, json!([{ "exit": 1 }])).await.unwrap_err().server(), "docs");

    let wary = named("wary");
    for client in [wary.with_name("new"), wary.edit_config(|config| config).with_name("git")] {
        failure(perform(&client, json!([])).await, ErrorKind::Denied, Outcome::NotSent);
    }
    let missing = named("missing").edit_config(|config| config);
    failure(perform(&missing, json!([])).await, ErrorKind::Config, Outcome::NotSent);
}
