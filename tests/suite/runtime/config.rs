//! Config as people write it. These go through the command, to have an environment of their own.

use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, doing};
use mcp_bindgen_tests::process::binary;
use mcp_bindgen_tests::scratch::{Output, Scratch, run};

/// What the server `name` was started with.
fn launch(project: &Scratch, name: &str, variables: &[(&str, &str)]) -> Output {
    let mut command =
        project.command(&["call", name, "t", &doing(json!(["environment"])).to_string()]);
    run(command.envs(variables.iter().copied()), "")
}

#[test]
fn every_spelling_of_a_file_gives_the_same_server() {
    let mock = Mock::default();
    let entry = mock.entry(json!({
        "env": { "PORT": 8080, "ON": true },
        "type": "stdio",
        "autoApprove": [],
        "cwd": null,
    }));
    let files = [
        format!(r#"{{"mcpServers": {{"s": {entry}}}}}"#),
        format!(
            "\u{feff}// mine\r\n{{\r\n  /* all */ \"mcpServers\": {{\"s\": {entry},}},\r\n}}\r\n"
        ),
        format!(r#"{{"inputs": [], "servers": {{"s": {entry}}}}}"#),
        format!(r#"{{"$schema": "x", "s": {entry}, "bad": {{"command": 3}}}}"#),
    ];
    for file in files {
        let project = Scratch::default();
        project.write(".mcp.json", &file);
        let env = &launch(&project, "s", &[]).exits(0).json()["env"];
        assert_eq!((&env["PORT"], &env["ON"]), (&json!("8080"), &json!("true")), "{file}");
    }
}

#[test]
fn variables_and_paths_count_from_the_project() {
    let (mock, project) = (Mock::default(), Scratch::default());
    let args = json!([
        mock.folder(),
        "${A}",
        "${env:A}",
        "${NONE:-${A}!}",
        "${workspaceFolder}",
        "${userHome}",
        "$${A} ${1} $A"
    ]);
    project.servers(json!({
        "s": {
            "command": "./bin/server",
            "args": args,
            "cwd": "work",
            "envFile": ".env",
            "env": { "B": "entry" },
        },
    }));
    project.write(".env", "\u{feff}B=file\r\n# note\r\nC=\"two $words\"\r\n");
    project.write("work/deep/.keep", "");
    project.write("bin/.keep", "");
    std::os::unix::fs::symlink(binary("mock-server"), project.path("bin/server")).unwrap();

    let mut command =
        project.command(&["call", "s", "t", &doing(json!(["environment"])).to_string()]);
    let seen =
        run(command.current_dir(project.path("work/deep")).env("A", "a"), "").exits(0).json();
    assert_eq!(
        seen["args"],
        json!(["a", "a", "a!", project.root(), project.path("../home"), "${A} ${1} $A"])
    );
    assert_eq!(
        [&seen["cwd"], &seen["env"]["B"], &seen["env"]["C"]],
        [&json!(project.path("work")), &json!("entry"), &json!("two $words")]
    );
    assert_has(launch(&project, "s", &[]).exits(2).stderr, &["the variable A is not set"]);
}

#[test]
fn a_server_gets_only_the_variables_that_it_needs() {
    let mock = Mock::default();
    let [usual, all, hermetic] =
        [json!({}), json!({ "inheritEnv": true }), json!({ "hermetic": true })]
            .map(|more| mock.entry(more));
    let project =
        Scratch::with_servers(json!({ "usual": usual, "all": all, "hermetic": hermetic }));
    let variables = [
        ("AWS_SECRET", "x"),
        ("npm_config__authToken", "x"),
        ("npm_config_registry", "x"),
        ("https_proxy", "x"),
    ];
    for (server, expected) in
        [("usual", [false, false, true, true]), ("all", [true; 4]), ("hermetic", [false; 4])]
    {
        let env: Value = launch(&project, server, &variables).exits(0).json()["env"].take();
        assert_eq!(variables.map(|(name, _)| env[name] == "x"), expected, "{server}");
        assert!(env["PATH"].is_string());
    }
}

#[test]
fn later_files_win_by_whole_entries() {
    let (mock, project) = (Mock::default(), Scratch::default());
    let file = |from: &str, names: &[&str]| {
        let servers: Value =
            names.iter().map(|name| (*name, mock.entry(json!({ "env": { from: "1" } })))).collect();
        json!({ "mcpServers": servers }).to_string()
    };
    project.write("../home/.config/mcp-bindgen/mcp.json", file("FROM_USER", &["a", "b", "c"]));
    project.write(".mcp.json", file("FROM_PROJECT", &["b", "c"]));
    project.write("named.json", file("FROM_NAMED", &["c"]));
    for (server, winner) in [("a", "FROM_USER"), ("b", "FROM_PROJECT"), ("c", "FROM_NAMED")] {
        let seen =
            launch(&project, server, &[("MCP_BINDGEN_CONFIG", "named.json")]).exits(0).json();
        let marks: Vec<&String> = seen["env"]
            .as_object()
            .unwrap()
            .keys()
            .filter(|name| name.starts_with("FROM_"))
            .collect();
        assert_eq!(marks, [winner]);
    }
}

#[test]
fn errors_give_the_file_the_line_and_the_cause_and_quote_no_value() {
    let cases: [(&[u8], &[&str]); 9] = [
        (
            b"{\n\"mcpServers\": {\n\"s\": {\"command\": \"a\" \"args\": []}}}",
            &[".mcp.json:3:", "comma"],
        ),
        (
            b"{\"s\": {\n\"command\": \"a\",\n\"args\": \"hunter2\"}}",
            &[".mcp.json:3:", "\"args\": expected a sequence"],
        ),
        (b"{\n\"s\": {\"args\": []}}", &[".mcp.json:2:", "needs a \"command\" or a \"url\""]),
        (
            b"{\"s\": {\"command\": \"a\", \"trust\": \"untrustd\"}}",
            &["expected \"trusted\" or \"untrusted\""],
        ),
        (b"{\"s\": {\"type\": \"sse\", \"url\": \"http://127.0.0.1\"}}", &["legacy HTTP+SSE"]),
        (
            b"{\"s\": {\"command\": \"a\", \"args\": [\"${input:key}\"]}}",
            &["only an editor can fill in"],
        ),
        (b"{\"s\": {\"command\": \"a\", \"enabled\": false}}", &["disabled"]),
        (b"{\"other\": {\"command\": \"a\"}}", &["no server named \"s\"", ".mcp.json"]),
        (b"\xff\xfe{\0}\0", &["save it as UTF-8"]),
    ];
    for (file, parts) in cases {
        let project = Scratch::default();
        project.write(".mcp.json", file);
        let stderr = launch(&project, "s", &[]).exits(2).stderr;
        assert_has(&stderr, parts);
        assert!(!stderr.contains("hunter2") && stderr.lines().count() == 1, "{stderr}");
    }
}
