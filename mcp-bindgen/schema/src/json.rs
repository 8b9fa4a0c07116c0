//! JSON values that compare and print alike whichever serde_json features are on.

use serde_json::{Number, Value};

/// Sorts every object's keys and gives every number one spelling.
pub fn canonicalize(value: &mut Value) {
    value.sort_all_objects();
    simplify_numbers(value);
}

/// Rewrites each whole float, such as `5.0`, as the integer that it equals.
pub fn simplify_numbers(value: &mut Value) {
    match value {
        Value::Number(number) if !number.is_i64() && !number.is_u64() => {
            let simplest = number.as_f64().and_then(|float| match whole(float) {
                Some(integer) => Number::from_i128(integer),
                None => Number::from_f64(float),
            });
            if let Some(simplest) = simplest {
                *number = simplest;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(simplify_numbers),
        Value::Object(members) => members.values_mut().for_each(simplify_numbers),
        _ => {}
    }
}

/// The integer that `float` equals, if that fits an `i64` or a `u64`.
pub fn whole(float: f64) -> Option<i128> {
    // `u64::MAX as f64` is 2^64, one too many.
    let fits = (i64::MIN as f64..u64::MAX as f64).contains(&float);
    if fits && float.fract() == 0.0 { Some(float as i128) } else { None }
}

/// `schema` with every list whose order means nothing sorted.
pub fn order_blind(schema: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(order_blind).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.clone(), sorted_member(key, value))).collect()
        }
        other => other.clone(),
    }
}

fn sorted_member(key: &str, value: &Value) -> Value {
    match (key, order_blind(value)) {
        ("enum" | "required" | "type" | "anyOf" | "oneOf", Value::Array(mut items)) => {
            items.sort_by_cached_key(Value::to_string);
            Value::Array(items)
        }
        ("default", value) => order_blind_default(&value),
        (_, value) => value,
    }
}

/// Some servers join a set into a default, in another order on every start.
pub fn order_blind_default(default: &Value) -> Value {
    let Some(joined) = default.as_str() else { return default.clone() };
    let mut parts: Vec<&str> = joined.split(',').map(str::trim).collect();
    parts.sort_unstable();
    parts.join(",").into()
}
