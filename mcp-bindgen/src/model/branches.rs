//! Names the branches of a union after what tells them apart.

use std::collections::HashMap;

use mcp_bindgen_schema::shape::{Document, Kind, Object, Origin, Shape};
use serde_json::Value;

use super::identity::{self, word};
use crate::names::{self, Identity};

/// Branches with one key are told apart by primes, and after this many by a number.
const MAX_PRIMES: usize = 64;

pub struct Label {
    pub key: String,
    pub name: String,
    pub identity: Identity,
}

/// What the object branches of one union have in common.
#[derive(Default)]
struct Census<'a> {
    /// How many branches limit a field to literals, and how many allow each of those.
    tags: HashMap<&'a str, (usize, HashMap<Value, usize>)>,
    required: HashMap<&'a str, usize>,
    fields: HashMap<&'a str, usize>,
    objects: usize,
    lists: usize,
}

/// Labels each branch. Listed strings come before free ones, which would take them too.
pub fn label<'a>(document: &'a Document, shapes: &'a [Shape]) -> Vec<(&'a Shape, Label)> {
    let census = Census::of(document, shapes);
    let mut labelled: Vec<_> =
        shapes.iter().map(|shape| (shape, census.label(document, shape))).collect();
    if let Some(free) = labelled.iter().position(|(shape, _)| shape.kind == Kind::String)
        && let Some(listed) = labelled
            .iter()
            .rposition(|(shape, _)| matches!(document.resolve(&shape.kind), Kind::Enum(_)))
        && free < listed
    {
        labelled[free..=listed].rotate_left(1);
    }
    let mut uses = HashMap::<String, usize>::new();
    for (_, label) in &mut labelled {
        let earlier = *uses.entry(label.key.clone()).and_modify(|n| *n += 1).or_default();
        label.key += &"'".repeat(earlier.min(MAX_PRIMES));
        if earlier > MAX_PRIMES {
            label.key += &format!("{earlier:06}");
        }
    }
    labelled
}

impl<'a> Census<'a> {
    fn of(document: &'a Document, shapes: &'a [Shape]) -> Self {
        let mut census = Self::default();
        for shape in shapes {
            let object = match document.resolve(&shape.kind) {
                Kind::Object(object) => object,
                other => {
                    census.lists += usize::from(matches!(other, Kind::List(_)));
                    continue;
                }
            };
            census.objects += 1;
            let required = object.required_set();
            for (name, field) in &object.fields {
                *census.fields.entry(name).or_default() += 1;
                *census.required.entry(name).or_default() +=
                    usize::from(required.contains(name.as_str()));
                if let Some(values) = document.literals(field) {
                    let (branches, counts) = census.tags.entry(name).or_default();
                    *branches += 1;
                    values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
                }
            }
        }
        census
    }

    fn label(&self, document: &Document, shape: &Shape) -> Label {
        let kind = document.resolve(&shape.kind);
        let given = given_name(document, shape);
        let tag = match kind {
            Kind::Object(object) => self.tag(document, object),
            _ => None,
        };
        let tag = tag.and_then(|(field, values)| tag_name(&field, &values));
        let (key, name) = match (tag.or(given), kind) {
            (Some(name), _) => (name.clone(), name),
            (None, Kind::Object(object)) => {
                let required = Vec::from_iter(object.required_set());
                (format!("{{{}}}", required.join(",")), self.name_by_fields(object))
            }
            (None, Kind::List(item)) => {
                let of = given_name(document, item)
                    .unwrap_or_else(|| word(document.resolve(&item.kind)).into());
                (format!("[{of}]"), if self.lists > 1 { of + "List" } else { "List".into() })
            }
            (None, other) => (word(other).into(), word(other).into()),
        };
        Label { identity: identity::of(document, shape, &key), key, name }
    }

    /// The field whose literal values the fewest other branches share, if that is not all of them.
    fn tag(&self, document: &Document, object: &Object) -> Option<(String, Vec<Value>)> {
        let candidates = object.fields.iter().filter(|(_, field)| !field.nullable).filter_map(
            |(name, field)| {
                let values = document.literals(field)?;
                let (branches, counts) = self.tags.get(name.as_str())?;
                let sharers = values.iter().filter_map(|value| counts.get(value)).max()?;
                let alike = |test: fn(&Value) -> bool| values.iter().all(test);
                let usable =
                    alike(Value::is_string) || alike(Value::is_boolean) || alike(Value::is_i64);
                let tells_apart =
                    sharers < branches || values.len() == 1 && *sharers < self.objects;
                let rank =
                    (*sharers, std::cmp::Reverse(*branches), values.len(), !object.requires(name));
                (usable && tells_apart).then_some((rank, name, values))
            },
        );
        candidates.min_by_key(|(rank, ..)| *rank).map(|(_, name, values)| (name.clone(), values))
    }

    /// Up to two of the fields that set this branch apart, or else of those that it requires.
    fn name_by_fields(&self, object: &Object) -> String {
        let rare = |counts: &HashMap<&str, usize>, name: &str| counts[name] < self.objects;
        let choices: [Vec<&String>; 3] = [
            object.required.iter().filter(|name| rare(&self.required, name)).take(2).collect(),
            object.required.iter().filter(|_| self.objects > 1).take(2).collect(),
            object.fields.keys().filter(|name| rare(&self.fields, name)).take(1).collect(),
        ];
        match choices.into_iter().find(|fields| !fields.is_empty()) {
            Some(fields) => {
                names::variant(&fields.into_iter().cloned().collect::<Vec<_>>().join(" "))
            }
            None => "Object".into(),
        }
    }
}

fn given_name(document: &Document, shape: &Shape) -> Option<String> {
    if let Kind::Ref(index) = shape.kind
        && let Origin::Named(name) = &document.targets[index].origin
    {
        return Some(names::variant(name));
    }
    shape.notes.title.as_deref().map(names::variant)
}

fn tag_name(field: &str, values: &[Value]) -> Option<String> {
    Some(names::variant(&match values {
        [Value::String(value)] => value.clone(),
        [Value::String(first), Value::String(second)] => format!("{first} or {second}"),
        [Value::Bool(true)] => field.to_owned(),
        [Value::Bool(false)] => format!("not {field}"),
        [number] => format!("{field} {number}"),
        _ => return None,
    }))
}
