use mcp_bindgen_runtime::testing::{Fake, record, replay};
use mcp_bindgen_runtime::{ErrorKind, Outcome, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::Mock;
use mcp_servers::tracker::close_issue::Reason;
use mcp_servers::tracker::{Client, CloseIssue, Export, ListIssues, ListIssuesOutput};

use super::failure;

#[tokio::test]
async fn a_fake_answers_with_types_and_records_its_calls() {
    let fake = Fake::<Client>::new()
        .on(|query: &ListIssues| {
            Ok(ListIssuesOutput { issues: Vec::new(), total: query.limit.flatten().unwrap_or(0) })
        })
        .on_text(|close: &CloseIssue| Err(format!("no issue {}", close.id)));
    let client = fake.client();
    assert_eq!(client.list_issues(ListIssues::new().limit(3)).await.unwrap().total, 3);
    let refused = client.close_issue(CloseIssue::new(9, Reason::Fixed)).await;
    assert_eq!(failure(refused, ErrorKind::Tool, Outcome::Ran).message(), "no issue 9");
    assert_has(client.export(Export::new()).await.unwrap_err(), &["tracker.export", "no handler"]);

    assert_eq!(fake.calls::<CloseIssue>(), [CloseIssue::new(9, Reason::Fixed)]);
    assert_eq!(fake.log()[0], ("list_issues".to_owned(), json!({ "limit": 3 })));
}

#[tokio::test]
async fn a_recording_replays_by_tool_and_arguments_without_secrets() {
    let texts = json!([
        [{ "text": "first" }],
        [{ "text": "then hunter2" }],
        [{ "error": { "code": 4, "message": "no" } }],
    ]);
    let mock = Mock::new(json!({ "tools/call": texts }));
    let path = mock.folder().join("calls.jsonl");
    let real =
        record(&Client::from(mock.client_with(json!({ "env": { "KEY": "hunter2" } }))), &path);
    real.export(Export::new()).await.unwrap();
    assert_eq!(real.export(Export::new()).await.unwrap().text(), "then hunter2");
    real.call_json("login", json!({ "as": "me:hunter2" })).await.unwrap_err();
    assert!(!std::fs::read_to_string(&path).unwrap().contains("hunter2"));

    let client: Client = replay(&path).unwrap();
    assert_eq!(
        client.call_json("login", json!({ "as": "me:other" })).await.unwrap_err().code(),
        Some("4")
    );
    for text in ["first", "then [redacted KEY]", "then [redacted KEY]"] {
        assert_eq!(client.export(Export::new()).await.unwrap().text(), text);
    }
    assert_has(
        client.call_json("login", json!({ "as": "you:x" })).await.unwrap_err(),
        &["no call with these arguments"],
    );
    assert_eq!(mock.got("tools/call").len(), 3);
}

#[tokio::test]
async fn a_recording_of_format_1_opens_and_a_newer_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.jsonl");
    let call = r#"{"method":"tools/call","params":{"name":"export","arguments":{}},"result":{"structuredContent":1}}"#;
    std::fs::write(&path, format!("\u{feff}{{\"version\":1}}\r\n{call}\r\n")).unwrap();
    assert_eq!(replay::<Client>(&path).unwrap().export(Export::new()).await.unwrap().value(), 1);
    std::fs::write(&path, "{\"version\":2}\n").unwrap();
    assert_has(replay::<Client>(&path).unwrap_err(), &["newer mcp-bindgen"]);
}
