use fastrand::Rng;
use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::mock::{Mock, doing};
use mcp_bindgen_tests::scratch::{Output, Scratch, run};
use mcp_bindgen_tests::{assert_has, without_nulls};

const FILE: &str = "mcp-lock/learned/s.json";
const TOKEN: &str = "sesameOpenUpPlease";

/// A server whose tools are `t0`, `t1` and so on.
fn setup(tools: usize) -> (Mock, Scratch) {
    let tool =
        |n| json!({ "name": format!("t{n}"), "inputSchema": { "additionalProperties": {} } });
    let mock = Mock::listing((0..tools).map(tool).collect());
    let entry = mock.entry(json!({ "env": { "API_TOKEN": TOKEN } }));
    (mock, Scratch::with_servers(json!({ "s": entry })))
}

fn answering(reply: &Value) -> Value {
    doing(json!([{ "text": reply.to_string() }]))
}

fn call(project: &Scratch, tool: usize, arguments: &Value) -> Output {
    let mut command = project.command(&["call", "s", &format!("t{tool}"), "--learn", "-"]);
    run(&mut command, &arguments.to_string())
}

fn file(project: &Scratch) -> Value {
    serde_json::from_str(&project.read(FILE)).unwrap()
}

fn learn(project: &Scratch, reply: Value) -> Value {
    call(project, 0, &answering(&reply)).ok();
    file(project)["tools"]["t0"].take()
}

fn bindings(project: &Scratch) -> String {
    project.cli(&["generate"]).ok();
    project.read("mcp-servers/src/s/t0.rs")
}

fn random_value(random: &mut Rng, depth: usize) -> Value {
    const KEYS: [&str; 8] = ["a", "b", "id", "extra", "rows", "result", "a/b", "2031-04-05"];
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => json!(null),
        1 => json!(random.bool()),
        2 => json!(random.u64(..)),
        3 => json!(0.5),
        4 => json!("text"),
        5 | 6 => (0..random.usize(..3)).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..random.usize(..4))
            .map(|_| (KEYS[random.usize(..KEYS.len())], random_value(random, depth - 1)))
            .collect(),
    }
}

/// One test, since compiling the bindings is the slow part.
#[test]
fn later_replies_decode_whole_or_the_error_names_the_remedy() {
    let pairs = json!([
        [{ "price": 10 }, { "price": 10.5 }],
        [{ "id": 1, "name": "a" }, { "id": 18_446_744_073_709_551_615_u64, "name": null }],
        [{ "closed": null, "items": [], "meta": {} }, { "closed": 1, "items": [1], "meta": { "a": 1 } }],
        [{ "user": { "name": "a" }, "points": [1] }, { "user": null, "points": [null, 0.5] }],
        [{ "issues": [{ "id": 1 }] }, { "issues": [{ "title": "a" }], "next": "b" }],
        [{ "ok": true }, { "error": { "code": 1 } }],
        [{ "result": [1] }, { "error": "no" }],
        [[{ "id": 1, "name": "a" }], [{ "id": "u-1", "total": 3 }]],
        [{ "rows": [{ "id": 1 }] }, { "rows": [{ "id": "u-1", "doc": {} }] }],
        [{ "columns": ["n"], "data": [{ "n": 1 }] }, { "data": [{ "n": "one" }] }],
        [{ "cells": [[1, 2]] }, { "cells": [["a", null]] }],
        [{ "@odata.context": "u", "id": "1" }, { "@odata.count": 3, "id": "1", "value": [1] }],
        [{ "commits": { "ada": 3, "bob": 5 } }, { "commits": { "carol": "many" } }],
        [{ "2031-04-05": 1 }, { "2031-04-06": { "a": 1 } }],
    ]);
    // What each tool is taught, and what it then answers.
    let mut cases: Vec<(Vec<Value>, Vec<Value>)> = (pairs.as_array().unwrap().iter())
        .map(|pair| (vec![pair[0].clone()], vec![pair[0].clone(), pair[1].clone()]))
        .collect();
    let mut random = Rng::with_seed(12);
    for _ in 0..16 {
        let replies: Vec<_> =
            (0..4).map(|_| json!({ "a": random_value(&mut random, 3) })).collect();
        cases.push((replies.clone(), replies));
    }

    let (_mock, project) = setup(cases.len());
    project.options("");
    let mut source = String::from("let s = s::Client::new();\n");
    let snippet = |tool: usize, reply: &Value| {
        let script = answering(reply)["do"].to_string();
        format!("s.t{tool}(s::T{tool}::new().extra(\"do\", {script:?}.parse::<Value>()?)).await")
    };
    for (tool, (taught, later)) in cases.iter().enumerate() {
        for reply in taught {
            call(&project, tool, &answering(reply)).ok();
        }
        for reply in later {
            source += &format!("println!(\"{{}}\", json!(*{}?));\n", snippet(tool, reply));
        }
    }
    assert_eq!(project.cli(&["generate"]).exits(0).stderr.matches("warning").count(), 0);

    let misfit = snippet(0, &json!({ "price": "free" }));
    let ran = run(&mut project.command(&["run", "-"]), &(source + &misfit)).exits(1);
    let read = ran.stdout.lines().map(|line| without_nulls(&line.parse().unwrap()));
    let sent = cases.iter().flat_map(|(_, later)| later).map(without_nulls);
    assert_eq!(Vec::from_iter(read), Vec::from_iter(sent), "{}", ran.stderr);
    assert_has(ran.stderr, &["s.t0", "`price`", "was learned", "--learn", "mcp-bindgen forget"]);

    project.cli(&["forget", "s", "t0"]).ok();
    let source = format!("let s = s::Client::new();\n{misfit}");
    assert_eq!(run(&mut project.command(&["run", "-"]), &source).ok(), "{\"price\":\"free\"}\n");
    assert!(file(&project)["tools"]["t1"].is_object());
    assert_has(project.cli(&["forget", "s", "t0"]).exits(2).stderr, &["nothing was learned"]);
}

