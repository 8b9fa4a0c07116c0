use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, doing};
use mcp_bindgen_tests::process::assert_all_end;
use mcp_bindgen_tests::scratch::{Output, Scratch, run};

fn setup(entry: Value) -> (Mock, Scratch) {
    let properties = json!({
        "name": { "type": "string" },
        "head": { "type": ["integer", "null"] },
        "tags": { "items": { "type": "string" } },
        "mode": { "enum": ["fast", "slow"] },
        "size": { "type": ["string", "number"] },
        "page": { "properties": { "last": { "type": "boolean" } } },
    });
    let mock = Mock::listing(json!([{ "name": "t", "inputSchema": { "properties": properties } }]));
    let project = Scratch::with_servers(json!({ "s": mock.entry(entry) }));
    (mock, project)
}

fn call(project: &Scratch, arguments: &[&str]) -> Output {
    project.cli(&[&["call", "s", "t"], arguments].concat())
}

fn learn(project: &Scratch, reply: Value) -> Value {
    call(project, &["--learn", &doing(json!([{ "text": reply.to_string() }])).to_string()]).ok();
    serde_json::from_str::<Value>(&project.read("mcp-lock/learned/s.json")).unwrap()["tools"]["t"]
        .take()
}

#[test]
fn the_exit_status_says_what_happened() {
    let (mock, project) = setup(json!({}));
    let perform = |script: Value| call(&project, &["--timeout=2", &doing(script).to_string()]);
    assert_eq!(perform(json!([{ "text": "plain" }])).ok(), "plain\n");
    assert_has(
        perform(json!([{ "result": { "isError": true } }])).exits(1).stderr,
        &["s.t: the tool reported an error"],
    );
    assert_has(perform(json!([{ "sleep": 600_000 }])).exits(2).stderr, &["no answer within 2s"]);
    assert_has(call(&project, &["{broken"]).exits(2).stderr, &["not JSON"]);
    assert_eq!(
        run(&mut project.command(&["call", "s", "t", "-"]), "{\n\"a\": 1}").exits(0).json(),
        json!({ "a": 1 })
    );
    assert_all_end(&mock.pids());
}

#[test]
fn an_untrusted_write_needs_approve() {
    let (mock, project) = setup(json!({ "trust": "untrusted" }));
    assert_has(call(&project, &[]).exits(2).stderr, &["--approve"]);
    assert!(mock.pids().is_empty());
    call(&project, &["--approve"]).ok();
}

#[test]
fn pairs_are_typed_by_the_schema_with_or_without_a_lock() {
    let (mock, project) = setup(json!({}));
    let pairs =
        ["name=007", "head=null", "tags=a=1", "tags=2", "mode=fast", "size=1.5", "page.last=true"];
    let expected = json!({
        "name": "007",
        "head": null,
        "tags": ["a=1", "2"],
        "mode": "fast",
        "size": 1.5,
        "page": { "last": true },
    });
    assert_eq!(call(&project, &pairs).exits(0).json(), expected);
    project.cli(&["generate"]).ok();
    assert_eq!(call(&project, &pairs).exits(0).json(), expected);

    let mistakes = [
        ("nmae=a", "did you mean \"name\"?"),
        ("head=x", "expected an integer"),
        ("mode=fats", "did you mean \"fast\"?"),
        ("tags.first=a", "a list has no keys"),
        ("name", "neither"),
    ];
    for (pair, message) in mistakes {
        assert_has(call(&project, &[pair]).exits(2).stderr, &[message]);
    }
    assert_eq!(mock.got("tools/call").len(), 2);
}

#[test]
fn learning_merges_shapes_and_keeps_no_values() {
    let (mock, project) = setup(json!({}));
    learn(
        &project,
        json!({ "id": 1, "note": "private", "rows": [], "byDay": { "2031-04-05": 1 } }),
    );
    let schema = learn(
        &project,
        json!({
            "id": 1.5,
            "rows": [{ "x": "private" }, { "x": null }],
            "byDay": { "ada@example.com": 2 },
        }),
    );
    let expected = json!({
        "type": ["object"],
        "required": ["byDay", "id", "rows"],
        "properties": {
            "id": { "type": ["number"] },
            "note": { "type": ["string"] },
            "rows": {
                "type": ["array"],
                "items": {
                    "type": ["object"],
                    "required": ["x"],
                    "properties": { "x": { "type": ["null", "string"] } },
                },
            },
            "byDay": { "type": ["object"], "additionalProperties": { "type": ["integer"] } },
        },
    });
    assert_eq!(schema, expected);
    assert_eq!((mock.got("tools/call").len(), mock.got("tools/list").len()), (2, 0));

    let learned = project.read("mcp-lock/learned/s.json");
    project.cli(&["generate"]).ok();
    let typed = [
        "was learned from real replies",
        "pub id: Number",
        "pub note: Option<String>",
        "pub by_day: BTreeMap<String, i64>",
    ];
    assert_has(project.read("mcp-servers/src/s/t.rs"), &typed);
    assert_eq!(project.read("mcp-lock/learned/s.json"), learned);
    assert_has(
        call(&project, &["--learn", &doing(json!([{ "text": "prose" }])).to_string()])
            .exits(2)
            .stderr,
        &["the call ran", "plain text"],
    );
}

#[test]
fn json_inside_a_result_string_is_learned_as_what_it_holds() {
    let (_mock, project) = setup(json!({}));
    call(&project, &["--learn", r#"{"result": "{\"n\": 1}"}"#]).ok();
    project.cli(&["generate"]).ok();
    assert_has(project.read("mcp-servers/src/s/t.rs"), &["pub n: i64", ", quoted);"]);
}

#[test]
fn learning_says_when_a_declared_output_wins() {
    let declared = json!({ "properties": { "n": { "type": "integer" } } });
    let mock = Mock::listing(json!([{ "name": "t", "outputSchema": declared }, { "name": "u" }]));
    let project = Scratch::with_servers(json!({ "s": mock.entry(json!({})) }));
    project.cli(&["generate"]).ok();
    for (tool, said) in [("t", "that wins"), ("u", "types the output")] {
        let learned = project.cli(&["call", "s", tool, "--learn", r#"{"n": 1}"#]);
        assert_has(learned.exits(0).stderr, &[said]);
    }
}
