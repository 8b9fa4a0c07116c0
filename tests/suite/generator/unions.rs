//! Which branch a value decodes to.

use mcp_bindgen_macros::mcp_server;
use mcp_bindgen_runtime::__private::de::Strict;
use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;

use self::unions::events::{Doc, EventsOutput, Tree};
use super::{bind, files, fixture};

mcp_server!(unions, catalog = "hazards/unions.json", deserialize_inputs);

/// The output that has only `field`. Text and a `Value` must give the same.
#[track_caller]
fn decode(field: &str, value: &Value) -> EventsOutput {
    let output = json!({ field: value });
    let decoded: EventsOutput = serde_json::from_str(&output.to_string()).unwrap();
    assert_eq!(serde_json::from_value::<EventsOutput>(output).unwrap(), decoded);
    decoded
}

#[test]
fn a_value_takes_the_branch_whose_constants_it_has_or_none() {
    let cases = [
        ("two", json!({ "kind": "pr", "action": "closed" }), "Closed"),
        ("two", json!({ "kind": "pr", "action": "opened" }), "Opened"),
        ("two", json!({ "kind": "issue", "action": "closed" }), "Unrecognized"),
        ("tagged", json!({ "kind": "job", "v": 1.0 }), "Job"),
        ("tagged", json!({ "kind": "job", "v": 2 }), "Unrecognized"),
        ("tagged", json!({ "kind": "job", "at": [1, 2] }), "Unrecognized"),
        ("tagged", json!({ "v": 1 }), "Unrecognized"),
        ("step", json!(["down", 2]), "Down"),
        ("step", json!(["left", 2]), "Unrecognized"),
        ("level", json!(0.5), "Number"),
        ("but", json!({ "k": "a", "n": 1 }), "Other"),
        ("but", json!({ "k": "b" }), "B"),
        ("but", json!({ "k": "c" }), "Unrecognized"),
        ("but", json!({ "k": "a", "n": 0 }), "Unrecognized"),
        ("named", json!({ "k": "z" }), "Free"),
        ("named", json!({ "k": "a" }), "Listed"),
        ("named", json!({ "k": "b" }), "B"),
        ("level", json!(2), "Unrecognized"),
        ("shut", json!({ "a": 1, "b": 2 }), "Closed"),
        ("shut", json!({ "a": 1, "b": 2, "c": 3 }), "Lax"),
    ];
    for (field, value, variant) in cases {
        assert_has(format!("{:?}", decode(field, &value)), &[&format!("{field}: Some({variant}(")]);
    }
}

#[test]
fn what_is_new_inside_a_tagged_branch_is_unrecognized_only_there() {
    let job = decode("tagged", &json!({ "kind": "job", "state": "paused" })).tagged;
    assert_has(format!("{job:?}"), &["Some(Job(", "Unrecognized(\"paused\")"]);
    let doc = decode("doc", &json!({ "type": "list", "items": [{ "type": "video" }] })).doc;
    let Some(Doc::List(list)) = doc else { panic!("{doc:?}") };
    assert_eq!(list.items, [Doc::Unrecognized(json!({ "type": "video" }))]);
}

#[test]
fn inputs_are_read_by_their_constants_too() {
    let read = |sign: i64| {
        serde_json::from_value::<unions::File>(json!({ "entry": { "meta": { "sign": sign } } }))
    };
    assert_has(format!("{:?}", read(-1).unwrap().entry), &["Debit("]);
    assert_has(read(0).unwrap_err(), &["no branch of FileEntry fits"]);
}

#[test]
fn a_value_keeps_the_spelling_of_its_numbers() {
    for (field, value) in [
        ("tagged", json!({ "kind": "job", "data": [5.0] })),
        ("tagged", json!({ "kind": "new", "data": 5.0 })),
        ("pair", json!([1, 5.0])),
    ] {
        assert_eq!(json!(decode(field, &value))[field], value);
    }
}

#[test]
fn an_array_is_no_struct() {
    let read = |json| serde_json::from_str::<Strict<EventsOutput>>(json).map(|it| it.0);
    assert_eq!(read(r#"{"at": {"x": 1, "y": 2}}"#).unwrap().at.unwrap().x, 1);
    assert_has(read(r#"{"at": [1, 2]}"#).unwrap_err(), &["invalid type: sequence"]);
}

/// Trying each branch at each level would take 2^60 steps.
#[test]
fn a_deep_union_with_no_tag_decodes() {
    let level = |children: Vec<Value>| json!({ "children": children, "label": "x" });
    let tree = (0..60).fold(level(Vec::new()), |inner, _| level(vec![inner]));
    let decoded = decode("tree", &tree).tree.unwrap();
    assert!(!matches!(decoded, Tree::Unrecognized(_)));
    assert_eq!(json!(decoded), tree);
}

#[test]
fn a_tagged_branch_is_described_by_its_constants_alone() {
    let file = &files(&bind(&fixture("unions")))["events"];
    assert_has(file, &["List(DocList) = { \"type\": \"list\" },"]);
    assert!(!file.contains("pattern!(DocList"));
}