#[test]
fn learning_gives_useful_types_and_keeps_no_values() {
    let (mock, project) = setup(1);
    let first =
        json!({ "id": 1, "note": null, "items": [], "meta": {}, "byDay": { "2031-04-05": 1 } });
    learn(&project, first);
    let second = json!({
        "note": "private",
        "items": [{ "open": true }],
        "meta": { "page": 1, TOKEN: 2, "size": 3 },
        "byDay": { "ada@example.com": 2 },
    });
    learn(&project, second.clone());
    assert_eq!((mock.got("tools/call").len(), mock.got("tools/list").len()), (2, 0));

    let learned = project.read(FILE);
    for value in ["private", "2031", "ada", TOKEN, "redacted"] {
        assert!(!learned.contains(value), "{learned}");
    }
    let typed = [
        "was learned from real replies",
        "pub id: Option<Number>",
        "pub note: Option<String>",
        "pub items: Option<Vec<T0Item>>",
        "pub open: Option<bool>",
        "pub page: Option<Number>",
        "pub by_day: Option<BTreeMap<String, Value>>",
        "pub extra: BTreeMap<String, Value>",
    ];
    assert_has(bindings(&project), &typed);
    assert_has(call(&project, 0, &answering(&second)).exits(0).stderr, &["nothing new"]);
    let prose = call(&project, 0, &doing(json!([{ "text": "prose" }])));
    assert_has(prose.exits(2).stderr, &["the call ran", "plain text"]);
    assert_eq!(project.read(FILE), learned);
}

