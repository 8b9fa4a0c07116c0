//! Widens a schema until a value fits it. The schema gains shapes, and never values.
//!
//! What the schema says is changed only where the value doesn't fit, so a user's edits last.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::infer::{add_fields, add_types, make_room_beside_literals, start_type, unseen};
use super::keys;
use super::place::{Place, Role};
use super::schema::{self, UNIONS};

/// The most fields that one value adds. Other keys are left to the `extra` maps.
const MAX_NEW_FIELDS: usize = 2000;

/// A schema for `value`, and for all that `schema` was known to hold.
pub fn widen(schema: Value, value: &Value) -> Value {
    let mut widener = Widener { root: schema, fields_left: MAX_NEW_FIELDS };
    widener.widen(&Place { role: Role::Output, ..Place::default() }, &[value]);
    widener.root
}

struct Widener {
    root: Value,
    fields_left: usize,
}

impl Widener {
    fn schema(&mut self, place: &Place) -> Option<&mut Value> {
        self.root.pointer_mut(&place.pointer).filter(|schema| schema.is_object())
    }

    /// Takes all the values of a place at once, so that each part of a reply is visited once.
    fn widen(&mut self, place: &Place, values: &[&Value]) -> Option<()> {
        if values.is_empty() || place.via.contains(&place.pointer) {
            return None;
        }
        let schema = self.schema(place)?;
        if !schema::is_compound(schema) {
            start_type(schema, place, values);
        }
        add_types(schema, place, values);
        make_room_beside_literals(schema, values);
        let is_compound = schema::is_compound(schema);

        let own = &Place { is_shared: place.is_shared || is_compound, ..place.clone() };
        self.widen_objects(own, values);
        self.widen_lists(own, values);
        self.widen_parts(place, values)
    }

    fn widen_objects(&mut self, place: &Place, values: &[&Value]) -> Option<()> {
        let objects: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
        let members = keys::members(&objects);
        let mut fields_left = self.fields_left;
        let schema = self.schema(place).filter(|_| !objects.is_empty())?;

        let is_always_there =
            |key: &str| members.get(key).is_some_and(|v| v.len() == objects.len());
        let mut required = BTreeSet::new();
        if let Some(names) = schema.get_mut("required").and_then(Value::as_array_mut) {
            names.retain(|name| name.as_str().is_none_or(is_always_there));
            required.extend(names.iter().filter_map(Value::as_str).map(str::to_owned));
        }
        if !place.is_shared {
            add_fields(schema, place, &members, &mut fields_left);
        }
        let is_wrapper = place.pointer.is_empty() && members.len() == 1 && required.len() == 1;
        let (fields, others): (Vec<_>, Vec<_>) =
            members.iter().partition(|(key, _)| schema["properties"].get(key).is_some());
        self.fields_left = fields_left;

        for (&key, values) in fields {
            let role = match key {
                "result" if is_wrapper => Role::Output,
                _ if keys::holds_rows(key, &members) => Role::Table,
                _ => Role::Field,
            };
            // An optional field reads null as missing, whatever its schema.
            let mut values = values.clone();
            values.retain(|value| !value.is_null() || required.contains(key));
            let path = format!("properties/{}", key.replace('~', "~0").replace('/', "~1"));
            self.widen(&place.inside(&path, role), &values);
        }
        let others: Vec<_> = others.into_iter().flat_map(|(_, values)| values).copied().collect();
        self.widen(&place.inside("additionalProperties", Role::Field), &others)
    }

    fn widen_lists(&mut self, place: &Place, values: &[&Value]) -> Option<()> {
        let lists: Vec<_> = values.iter().filter_map(|value| value.as_array()).collect();
        let schema = self.schema(place).filter(|_| !lists.is_empty())?;
        let (prefix, length) = (["prefixItems", "items"].into_iter())
            .find_map(|keyword| Some((keyword, schema[keyword].as_array()?.len())))
            .unwrap_or_default();
        for index in 0..length {
            let items: Vec<_> = lists.iter().filter_map(|list| list.get(index)).collect();
            self.widen(&place.inside(&format!("{prefix}/{index}"), Role::Field), &items);
        }
        let role = match place.role {
            Role::Table => Role::Row,
            Role::Output if values.iter().all(|value| keys::is_table(value)) => Role::Row,
            _ => Role::Item,
        };
        let items: Vec<_> = lists.iter().flat_map(|list| list.iter().skip(length)).collect();
        self.widen(&place.inside("items", role), &items)
    }

    /// Widens the other schemas that describe these values.
    fn widen_parts(&mut self, place: &Place, values: &[&Value]) -> Option<()> {
        let schema = self.schema(place)?;
        let all_of = 0..schema["allOf"].as_array().map_or(0, Vec::len);
        let mut parts: Vec<_> = all_of.map(|i| format!("{}/allOf/{i}", place.pointer)).collect();
        parts.extend(schema::reference(schema).map(str::to_owned));
        let unions: Vec<_> = UNIONS.iter().filter(|&key| schema[key].is_array()).collect();
        let has_fields = schema.get("properties").is_some();
        let is_shared = parts.len() + unions.len() + usize::from(has_fields) > 1;

        for pointer in parts {
            self.widen(&place.beside(pointer, is_shared), values);
        }
        for keyword in unions {
            let union = format!("{}/{keyword}", place.pointer);
            for (index, values) in self.sort_into_branches(&union, values)? {
                self.widen(&place.beside(format!("{union}/{index}"), is_shared), &values);
            }
        }
        Some(())
    }

    /// The values that belong to each branch. Those that none takes get a new one. Those that
    /// several might take are left out, since the bindings hold any value that fits no branch.
    fn sort_into_branches<'v>(
        &mut self,
        union: &str,
        values: &[&'v Value],
    ) -> Option<BTreeMap<usize, Vec<&'v Value>>> {
        let branches = self.root.pointer(union)?.as_array()?;
        let new = branches.len();
        let mut sorted = BTreeMap::<usize, Vec<_>>::new();
        for &value in values {
            let mut takers = (0..new).filter(|&i| schema::takes(&self.root, &branches[i], value));
            if let (index, None) = (takers.next().unwrap_or(new), takers.next()) {
                sorted.entry(index).or_default().push(value);
            }
        }
        if sorted.contains_key(&new) {
            self.root.pointer_mut(union)?.as_array_mut()?.push(unseen());
        }
        Some(sorted)
    }
}
