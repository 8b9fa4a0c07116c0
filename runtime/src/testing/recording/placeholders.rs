//! Finds what stands in a call where a recording has `[redacted NAME]`.

use serde_json::{Map, Value};

const OPENING: &str = "[redacted ";

/// A placeholder, and the text in its place.
#[derive(Clone)]
pub struct Binding {
    pub placeholder: String,
    pub text: String,
    pub is_number: bool,
}

fn is_placeholder(text: &str) -> bool {
    matches!(split(text), Some(("", _, "")))
}

pub fn has_placeholder(text: &str) -> bool {
    split(text).is_some()
}

/// A binding for each placeholder in `recorded`, in order, if all else is the same in `actual`.
pub fn bind(recorded: &Value, actual: &Value) -> Option<Vec<Binding>> {
    let mut bindings = Vec::new();
    bind_value(recorded, actual, &mut bindings).map(|()| bindings)
}

/// `value` with the placeholders in place of their text.
pub fn restore(value: &Value, bindings: &[Binding]) -> Value {
    let in_text = |text: &str| {
        bindings.iter().fold(text.to_owned(), |text, b| text.replace(&b.text, &b.placeholder))
    };
    match value {
        Value::String(text) => in_text(text).into(),
        Value::Number(number) => Some(in_text(&number.to_string()))
            .filter(|text| is_placeholder(text))
            .map_or_else(|| value.clone(), Value::String),
        Value::Array(items) => items.iter().map(|item| restore(item, bindings)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (in_text(key), restore(member, bindings))).collect()
        }
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

fn bind_value(recorded: &Value, actual: &Value, bindings: &mut Vec<Binding>) -> Option<()> {
    match (recorded, actual) {
        (Value::String(recorded), Value::String(actual)) => bind_text(recorded, actual, bindings),
        (Value::String(recorded), Value::Number(actual)) if is_placeholder(recorded) => {
            let (placeholder, text) = (recorded.clone(), actual.to_string());
            bindings.push(Binding { placeholder, text, is_number: true });
            Some(())
        }
        (Value::Array(recorded), Value::Array(actual)) if recorded.len() == actual.len() => {
            recorded.iter().zip(actual).try_for_each(|(r, a)| bind_value(r, a, bindings))
        }
        (Value::Object(recorded), Value::Object(actual)) if recorded.len() == actual.len() => {
            bind_members(recorded, actual, bindings)
        }
        _ => (recorded == actual).then_some(()),
    }
}

fn bind_members(
    recorded: &Map<String, Value>,
    actual: &Map<String, Value>,
    bindings: &mut Vec<Binding>,
) -> Option<()> {
    let mut unpaired: Vec<_> =
        actual.iter().filter(|(key, _)| !recorded.contains_key(*key)).collect();
    for (key, member) in recorded {
        let mut bind_member = |(actual_key, actual_member): (&String, &Value)| {
            let before = bindings.len();
            let bound = bind_text(key, actual_key, bindings)
                .and_then(|()| bind_value(member, actual_member, bindings));
            if bound.is_none() {
                bindings.truncate(before);
            }
            bound
        };
        match actual.get_key_value(key) {
            Some(namesake) => bind_member(namesake)?,
            None => {
                unpaired.remove(unpaired.iter().position(|&other| bind_member(other).is_some())?);
            }
        }
    }
    Some(())
}

fn bind_text(mut recorded: &str, mut actual: &str, bindings: &mut Vec<Binding>) -> Option<()> {
    while let Some((before, placeholder, after)) = split(recorded) {
        actual = actual.strip_prefix(before)?;
        let length = match split(after) {
            None => actual.strip_suffix(after).filter(|text| !text.is_empty())?.len(),
            Some(_) if actual.starts_with(placeholder) => placeholder.len(),
            Some((between, ..)) => {
                let first = actual.chars().next()?.len_utf8();
                first + actual[first..].find(between)?
            }
        };
        let text = actual[..length].into();
        bindings.push(Binding { placeholder: placeholder.into(), text, is_number: false });
        (recorded, actual) = (after, &actual[length..]);
    }
    (recorded == actual).then_some(())
}

/// The first placeholder in `text`, between what comes before and after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find(OPENING)?);
    let (placeholder, after) = rest.split_at(rest.find(']')? + 1);
    Some((before, placeholder, after))
}
