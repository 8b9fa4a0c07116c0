//! `key=value` arguments, typed by the tool's schema.

use anyhow::{Context, Result, bail};
use mcp_bindgen::internal::did_you_mean;
use mcp_bindgen_schema::normalize;
use mcp_bindgen_schema::shape::{Document, Kind, Shape};
use serde_json::{Map, Value};

/// `a.b=1` reaches into an object, and a key that is repeated makes a list.
pub fn parse(schema: &Value, pairs: &[String]) -> Result<Map<String, Value>> {
    let document = normalize::arguments(schema);
    let mut arguments = Map::new();
    for pair in pairs {
        let (key, text) = pair
            .split_once('=')
            .with_context(|| format!("{pair:?} is neither key=value nor a JSON object"))?;
        set(&document, &document.root, &mut arguments, key, text)
            .with_context(|| format!("can't use {key}="))?;
    }
    Ok(arguments)
}

fn set(
    document: &Document,
    object: &Shape,
    members: &mut Map<String, Value>,
    key: &str,
    text: &str,
) -> Result<()> {
    let any = Shape::default();
    let (fields, others) = match document.resolve(&object.kind) {
        Kind::Object(object) => (Some(&object.fields), object.rest.shape()),
        Kind::Map(values) => (None, Some(&**values)),
        Kind::Any | Kind::Union(_) => (None, Some(&any)),
        Kind::List(_) => bail!("a list has no keys; give each of its items as JSON"),
        _ => bail!("it is not an object"),
    };
    let field = |name: &str| fields?.get(name);
    let (name, rest) = match key.split_once('.') {
        Some((name, rest))
            if field(key).is_none() && (field(name).is_some() || fields.is_some()) =>
        {
            (name, Some(rest))
        }
        _ => (key, None),
    };
    let shape = field(name).or(others).with_context(|| {
        format!(
            "there is no argument {name:?}{}",
            did_you_mean(name, fields.into_iter().flatten().map(|(name, _)| &**name))
        )
    })?;

    if let Some(rest) = rest {
        let inner = members.entry(name).or_insert_with(|| Map::new().into()).as_object_mut();
        return set(document, shape, inner.context("it is given twice")?, rest, text);
    }
    match (members.get_mut(name), value(document, shape, text)?) {
        (None, value) => drop(members.insert(name.to_owned(), value)),
        (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
        (Some(_), _) => bail!("it is given twice"),
    }
    Ok(())
}

/// [`exact`], or else a list of one.
fn value(document: &Document, shape: &Shape, text: &str) -> Result<Value> {
    exact(document, shape, text).or_else(|error| match document.resolve(&shape.kind) {
        Kind::List(item) => Ok(Value::Array(vec![exact(document, item, text)?])),
        _ => Err(error),
    })
}

fn exact(document: &Document, shape: &Shape, text: &str) -> Result<Value> {
    let json = serde_json::from_str::<Value>(text).ok();
    let expect = |fits: fn(&Value) -> bool, what: &str| {
        json.clone().filter(fits).with_context(|| format!("expected {what}"))
    };
    match document.resolve(&shape.kind) {
        _ if shape.nullable && text == "null" => Ok(Value::Null),
        Kind::String => Ok(text.into()),
        Kind::Enum(choices) if choices.iter().any(|choice| choice.value == text) => Ok(text.into()),
        Kind::Enum(choices) => bail!(
            "{text:?} is not one of its values{}",
            did_you_mean(text, choices.iter().map(|c| &*c.value))
        ),
        Kind::Boolean => expect(Value::is_boolean, "true or false"),
        Kind::Integer => expect(|json| json.is_i64() || json.is_u64(), "an integer"),
        Kind::Number => expect(Value::is_number, "a number"),
        Kind::Object(_) | Kind::Map(_) => expect(Value::is_object, "a JSON object"),
        Kind::List(_) | Kind::Tuple(_) => expect(Value::is_array, "a JSON array"),
        Kind::Union(branches) => {
            // A free string would take anything, so it is tried last.
            let mut ordered =
                branches.iter().filter(|branch| branch.kind != Kind::String).chain(branches);
            ordered
                .find_map(|branch| exact(document, branch, text).ok())
                .context("it fits none of the argument's types")
        }
        Kind::Any | Kind::Never | Kind::Ref(_) => Ok(json.unwrap_or_else(|| text.into())),
    }
}
