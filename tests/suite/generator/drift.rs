use mcp_bindgen_runtime::{Catalog, Value, json};
use mcp_bindgen_schema::drift::{self, Severity, Severity::Breaking, Severity::Harmless};

fn changes(old: Value, new: Value) -> Vec<drift::Change> {
    let [old, new] = [old, new].map(|tools| Catalog::from_json(tools).unwrap());
    drift::between(&old, &new)
}

/// `schema` two levels down, behind a reference and a list.
fn buried(side: &str, schema: &Value) -> Value {
    let root = json!({
        "properties": { "a": { "items": { "$ref": "#/$defs/X" } } },
        "$defs": { "X": { "properties": { "b": schema } } },
    });
    json!([{ "name": "t", side: root }])
}

fn worst(changes: &[drift::Change]) -> Option<Severity> {
    changes.iter().map(|change| change.severity).max()
}

#[test]
fn each_kind_of_change_in_both_directions_for_inputs_and_outputs() {
    let of = |name: &str| json!({ "type": name });
    let object = |fields: &[&str], required: &[&str]| {
        json!({
            "properties": fields.iter().map(|name| (*name, of("string"))).collect::<Value>(),
            "required": required,
        })
    };
    let tagged = |tags: &[&str]| {
        let branch = |tag: &&str| {
            json!({
                "properties": { "kind": { "const": tag } },
                "required": ["kind"],
            })
        };
        json!({ "oneOf": tags.iter().map(branch).collect::<Value>() })
    };
    // From the first to the second: an input, an output. Then back again: an input, an output.
    let (b, h) = (Breaking, Harmless);
    let table = [
        (object(&["x"], &[]), object(&["x", "y"], &[]), "\"a[].b.y\" is new", [h, h, b, b]),
        (
            object(&["x"], &[]),
            object(&["x", "y"], &["y"]),
            "\"a[].b.y\" is new and required",
            [b, h, b, b],
        ),
        (object(&["x"], &[]), object(&["x"], &["x"]), "\"a[].b.x\" is now required", [b, h, h, b]),
        (of("string"), of("integer"), "is now an integer, was a string", [b, b, b, b]),
        (of("integer"), of("number"), "is now a number, was an integer", [h, b, b, h]),
        (of("string"), json!({}), "is now any value", [h, b, b, h]),
        (of("string"), json!({ "type": ["string", "null"] }), "can now be null", [h, b, b, h]),
        (
            of("string"),
            json!({ "type": ["string", "boolean"] }),
            "can now be a boolean",
            [h, b, b, h],
        ),
        (json!({ "enum": ["x"] }), json!({ "enum": ["x", "y"] }), "can now be \"y\"", [h, h, b, h]),
        (json!({ "enum": ["x"] }), of("string"), "is now a string", [h, h, b, h]),
        (
            json!({ "enum": [1] }),
            json!({ "enum": [1, 2] }),
            "has enum [1,2], was [1]",
            [h, h, b, h],
        ),
        (tagged(&["x", "y"]), tagged(&["z", "y", "x"]), "can now be an object", [h, h, b, h]),
        (
            json!({ "maxLength": 5 }),
            json!({ "maxLength": 9 }),
            "has maxLength 9, was 5",
            [h, h, b, h],
        ),
        (json!({ "minimum": 1 }), json!({}), "no longer has minimum", [h, h, b, h]),
        (json!({}), json!({ "pattern": "^a" }), "now has pattern", [b, h, h, h]),
        (
            json!({ "prefixItems": [{}] }),
            json!({ "prefixItems": [{}, {}] }),
            "a tuple of 2",
            [b, b, b, b],
        ),
        (
            json!({ "additionalProperties": of("integer") }),
            json!({ "additionalProperties": of("string") }),
            "\"a[].b.*\"",
            [b, b, b, b],
        ),
        (json!({ "format": "uint32" }), json!({ "format": "int64" }), "has format", [h, h, b, h]),
        (
            json!({ "multipleOf": 0.1 }),
            json!({ "multipleOf": 0.01 }),
            "has multipleOf",
            [h, h, b, h],
        ),
        (of("object"), object(&["x"], &[]), "is now an object", [b, h, b, b]),
        (
            json!({}),
            json!({ "dependentRequired": { "x": ["y"] } }),
            "now sometimes requires \"y\"",
            [b, h, h, h],
        ),
        (
            json!({ "type": "string", "maxLength": 9 }),
            json!({ "anyOf": [{ "type": "string", "maxLength": 5 }, of("integer")] }),
            "has maxLength 5",
            [b, b, b, h],
        ),
        (
            json!({ "oneOf": [{ "const": "x", "title": "1" }, { "const": "y" }] }),
            json!({ "enum": ["x", "y"] }),
            "description of \"x\"",
            [h, h, h, h],
        ),
        (json!({ "default": 1 }), json!({ "default": 2 }), "now defaults to 2", [h, h, h, h]),
        (
            json!({ "description": "x" }),
            json!({ "description": "y" }),
            "another description",
            [h, h, h, h],
        ),
    ];
    for (first, second, words, expected) in table {
        let trips = [(&first, &second), (&second, &first)];
        let found = trips.map(|(old, new)| {
            ["inputSchema", "outputSchema"]
                .map(|side| changes(buried(side, old), buried(side, new)))
        });
        let severities: Vec<_> = found.iter().flatten().map(|changes| worst(changes)).collect();
        assert_eq!(severities, expected.map(Some), "{first} to {second}: {found:?}");
        assert!(found[0][0][0].what.contains(words), "{:?}", found[0][0]);
    }
}