#[test]
fn edits_are_kept_and_widened_only_where_a_reply_does_not_fit() {
    let (_mock, project) = setup(1);
    let mut edited = json!({
        "version": 1,
        "$comment": "ours",
        "reviewers": [],
        "tools": { "t0": {
            "description": "Edited.",
            "x-owner": "ada",
            "$defs": { "User": { "properties": { "age": { "type": "integer" } }, "required": ["age"] } },
            "properties": {
                "id": { "anyOf": [{ "type": "string" }, { "type": "integer" }] },
                "state": { "type": "string", "enum": ["open", "closed"] },
                "any": {},
                "bag": { "type": "object" },
                "list": { "type": "array" },
                "user": { "$ref": "#/$defs/User" },
                "loop": { "$ref": "#/properties/loop" },
                "both": { "allOf": [{ "properties": { "a": {} } }, { "properties": { "b": true } }] },
            },
        } },
    });
    project.write(FILE, format!("\u{feff}{edited:#}").replace('\n', "\r\n"));
    let fitting = json!({
        "id": 1, "state": "merged", "any": 1, "bag": { "a": 1 }, "list": [1], "user": { "age": 3 },
        "loop": 1, "both": { "a": 1, "b": 2 },
    });
    let before = project.read(FILE);
    call(&project, 0, &answering(&fitting)).ok();
    assert_eq!(project.read(FILE), before);

    learn(&project, json!({ "id": true, "state": 1, "user": {}, "new": "a" }));
    learn(&project, json!({ "user": { "age": 0.5 } }));
    let schema = &mut edited["tools"]["t0"];
    schema["additionalProperties"] = json!(true);
    schema["$defs"]["User"] =
        json!({ "properties": { "age": { "type": ["number"] } }, "required": [] });
    let fields = &mut schema["properties"];
    fields["new"] = json!({ "type": ["null", "string"] });
    fields["id"]["anyOf"].as_array_mut().unwrap().push(json!({ "type": ["null", "boolean"] }));
    fields["state"] = json!({
        "type": ["string", "number"],
        "anyOf": [{ "enum": ["open", "closed"] }, { "type": ["null", "number"] }],
    });
    assert_eq!(file(&project), edited);
}

#[test]
fn a_schema_of_version_1_keeps_the_types_that_a_reply_fits() {
    let (_mock, project) = setup(1);
    project.write(FILE, include_str!("../../stored/v1/learned.json").replace("stats", "t0"));
    learn(&project, json!({ "by_day": { "monday": 1 }, "count": 2, "more": true }));
    let typed = ["by_day: BTreeMap<String, Number>", "count: i64", "tags: Option<Vec<String>>"];
    assert_has(bindings(&project), &typed);
}

#[test]
fn overlapping_runs_lose_nothing() {
    let (_mock, project) = &setup(3);
    std::thread::scope(|scope| {
        for n in 0..6 {
            let reply = json!({ format!("f{n}"): 1 }).to_string();
            let slowly = doing(json!([{ "sleep": 300 }, { "text": reply }]));
            scope.spawn(move || call(project, n % 3, &slowly).ok());
        }
    });
    let tools = &file(project)["tools"];
    for n in 0..6 {
        assert!(tools[format!("t{}", n % 3)]["properties"][format!("f{n}")].is_object(), "{tools}");
    }
}

#[test]
fn a_deep_or_wide_reply_gives_a_small_file_that_opens() {
    let (_mock, project) = setup(1);
    let name = |n: usize| String::from_iter(n.to_string().bytes().map(|b| char::from(b + 49)));
    let deep = (0..120).fold(json!(1), |inner, _| json!({ "a": inner }));
    let wide: Value = (0..20_000).map(|n| json!({ name(n): n })).collect();
    learn(&project, json!({ "deep": deep, "wide": wide }));
    assert!(project.read(FILE).len() < 100_000);
    assert!(!project.cli(&["generate"]).exits(0).stderr.contains("warning"));
}

#[test]
fn a_result_wrapper_is_learned_as_what_it_holds() {
    let (_mock, project) = setup(1);
    call(&project, 0, &json!({ "result": "{\"n\": 1}" })).ok();
    assert_has(bindings(&project), &["pub n: Option<Number>", "quoted"]);

    project.cli(&["forget", "s", "t0"]).ok();
    call(&project, 0, &json!({ "result": [{ "tags": ["a"] }] })).ok();
    assert_has(bindings(&project), &["Reply<Vec<T0Item>>", "wrapped"]);

    // Text that happens to be JSON doesn't make a tool's earlier prose unreadable.
    project.cli(&["forget", "s", "t0"]).ok();
    call(&project, 0, &json!({ "result": "prose" })).ok();
    call(&project, 0, &json!({ "result": "[1]" })).ok();
    assert_has(bindings(&project), &["Reply<String>"]);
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

#[test]
fn a_field_that_is_learned_later_takes_no_name_from_an_earlier_one() {
    for (first, later) in [("userId", "user_id"), ("user_id", "userId")] {
        let (_mock, project) = setup(1);
        bindings(&project);
        learn(&project, json!({ first: "text" }));
        learn(&project, json!({ first: "text", later: true }));
        assert_has(bindings(&project), &["pub user_id: Option<String>", "_2: Option<bool>"]);
    }
}
