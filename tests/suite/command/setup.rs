use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::process::workspace;
use mcp_bindgen_tests::scratch::Scratch;

fn servers(project: &Scratch) -> Value {
    serde_json::from_str::<Value>(&project.read(".mcp.json")).unwrap()["mcpServers"].take()
}

#[test]
fn add_keeps_comments_order_and_line_endings() {
    let project = Scratch::default();
    project.write(".mcp.json", "{\r\n  // ours\r\n  \"servers\": {\r\n    \"z\": { \"command\": \"z\" } // keep\r\n  }\r\n}\r\n");
    project.cli(&["add", "git", "--", "uvx", "--from", "a b"]).ok();
    let expected = "{\n  // ours\n  \"servers\": {\n    \"z\": { \"command\": \"z\" }, // keep\n    \"git\": {\n      \
                    \"command\": \"uvx\",\n      \"args\": [\"--from\", \"a b\"]\n    }\n  }\n}\n";
    assert_eq!(project.read(".mcp.json"), expected.replace('\n', "\r\n"));
    assert_has(project.cli(&["add", "git", "--", "other"]).exits(2).stderr, &["already"]);

    project.write(".mcp.json", "{ broken");
    project.cli(&["add", "a", "--", "b"]).exits(2);
    assert_eq!(project.read(".mcp.json"), "{ broken");
}

#[test]
fn add_creates_the_file_and_writes_no_secret() {
    let project = Scratch::default();
    let added = project
        .cli(&[
            "add",
            "docs",
            "--url",
            "https://example.com/mcp",
            "--header",
            "Authorization: Bearer hunter2",
        ])
        .ok();
    assert_has(added, &["DOCS_AUTHORIZATION"]);
    project.cli(&["add", "db", "--env", "REGION=eu-9Z", "--", "db"]).ok();
    let docs = json!({
        "type": "http",
        "url": "https://example.com/mcp",
        "headers": { "Authorization": "Bearer ${DOCS_AUTHORIZATION}" },
    });
    assert_eq!(
        servers(&project),
        json!({ "docs": docs, "db": { "command": "db", "env": { "REGION": "eu-9Z" } } })
    );
}

#[test]
fn import_reads_all_nine_clients_and_writes_no_secret() {
    let fixtures = workspace().join("tests/import");
    let places = [
        ("claude-code.json", "../home/.claude.json"),
        (
            "claude-desktop.json",
            if cfg!(target_os = "macos") {
                "../home/Library/Application Support/Claude/claude_desktop_config.json"
            } else {
                "../home/.config/Claude/claude_desktop_config.json"
            },
        ),
        ("cursor.json", ".cursor/mcp.json"),
        ("vscode.jsonc", ".vscode/mcp.json"),
        ("codex.toml", "../home/.codex/config.toml"),
        ("gemini.json", "../home/.gemini/settings.json"),
        ("windsurf.json", "../home/.codeium/windsurf/mcp_config.json"),
        ("zed.jsonc", "../home/.config/zed/settings.json"),
        ("opencode.json", "opencode.json"),
    ];
    let project = Scratch::default();
    for (fixture, place) in places {
        let text = std::fs::read_to_string(fixtures.join(fixture)).unwrap();
        project.write(place, text.replace("PROJECT", &project.root().to_string_lossy()));
    }
    project.cli(&["import", "--dry-run"]).ok();
    assert!(!project.path(".mcp.json").exists());
    assert_has(
        project.cli(&["import", "--from=zed", "notse"]).exits(2).stderr,
        &["did you mean \"notes\"?"],
    );

    let imported = project.cli(&["import"]).exits(0);
    let expected: Value =
        serde_json::from_slice(&std::fs::read(fixtures.join("expected.json")).unwrap()).unwrap();
    assert_eq!(servers(&project), expected);
    assert_has(
        &imported.stdout,
        &[
            "GITHUB_TOKEN: github's variable GITHUB_TOKEN",
            "API_KEY: what was the input \"api-key\"",
        ],
    );
    assert_has(
        &imported.stderr,
        &["skipped old", "legacy HTTP+SSE", "\"headersHelper\" is not carried over"],
    );
    assert!(!(imported.stdout + &imported.stderr + &project.read(".mcp.json")).contains("hunter2"));
    assert_eq!(project.cli(&["import"]).ok(), "found no servers to add\n");
}

#[test]
fn secrets_are_found_in_every_kind_of_connection_string() {
    let args = [
        r#"{"apiKey": "hunter2", "n": 1}"#,
        "root:hunter2@tcp(db:3306)/app",
        "postgresql://app:a?hunter2@db/app",
        "hunter2XUtnFEMI/K7MDENG/bPxRfiCY",
        "--header",
        "X-Sig:hunter2/Zz",
    ];
    let harmless = [
        "@scope/server@1.2.3",
        "ghcr.io/acme/server:1",
        "http://localhost:3000/a@b",
        "src/main",
        "git@host:repo",
    ];
    let env = json!({ "DATABASE_URL": "sqlserver://db:1433;user=sa;password=hunter2" });
    let project = Scratch::default();
    let theirs = json!({
        "a": { "command": "a", "args": args, "env": env },
        "b": { "command": "b", "args": harmless },
    });
    project.write(".cursor/mcp.json", json!({ "mcpServers": theirs }).to_string());
    project.cli(&["import"]).ok();
    assert!(!project.read(".mcp.json").contains("hunter2"), "{}", project.read(".mcp.json"));
    assert_eq!(servers(&project)["b"], theirs["b"]);

    for (name, variable) in [("one", "${API_KEY}"), ("two", "${API_KEY_2}")] {
        project.cli(&["add", name, "--env", &format!("API_KEY={name}"), "--", "x"]).ok();
        assert_eq!(servers(&project)[name]["env"]["API_KEY"], variable);
    }
}
