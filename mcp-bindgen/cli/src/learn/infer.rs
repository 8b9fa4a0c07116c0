//! What values add to one subschema.
//!
//! A few replies prove little, so what is inferred is wide: any field may be missing or null, and
//! any object may have other keys.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::keys::{self, MAX_FIELDS, Members};
use super::place::{Place, Role};
use super::schema::{self, type_of};

/// Marks a place where no value has been seen. Unlike a user's `{}`, it is there to be filled in.
const UNSEEN: &str = "x-unseen";

/// How deep in the schema's JSON a type is still inferred. Well within what can be read.
const MAX_DEPTH: usize = 60;

/// The schema that says nothing yet.
pub fn unseen() -> Value {
    json!({ UNSEEN: true })
}

/// Gives an unseen place its first type, which holds only what is assumed without being seen.
pub fn start_type(schema: &mut Value, place: &Place, values: &[&Value]) {
    let is_edited = schema::types(schema).or(schema::literal_types(schema)).is_some();
    let marker = schema.as_object_mut().and_then(|keywords| keywords.remove(UNSEEN));
    if marker.is_none() || is_edited || place.pointer.matches('/').count() > MAX_DEPTH {
        return;
    }
    let may_be_null = match place.role {
        Role::Output => false,
        Role::Item | Role::Row => !values.iter().any(|value| value.is_object() || value.is_array()),
        Role::Field | Role::Table => true,
    };
    schema["type"] = may_be_null.then_some("null").into_iter().collect();
}

pub fn add_types(schema: &mut Value, place: &Place, values: &[&Value]) {
    let Some(mut types) = schema::types(schema) else { return };
    let misfits = values.iter().filter(|value| !schema::is_one_of(value, &types));
    let new: BTreeSet<_> = misfits.map(|value| type_of(value)).collect();
    if new.is_empty() {
        return;
    }
    if new.contains("number") {
        types.retain(|name| *name != "integer");
    }
    types.extend(&new);
    schema["type"] = json!(types);

    let is_alone = !place.is_shared && !schema::is_compound(schema);
    let Some(keywords) = schema.as_object_mut().filter(|_| is_alone) else { return };
    if new.contains("object") {
        let objects: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
        if !keys::is_map(&keys::members(&objects)) {
            keywords.entry("properties").or_insert(json!({}));
        }
        keywords.entry("additionalProperties").or_insert(true.into());
    }
    // A list in a list is a row or a tuple, whose positions may differ in type.
    if new.contains("array") && !matches!(place.role, Role::Item | Role::Row) {
        keywords.entry("items").or_insert_with(unseen);
    }
}

/// Makes `enum` or `const` one branch of a union, if there is a value of another type.
pub fn make_room_beside_literals(schema: &mut Value, values: &[&Value]) {
    let Some(types) = schema::literal_types(schema) else { return };
    if let Some(keywords) = schema.as_object_mut()
        && !keywords.contains_key("anyOf")
        && !values.iter().all(|value| schema::is_one_of(value, &types))
    {
        let branch: Map<_, _> =
            ["enum", "const"].into_iter().filter_map(|key| keywords.remove_entry(key)).collect();
        keywords.insert("anyOf".into(), json!([branch]));
    }
}

/// Names the new keys of a struct. A map stays a map, and so do a struct's other keys if typed.
pub fn add_fields(
    schema: &mut Value,
    place: &Place,
    members: &Members<'_>,
    fields_left: &mut usize,
) {
    let Some(fields) = schema["properties"].as_object() else { return };
    let mut new = members.clone();
    new.retain(|key, _| !fields.contains_key(*key));
    let describes_others =
        schema["additionalProperties"].is_object() || schema["patternProperties"].is_object();
    if new.is_empty() || describes_others {
        return;
    }
    let room = MAX_FIELDS.saturating_sub(fields.len()).min(*fields_left);
    if schema["additionalProperties"].is_null() {
        schema["additionalProperties"] = true.into();
    }
    if keys::is_map(members) {
        return;
    }
    for (key, _) in new.into_iter().filter(|(key, values)| !keys::is_data(key, values)).take(room) {
        schema["properties"][key] = if place.role == Role::Row { json!({}) } else { unseen() };
        *fields_left -= 1;
    }
}
