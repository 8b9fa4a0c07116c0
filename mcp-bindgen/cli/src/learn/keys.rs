//! Tells the names of fields from keys that are data.
//!
//! A mistake here costs no reply: a field may always be missing, and a map takes any value.

use std::collections::BTreeMap;
use std::mem::discriminant;

use serde_json::{Map, Value};

/// This many keys with alike values are a map. Records repeat scalars more than objects.
const MANY_OBJECTS: usize = 4;
const MANY_SCALARS: usize = 32;

/// The most fields that a struct is given.
pub const MAX_FIELDS: usize = 256;

/// The values under each key, in all the objects that were seen at one place.
pub type Members<'v> = BTreeMap<&'v str, Vec<&'v Value>>;

pub fn members<'v>(objects: &[&'v Map<String, Value>]) -> Members<'v> {
    let mut members = Members::new();
    for (key, value) in objects.iter().copied().flatten() {
        members.entry(key).or_default().push(value);
    }
    members
}

/// Whether a key is an id, a date, a path, an address or a person's name.
pub fn is_data(key: &str, values: &[&Value]) -> bool {
    let name = key.trim_start_matches(['_', '$', '@']);
    let is_identifier = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let is_named = |value: &&Value| ["id", "name", "key"].iter().any(|field| value[field] == key);
    !is_identifier
        || name.len() > 64
        || name.chars().filter(char::is_ascii_digit).count() > 3
        || values.iter().any(is_named)
}

/// Whether even the keys that could be names are data, going by their company.
pub fn is_map(members: &Members<'_>) -> bool {
    let data = members.iter().filter(|(key, values)| is_data(key, values)).count();
    let names = members.len() - data;
    let values = || members.values().flatten();
    let Some(first) = values().next() else { return false };
    let is_alike = |value: &&Value| match (first, value) {
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.keys().all(|key| b.contains_key(key))
        }
        _ => discriminant(*first) == discriminant(*value),
    };
    let many = if first.is_object() { MANY_OBJECTS } else { MANY_SCALARS };
    data > names || names > MAX_FIELDS || (data == names || names >= many) && values().all(is_alike)
}

/// Whether the list under `key` holds a query's rows. Another query may give a column another type.
pub fn holds_rows(key: &str, siblings: &Members<'_>) -> bool {
    matches!(key, "rows" | "records" | "recordset")
        || key != "columns" && siblings.contains_key("columns")
}

/// Whether a whole reply could be a query's rows: a list of objects with nothing nested in them.
pub fn is_table(reply: &Value) -> bool {
    let is_scalar = |cell: &Value| !cell.is_object() && !cell.is_array();
    let is_flat = |row: &Value| row.as_object().is_some_and(|row| row.values().all(is_scalar));
    reply.as_array().is_some_and(|rows| rows.iter().all(is_flat))
}
