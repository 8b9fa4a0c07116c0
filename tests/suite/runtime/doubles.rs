use mcp_bindgen_runtime::agent::Toolbox;
use mcp_bindgen_runtime::testing::{Fake, record, replay};
use mcp_bindgen_runtime::{ErrorKind, Outcome, Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, doing};
use mcp_servers::tracker::close_issue::Reason;
use mcp_servers::tracker::{Client, CloseIssue, CreateIssue, Export, ListIssues, ListIssuesOutput};
use serde_json::value::RawValue;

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
    let real = record(
        &Client::from(mock.client_with(json!({ "env": { "API_TOKEN": "hunter2" } }))),
        &path,
    );
    real.export(Export::new()).await.unwrap();
    assert_eq!(real.export(Export::new()).await.unwrap().text(), "then hunter2");
    real.call_json("login", json!({ "as": "me:hunter2" })).await.unwrap_err();
    assert!(!std::fs::read_to_string(&path).unwrap().contains("hunter2"));

    let client: Client = replay(&path).unwrap();
    assert_eq!(
        client.call_json("login", json!({ "as": "me:hunter2" })).await.unwrap_err().code(),
        Some("4")
    );
    for text in ["first", "then [redacted API_TOKEN]", "then [redacted API_TOKEN]"] {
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
    std::fs::write(&path, "{\"version\":3}\n").unwrap();
    assert_has(replay::<Client>(&path).unwrap_err(), &["newer mcp-bindgen"]);
}

const TOKEN: &str = "correct-horse-battery";

fn recording(mock: &Mock) -> (Client, std::path::PathBuf) {
    let env = json!({ "API_TOKEN": TOKEN });
    let path = mock.folder().join("calls.jsonl");
    (record(&Client::from(mock.client_with(json!({ "env": env }))), &path), path)
}

fn raw(json: &str) -> Box<RawValue> {
    RawValue::from_string(json.to_owned()).unwrap()
}

async fn is_answered(client: &Client, arguments: &str) -> bool {
    match client.call_json("t", raw(arguments)).await {
        Ok(_) => true,
        Err(error) => {
            assert_has(error, &["no call with these arguments"]);
            false
        }
    }
}

