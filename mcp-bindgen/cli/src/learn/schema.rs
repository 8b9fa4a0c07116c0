//! Reads the keywords of a learned schema, which its user may have edited.

use std::collections::HashSet;

use mcp_bindgen_schema::json;
use serde_json::Value;

pub const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Never `integer`: the 10 of one reply is the 10.5 of the next.
pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The types that `schema` names or implies. `None` if it says nothing that is understood here.
pub fn types(schema: &Value) -> Option<Vec<&'static str>> {
    let has_any = |keywords: [&str; 2]| keywords.iter().any(|key| schema.get(key).is_some());
    let known = |name: &Value| TYPES.into_iter().find(|known| name == known);
    match &schema["type"] {
        Value::Null if has_any(["properties", "additionalProperties"]) => Some(vec!["object"]),
        Value::Null if has_any(["items", "prefixItems"]) => Some(vec!["array"]),
        Value::Array(names) => names.iter().map(known).collect(),
        name => known(name).map(|name| vec![name]),
    }
}

pub fn is_one_of(value: &Value, types: &[&str]) -> bool {
    let is_integer = || {
        let whole = value.as_f64().and_then(json::whole);
        value.is_i64() || whole.is_some_and(|whole| i64::try_from(whole).is_ok())
    };
    types.contains(&type_of(value)) || types.contains(&"integer") && is_integer()
}

/// The types of the values in `enum` or `const`. The bindings take any value of those types.
pub fn literal_types(schema: &Value) -> Option<Vec<&'static str>> {
    let constant = schema.get("const").map(std::slice::from_ref);
    let literals = constant.or_else(|| Some(schema["enum"].as_array()?))?;
    let narrowest = |value: &Value| if value.is_i64() { "integer" } else { type_of(value) };
    Some(literals.iter().map(narrowest).collect())
}

/// The JSON pointer in `schema`'s `$ref`.
pub fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix('#')
}

/// Whether other schemas describe the same values as `schema`.
pub fn is_compound(schema: &Value) -> bool {
    ["$ref", "allOf"].iter().chain(&UNIONS).any(|keyword| schema.get(keyword).is_some())
}

/// Whether `schema` takes values of the type of `value`, whatever is inside them.
pub fn takes(root: &Value, schema: &Value, value: &Value) -> bool {
    takes_unvisited(root, schema, value, &mut HashSet::new())
}

fn takes_unvisited<'s>(
    root: &'s Value,
    schema: &'s Value,
    value: &Value,
    visited: &mut HashSet<&'s str>,
) -> bool {
    let own = [types(schema), literal_types(schema)];
    let target = reference(schema).filter(|&to| visited.insert(to)).and_then(|to| root.pointer(to));
    let mut takes = |other| takes_unvisited(root, other, value, visited);
    *schema != false
        && own.iter().flatten().all(|types| is_one_of(value, types))
        && schema["allOf"].as_array().into_iter().flatten().chain(target).all(&mut takes)
        && (UNIONS.iter().filter_map(|keyword| schema[keyword].as_array()))
            .all(|branches| branches.iter().any(&mut takes))
}