#[test]
fn changes_to_whole_tools_in_both_directions() {
    let with = |key: &str, value: Value| json!([{ "name": "t", key: value }]);
    let table = [
        (json!([]), "t: the tool is gone", [Breaking, Harmless]),
        (
            with("annotations", json!({ "readOnlyHint": true })),
            "t: the tool is now read-only",
            [Harmless, Breaking],
        ),
        (
            with("annotations", json!({ "idempotentHint": true })),
            "t: the tool is now idempotent",
            [Harmless, Breaking],
        ),
        (with("outputSchema", json!({})), "t: the output schema is new", [Harmless, Breaking]),
        (with("description", json!("x")), "t: the description changed", [Harmless, Harmless]),
    ];
    for (other, words, expected) in table {
        let plain = json!([{ "name": "t" }]);
        let (there, back) = (changes(plain.clone(), other.clone()), changes(other, plain));
        assert_eq!(
            ([worst(&there), worst(&back)], there[0].to_string()),
            (expected.map(Some), words.to_owned())
        );
    }
}

#[test]
fn another_spelling_or_order_is_no_change() {
    let text = json!({ "type": "string" });
    let one = |name: &str| json!({ "properties": { name: text }, "required": [name] });
    let same = [
        (json!({ "type": ["string", "null"] }), json!({ "anyOf": [{ "type": "null" }, text] })),
        (json!({ "enum": ["x", "y"] }), json!({ "oneOf": [{ "const": "y" }, { "const": "x" }] })),
        (json!({ "anyOf": [one("x"), one("y")] }), json!({ "anyOf": [one("y"), one("x")] })),
        (json!({ "default": "x,y" }), json!({ "default": "y,x" })),
        (
            json!({ "required": ["x", "y"], "maximum": 5 }),
            json!({ "required": ["y", "x"], "maximum": 5.0 }),
        ),
    ];
    for (old, new) in same {
        assert_eq!(changes(buried("inputSchema", &old), buried("inputSchema", &new)), []);
    }
}

#[test]
fn any_two_schemas_can_be_compared() {
    for seed in 0..100 {
        let [old, mut new] = [seed, seed + 1000].map(|seed| super::random::tools(seed, 3));
        (0..3).for_each(|index| new[index]["name"] = old[index]["name"].clone());
        assert!(!changes(old, new).is_empty());
    }
}