#[tokio::test]
async fn a_recording_answers_only_for_the_arguments_that_it_saw() {
    let mock = Mock::default();
    let (real, path) = recording(&mock);
    let recorded = [
        r#"{"a": "$T reads $T!", "b": ["$T$T"]}"#,
        r#"{"$T": 1, "z": 2}"#,
        r#"{"note": "[redacted by hand]"}"#,
        r#"{"n": 36893488147419103232, "x": 1.0}"#,
    ];
    for arguments in recorded {
        real.call_json("t", raw(&arguments.replace("$T", TOKEN))).await.unwrap();
    }
    let file = std::fs::read_to_string(&path).unwrap();
    assert!(!file.contains(TOKEN), "{file}");

    let client: Client = replay(&path).unwrap();
    for secret in [TOKEN, "[redacted API_TOKEN]", TOKEN] {
        for arguments in recorded.into_iter().chain([r#"{"x": 1, "n": 36893488147419103232}"#]) {
            assert!(is_answered(&client, &arguments.replace("$T", secret)).await, "{arguments}");
        }
    }
    let others = [
        r#"{"a": "$T wipes $T!", "b": ["$T$T"]}"#,
        r#"{"$T": 2, "z": 2}"#,
        r#"{"note": "anything"}"#,
        r#"{"n": 36893488147419103233, "x": 1.0}"#,
    ];
    for arguments in others {
        assert!(!is_answered(&client, &arguments.replace("$T", TOKEN)).await, "{arguments}");
    }
}

#[tokio::test]
async fn a_secret_has_one_check_however_many_calls_hold_it() {
    let mock = Mock::default();
    let (real, path) = recording(&mock);
    let arguments = |n: usize| json!({ "url": format!("/{n}?token={TOKEN}") });
    for n in 0..50 {
        real.call_json("t", arguments(n)).await.unwrap();
    }
    let file = std::fs::read_to_string(&path).unwrap();
    let entries = file.lines().skip(1).map(|line| line.parse::<Value>().unwrap()["checks"].take());
    assert_eq!(std::collections::HashSet::<Value>::from_iter(entries).len(), 1);

    let client: Client = replay(&path).unwrap();
    for n in (0..50).rev() {
        let reply = client.call_json("t", arguments(n)).await.unwrap();
        assert_eq!(reply.value()["url"], format!("/{n}?token=[redacted API_TOKEN]"));
    }
}

#[tokio::test]
async fn a_recording_keeps_deep_results_long_numbers_and_an_errors_data() {
    let mock = Mock::default();
    let (real, path) = recording(&mock);
    let deep = "[".repeat(140) + &"]".repeat(140);
    let result = format!(r#"{{"content":[],"_meta":{{"n":36893488147419103233,"deep":{deep}}}}}"#);
    let answer = format!("{{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{result}}}\n");
    let exact = doing(json!([{ "raw": answer }]));
    let error = json!({ "code": 4, "message": "no", "data": { "why": format!("bad {TOKEN}") } });
    let refused = doing(json!([{ "error": error }]));
    real.call_json("t", &exact).await.unwrap();
    let said = real.call_json("t", &refused).await.unwrap_err();
    assert!(!std::fs::read_to_string(&path).unwrap().contains(TOKEN));

    let client: Client = replay(&path).unwrap();
    assert_eq!(client.call_json("t", &exact).await.unwrap().raw(), result);
    let again = client.call_json("t", &refused).await.unwrap_err();
    assert_eq!((again.code(), again.message()), (said.code(), said.message()));
}

#[tokio::test]
async fn in_format_1_a_placeholder_stands_for_one_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.jsonl");
    let entry = |arguments: &str| {
        format!(
            r#"{{"method":"tools/call","params":{{"name":"t","arguments":{arguments}}},"result":{{"content":[]}}}}"#
        )
    };
    let deep = |n: u8| format!(r#"{{"a":{}{n}{}}}"#, "[".repeat(140), "]".repeat(140));
    let redacted = entry(r#"{"a":"[redacted K] reads [redacted K]"}"#);
    std::fs::write(&path, format!("{{\"version\":1}}\n{redacted}\n")).unwrap();
    let client: Client = replay(&path).unwrap();
    assert!(is_answered(&client, r#"{"a": "key reads key"}"#).await);
    for other in [r#"{"a": "key wipes key"}"#, r#"{"a": "key reads other"}"#, r#"{"a": " reads "}"#]
    {
        assert!(!is_answered(&client, other).await, "{other}");
    }

    // The release wrote arguments that were too deep to parse as null, which matched them all.
    std::fs::write(&path, format!("{{\"version\":1}}\n{}\n", entry("null"))).unwrap();
    assert!(!is_answered(&replay(&path).unwrap(), &deep(1)).await);
}

#[tokio::test]
async fn a_placeholder_may_stand_for_a_number() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.jsonl");
    let params = json!({ "name": "t", "arguments": { "pin": "[redacted PIN]" } });
    let entry = json!({ "method": "tools/call", "params": params, "result": { "content": [] } });
    std::fs::write(&path, format!("{{\"version\":1}}\n{entry}\n")).unwrap();
    let client: Client = replay(&path).unwrap();
    assert!(is_answered(&client, r#"{"pin": 4815162342}"#).await);
    assert!(!is_answered(&client, r#"{"pin": [1]}"#).await);
}

#[tokio::test]
async fn a_secret_that_is_a_number_keeps_its_type() {
    let mock = Mock::default();
    let path = mock.folder().join("calls.jsonl");
    let client = mock.client_with(json!({ "env": { "DB_PASSWORD": "48151623" } }));
    let real = record(&Client::from(client), &path);
    let (number, text) = (json!(48_151_623), json!("48151623"));
    let in_text = doing(json!([{ "text": r#"{"n": 48151623, "s": "48151623"}"# }]));
    let recorded = [json!({ "a": number, "b": text }), json!({ "a": text, "b": text }), in_text];
    for arguments in &recorded {
        real.call_json("t", arguments).await.unwrap();
    }
    assert!(!std::fs::read_to_string(&path).unwrap().contains("48151623"));

    let client: Client = replay(&path).unwrap();
    let hidden = "[redacted DB_PASSWORD]";
    let replies = [
        json!({ "a": 0, "b": hidden }),
        json!({ "a": hidden, "b": hidden }),
        json!({ "n": 0, "s": hidden }),
    ];
    for (arguments, reply) in recorded.iter().zip(replies).rev() {
        assert_eq!(json!(client.call_json("t", arguments).await.unwrap().value()), reply);
    }
    assert!(!is_answered(&client, r#"{"a": 48151623, "b": 48151623}"#).await);
}

#[tokio::test]
async fn a_list_is_not_read_as_a_struct() {
    let fake = Fake::<Client>::new().on_json("list_issues", |_| Ok(json!([[], 3])));
    failure(fake.client().list_issues(ListIssues::new()).await, ErrorKind::Decode, Outcome::Ran);
}

#[tokio::test(start_paused = true)]
async fn a_fake_fails_as_the_runtime_does() {
    let fake = Fake::<Client>::new()
        .fail::<CreateIssue>(ErrorKind::Disconnected, Outcome::Unknown)
        .fail::<Export>(ErrorKind::Disconnected, Outcome::Unknown)
        .on_async(|_: CloseIssue| std::future::pending());
    let client = fake.client();
    let lost = client.create_issue(CreateIssue::new("a")).await;
    assert_has(failure(lost, ErrorKind::Disconnected, Outcome::Unknown), &["tracker.create_issue"]);
    failure(client.export(Export::new()).await, ErrorKind::Disconnected, Outcome::Unknown);
    assert_eq!((fake.calls::<CreateIssue>().len(), fake.calls::<Export>().len()), (1, 3));

    let close = async || client.close_issue(CloseIssue::new(1, Reason::Fixed)).await;
    failure(close().await, ErrorKind::Timeout, Outcome::Unknown);
    let (closed, ()) = tokio::join!(close(), client.close());
    failure(closed, ErrorKind::Closed, Outcome::Unknown);
}

#[tokio::test]
async fn a_typed_fake_answers_a_toolbox_and_a_reply_serialises() {
    let fake = Fake::<Client>::new()
        .on(|query: &ListIssues| {
            Ok(ListIssuesOutput { issues: Vec::new(), total: query.limit.flatten().unwrap() })
        })
        .on_text(|_: &Export| Ok("[1]".into()));
    let toolbox = Toolbox::new().with_bindings(&fake.client());
    assert_eq!(toolbox.inventory().await.tools.len(), 4);
    let call = async |arguments| toolbox.call("mcp__tracker__list_issues", arguments).await;
    assert_eq!(call(json!({ "limit": 2 })).await.unwrap().value()["total"], 2);
    failure(call(json!({ "limit": "two" })).await, ErrorKind::Tool, Outcome::Ran);
    assert_eq!(fake.calls::<ListIssues>(), [ListIssues::new().limit(2)]);

    let typed = fake.client().list_issues(ListIssues::new().limit(1)).await.unwrap();
    let untyped = fake.client().export(Export::new()).await.unwrap();
    assert_eq!(json!([typed, untyped]), json!([{ "issues": [], "total": 1 }, [1]]));
}
