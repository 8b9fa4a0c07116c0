use std::fs::{self, File};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use mcp_bindgen_runtime::{Ledger, Value, json};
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

#[test]
fn a_lock_holds_no_secret_and_no_placeholder_that_would_be_sent() {
    let url = "https://db.example/v1?key=s3cr3t%2Fpw";
    let fields = json!({
        "a": { "type": "string", "default": url, "example": url, "$comment": url, "x-at": { url: 1 } },
        "b": { "enum": [url, "other"] },
        "c": { "type": "string", "const": "s3cr3t/pw", "pattern": "^s3cr3t\\/pw$" },
        "sort": { "enum": ["name", "postgres"], "default": "name" },
        "enum": { "description": url },
    });
    let prose = "Lists Markdown files on github.com by name, from postgres on port 3200.";
    let listing = json!({
        "tools": [
            { "name": "postgres_query", "description": prose, "inputSchema": { "properties": fields } },
            { "name": "as s3cr3t/pw" },
            { "name": "as s3cr3t/pw" },
            { "name": "keyed", "inputSchema": { "properties": { url: {} } } },
        ],
        "resourceTemplates": [{ "name": "row", "uriTemplate": format!("{url}&t={{table}}") }],
    });
    let mock = Mock::listing(listing["tools"].clone());
    let env = json!({
        "DATABASE_URL": "${DUMMY}",
        "POSTGRES_PASSWORD": "postgres",
        "GIT_AUTHOR_NAME": "Mark",
        "SORT_KEY": "name",
        "PORT": 3200,
        "GH_HOST": "github.com",
    });
    for saved in [false, true] {
        let project = Scratch::with_servers(json!({ "s": mock.entry(json!({ "env": env })) }));
        project.write("../s.json", listing.to_string());
        let mut command = project.command(&["generate", "--report", "report.json"]);
        command.args(saved.then_some("--catalog=../s.json"));
        let output =
            run(command.env("DUMMY", "mysql://app:s3cr3t%2Fpw@db/shop?ssl=1"), "").exits(0);

        assert_has(&output.stderr, &["\"keyed\" is left out", "without one \"enum\""]);
        assert_eq!(output.stderr.contains("\"row\" is left out"), saved);
        let written = project.tree(".").into_values().chain([output.stdout, output.stderr]);
        written.for_each(|text| assert!(!text.contains("s3cr3t"), "{text}"));

        let lock: Value = serde_json::from_str(&project.read("mcp-lock/s.json")).unwrap();
        let [tool] = &lock["tools"].as_array().unwrap()[..] else { panic!("{lock}") };
        let locked = &tool["inputSchema"]["properties"];
        assert_eq!((&tool["description"], &locked["sort"]), (&json!(prose), &fields["sort"]));
        assert_eq!([&locked["b"], &locked["c"]], [&json!({ "type": "string" }); 2]);
        assert!(locked["a"]["default"].is_null());
    }
}

#[tokio::test]
async fn a_dropped_enum_is_not_drift() {
    let tool = |field: Value| json!([{ "name": "echo", "inputSchema": { "type": "object", "properties": { "a": field } } }]);
    let mock = Mock::listing(tool(json!({ "type": "string", "enum": ["hunter2"] })));
    let lock = json!({ "tools": tool(json!({ "type": "string" })) }).to_string();
    let client = mock.client_with(json!({ "env": { "TOKEN": "hunter2" } })).checked_against(&lock);
    super::assert_works(&client).await;
}

#[tokio::test]
async fn a_long_line_of_stderr_is_redacted_wherever_it_is_cut() {
    let mock = Mock::default();
    let file = mock.folder().join("stderr");
    let client = mock.client_with(json!({ "env": { "TOKEN": "pässwörd-1" }, "stderrFile": file }));
    let line = r"pässwörd-1 p\u00e4ssw\u00f6rd-1 é ".repeat(20_000);
    perform(&client, json!([{ "stderr": line }, { "exit": 1 }])).await.unwrap_err();
    client.close().await;
    assert_eq!(
        fs::read_to_string(file).unwrap().replace("[redacted TOKEN] ", "").replace("é ", "").trim(),
        ""
    );
}
