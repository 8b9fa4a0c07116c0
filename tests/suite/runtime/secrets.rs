use std::fs::{self, File};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use mcp_bindgen_runtime::{Ledger, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::http::Http;
use mcp_bindgen_tests::mock::Mock;
use mcp_bindgen_tests::scratch::{Scratch, run};
use tracing::subscriber::{DefaultGuard, set_default};

use super::perform;

const SECRET: &str = "hunter2-\"quoted\"";

/// Sends this thread's log, at every level and from every crate, to a file.
fn log_to(path: &std::path::Path) -> DefaultGuard {
    let writer = File::create(path).unwrap();
    set_default(
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::TRACE)
            .with_writer(writer)
            .finish(),
    )
}

#[tokio::test]
async fn a_variable_that_the_server_echoes_appears_nowhere() {
    let mock = Mock::default();
    let [stderr, ledger, log] = ["stderr", "ledger", "log"].map(|name| mock.folder().join(name));
    let _logging = log_to(&log);
    let config = mock.config(json!({ "env": { "SECRET": SECRET }, "stderrFile": stderr }));
    let client = mock
        .client()
        .with_config(config.clone())
        .with_ledger(Ledger::json_lines(&ledger).unwrap().with_arguments());

    let tool_error =
        json!([{ "result": { "isError": true, "content": [{ "type": "text", "text": SECRET }] } }]);
    let rpc_error = json!([{ "error": { "code": 1, "message": "no", "data": { "key": SECRET } } }]);
    let in_two_writes = json!([
        { "stderr": "key=hunt" },
        { "sleep": 50 },
        { "stderr": "er2-\"quoted\"\n$SECRET" },
        { "exit": 1 },
    ]);
    client.read_only().call_json("t", json!({ "key": SECRET })).await.unwrap_err();
    let mut shown = format!("{client:?} {config:?}");
    for script in [tool_error, rpc_error, in_two_writes] {
        let error = perform(&client, script).await.unwrap_err();
        assert_has(&error, &["[redacted SECRET]"]);
        shown += &format!("{error} {error:?} {:?}", error.reply());
    }
    client.close().await;
    assert_has(fs::read_to_string(&log).unwrap(), &["mcp_call", "server=\"mock\"", "tool=\"t\""]);
    shown.extend([stderr, ledger, log].map(|path| fs::read_to_string(path).unwrap()));
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[tokio::test]
async fn headers_and_urls_that_the_server_echoes_appear_nowhere() {
    let server = Http::start(|request| {
        let echo = format!("{} {}", request.uri, request.header("x-token"));
        request.is("tools/call").then(|| (StatusCode::BAD_GATEWAY, echo).into_response())
    })
    .await;
    let folder = tempfile::tempdir().unwrap();
    let _logging = log_to(&folder.path().join("log"));
    let url = format!("{}/hunter2-in-the-path/mcp?key=hunter2-query", server.origin);
    let client =
        server.client(json!({ "url": url, "headers": { "X-Token": "Token hunter2-header" } }));
    let error = client.call_json("t", ()).await.unwrap_err();
    assert_has(&error, &["502", "[redacted url]", "[redacted X-Token]"]);
    let shown = format!("{error:?} {}", fs::read_to_string(folder.path().join("log")).unwrap());
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[test]
fn an_expanded_variable_is_in_no_error_and_no_lock() {
    let schema = json!({ "properties": { "db": { "type": "string", "default": "hunter2" } } });
    let good = Mock::listing(json!([
        {
            "name": "t",
            "description": "Gives information. Uses hunter2.",
            "inputSchema": schema,
        },
    ]));
    let bad = Mock::new(
        json!({ "start": [[{ "stderr": "bad key hunter2 at hunter3" }, { "exit": 1 }]] }),
    );
    let entry = |mock: &Mock| {
        mock.entry(json!({ "args": [mock.folder(), "--key=${API_KEY}"], "env": { "LOG": "info" } }))
    };
    let project = Scratch::with_servers(json!({ "good": entry(&good), "bad": entry(&bad) }));
    let output = run(
        project
            .command(&["generate"])
            .env("API_KEY", "hunter2")
            .env("UV_INDEX", "http://me:hunter3@127.0.0.1"),
        "",
    )
    .exits(2);
    assert_has(&output.stderr, &["bad key [redacted API_KEY] at [redacted UV_INDEX]"]);
    assert_has(
        project.read("mcp-lock/good.json"),
        &["Gives information. Uses [redacted API_KEY]."],
    );
    assert!(project.tree(".").values().all(|text| !text.contains("hunter2")));
}
