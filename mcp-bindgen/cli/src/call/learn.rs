//! `call --learn`: infers a JSON schema from replies. It holds shapes, never values.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use mcp_bindgen::internal::{Learned, Lock, write_if_changed};
use mcp_bindgen_runtime::{Client, Reply};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::output;

/// This many keys with values of one shape are a map. Records repeat scalars more than objects.
const MANY_OBJECTS: usize = 4;
const MANY_SCALARS: usize = 32;

pub fn save(
    context: &Context,
    lock: Option<&Lock>,
    tool: &str,
    mut learned: Learned,
    reply: &Reply,
    client: &Client,
) -> Result<u8> {
    let compound = |text: &str| {
        serde_json::from_str::<Value>(text).ok().filter(|v| v.is_object() || v.is_array())
    };
    let quoted = reply.structured().and_then(|_| compound(reply.value().as_str()?));
    let is_quoted = quoted.is_some();
    let Some(mut data) = quoted.or(reply.structured()).or_else(|| compound(reply.text())) else {
        bail!("the call ran, but its reply is plain text, so there is no shape to learn");
    };
    client.redact(&mut data);

    let mut schema = merge(&learned.tools.remove(tool).unwrap_or_default(), &describe(&data));
    if is_quoted {
        schema[Learned::QUOTED] = true.into();
    }
    learned.tools.insert(tool.to_owned(), schema);
    let path = context.project.learned_path(client.server_name());
    match write_if_changed(&path, &learned.render())? {
        _ if lock.is_some_and(|lock| is_overruled(context, lock, tool)) => output::note(format!(
            "learned into {}, but the tool has an output schema already, and that wins; to \
             replace it, give `output-schema` in mcp-bindgen.toml",
            context.show(&path)
        )),
        true => output::note(format!(
            "learned into {}; `cargo mcp-bindgen generate` types the output",
            context.show(&path)
        )),
        false => output::note("this reply taught nothing new"),
    }
    Ok(0)
}

fn is_overruled(context: &Context, lock: &Lock, tool: &str) -> bool {
    let bound = context.project.bind(lock);
    bound.is_ok_and(|server| server.tool(tool).is_some_and(|tool| !tool.learned))
}

fn describe(value: &Value) -> Value {
    match value {
        Value::Null => json!({ "type": ["null"] }),
        Value::Bool(_) => json!({ "type": ["boolean"] }),
        Value::Number(number) if number.is_i64() => json!({ "type": ["integer"] }),
        Value::Number(_) => json!({ "type": ["number"] }),
        Value::String(_) => json!({ "type": ["string"] }),
        Value::Array(items) => without_nulls(
            json!({ "type": ["array"], "items": merge_all(items.iter().map(describe)) }),
        ),
        Value::Object(members) => describe_object(members),
    }
}

fn describe_object(members: &Map<String, Value>) -> Value {
    let (mut data, mut fields): (Vec<_>, Vec<_>) =
        members.iter().partition(|(key, value)| is_data(key, value));
    let mut shapes: Vec<Value> = fields.iter().map(|(_, value)| describe(value)).collect();
    let alike = shapes
        .windows(2)
        .all(|pair| keys(&pair[0]) == keys(&pair[1]) && pair[0]["type"] == pair[1]["type"]);
    let many =
        if fields.iter().all(|(_, value)| value.is_object()) { MANY_OBJECTS } else { MANY_SCALARS };
    let mut others = Vec::new();
    if !data.is_empty() && data.len() >= fields.len() || alike && fields.len() >= many {
        fields.clear();
        others.append(&mut shapes);
    }
    others.extend(data.drain(..).map(|(_, value)| describe(value)));
    let properties = fields.iter().map(|(key, _)| (*key).clone()).zip(shapes).collect();
    object(properties, fields.iter().map(|(key, _)| key.as_str()).collect(), merge_all(others))
}

/// Whether a key is an id, a date, a path, an address or a person's name, and not a field's name.
fn is_data(key: &str, value: &Value) -> bool {
    let name = key.trim_start_matches(['_', '$', '@']);
    let is_identifier = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let names_its_value = ["id", "name", "key"].iter().any(|field| value[field] == key);
    !is_identifier
        || name.len() > 64
        || name.chars().filter(char::is_ascii_digit).count() > 3
        || names_its_value
}

fn merge_all(schemas: impl IntoIterator<Item = Value>) -> Value {
    schemas
        .into_iter()
        .fold(Value::Null, |all, next| if all == next { all } else { merge(&all, &next) })
}

/// The schema of the values that either allows. Null stands for "nothing seen".
fn merge(a: &Value, b: &Value) -> Value {
    if a.is_null() || b.is_null() {
        return if a.is_null() { b } else { a }.clone();
    }
    let mut merged = match (has_type(a, "object"), has_type(b, "object")) {
        (true, true) => merge_objects(a, b),
        (true, false) => a.clone(),
        (false, true) => b.clone(),
        (false, false) => json!({}),
    };
    let mut types: BTreeSet<&str> = strings(&a["type"]).chain(strings(&b["type"])).collect();
    if types.contains("number") {
        types.remove("integer");
    }
    merged["type"] = json!(types);
    merged["items"] = merge(&a["items"], &b["items"]);
    without_nulls(merged)
}

fn merge_objects(a: &Value, b: &Value) -> Value {
    let (in_a, in_b) = (keys(a), keys(b));
    let property =
        |key: &&str| ((*key).to_owned(), merge(&a["properties"][key], &b["properties"][key]));
    let properties: Map<String, Value> = in_a.union(&in_b).map(property).collect();
    let others = merge(&a["additionalProperties"], &b["additionalProperties"]);

    let is_map =
        |schema: &Value| keys(schema).is_empty() && !schema["additionalProperties"].is_null();
    let one_shape = properties.values().all(|shape| Some(shape) == properties.values().next());
    let keys_vary = in_a.is_disjoint(&in_b) && in_a.len().min(in_b.len()) > 1 && one_shape;
    if is_map(a) || is_map(b) || keys_vary {
        return object(
            Map::new(),
            Vec::new(),
            merge_all(properties.into_iter().map(|(_, shape)| shape).chain([others])),
        );
    }
    let required =
        strings(&a["required"]).filter(|key| strings(&b["required"]).any(|other| other == *key));
    object(properties, required.collect(), others)
}

fn object(properties: Map<String, Value>, mut required: Vec<&str>, others: Value) -> Value {
    required.sort_unstable();
    let (properties, required) = (
        (!properties.is_empty()).then_some(properties),
        (!required.is_empty()).then_some(required),
    );
    without_nulls(json!({
        "type": ["object"],
        "properties": properties,
        "required": required,
        "additionalProperties": others,
    }))
}

fn keys(schema: &Value) -> BTreeSet<&str> {
    schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect()
}

/// One string, or those in a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}

fn has_type(schema: &Value, wanted: &str) -> bool {
    strings(&schema["type"]).any(|name| name == wanted)
}

fn without_nulls(mut schema: Value) -> Value {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|_, value| !value.is_null());
    }
    schema
}
