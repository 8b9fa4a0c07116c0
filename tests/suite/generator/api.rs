//! Which changes to a schema may stop a caller from compiling.

use mcp_bindgen::internal::api_changes;
use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;

use super::bind;

fn changes(side: &str, old: &Value, new: &Value) -> String {
    let [old, new] = [old, new].map(|schema| bind(&json!([{ "name": "t", side: schema }])));
    api_changes(&old, &new).into_iter().map(|change| change.what + "\n").collect()
}

#[test]
fn a_new_member_is_a_change_only_where_a_caller_may_list_them_all() {
    let of = |name: &str| json!({ "type": name });
    let field = |schema: Value| json!({ "properties": { "a": schema } });
    let wider = json!({ "properties": { "a": of("string"), "b": of("string") } });
    let table = [
        ("outputSchema", "inputSchema", field(of("string")), wider, "`TOutput::b` is new"),
        (
            "inputSchema",
            "outputSchema",
            field(json!({ "enum": ["x", "y"] })),
            field(json!({ "enum": ["x", "y", "z"] })),
            "`A::Z` is new, and an exhaustive match",
        ),
        (
            "inputSchema",
            "outputSchema",
            field(json!({ "type": ["string", "integer"] })),
            field(json!({ "type": ["string", "integer", "boolean"] })),
            "::Bool` is new, and an exhaustive match",
        ),
    ];
    for (breaks, is_safe, old, new, words) in table {
        assert_has(changes(breaks, &old, &new), &[words]);
        assert_eq!(changes(is_safe, &old, &new), "");
    }
}

#[test]
fn an_input_may_lose_its_default_or_its_maybe() {
    let old = json!({ "properties": { "a": {} } });
    let required = json!({ "properties": { "a": {} }, "required": ["a"] });
    assert_has(
        changes("inputSchema", &old, &required),
        &["`T::new()` is now `new(a)`", "`T` no longer implements `Default`"],
    );
    let hidden = json!({ "properties": { "a": {}, "maybe": {} } });
    assert_has(changes("inputSchema", &old, &hidden), &["no longer has the `maybe`"]);
}
