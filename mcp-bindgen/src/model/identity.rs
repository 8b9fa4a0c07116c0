//! Describes a branch of a union without regard to its position or its neighbours.

use std::collections::{BTreeMap, HashSet, VecDeque};

use mcp_bindgen_schema::shape::{Document, Kind, Origin, Shape};
use serde_json::Value;

use crate::names::Identity;

/// `label` is the branch's key, before it is made unique.
pub fn of(document: &Document, branch: &Shape, label: &str) -> Identity {
    let mut identity = Identity {
        label: label.to_owned(),
        outline: format!("{:016x}", outline(document, branch, true)),
        constants: BTreeMap::new(),
        optional_constants: BTreeMap::new(),
    };
    let mut seen = HashSet::new();
    let mut open = VecDeque::from([(String::new(), branch, true)]);
    while let Some((path, shape, is_required)) = open.pop_front() {
        if let Some([value]) = document.literals(shape).as_deref() {
            match is_required {
                true => identity.constants.insert(path, value.clone()),
                false => identity.optional_constants.insert(path, value.clone()),
            };
            continue;
        }
        if matches!(shape.kind, Kind::Ref(index) if !seen.insert(index)) {
            continue;
        }
        match document.resolve(&shape.kind) {
            Kind::Object(object) => {
                let required = object.required_set();
                open.extend(object.fields.iter().map(|(name, field)| {
                    (format!("{path}/{name}"), field, is_required && required.contains(&**name))
                }));
                open.extend(object.rest.shape().map(|rest| (format!("{path}{{}}"), rest, false)));
            }
            // A union inside keeps track of its own branches.
            Kind::Union(_) => {}
            other => open.extend(
                (other.children().into_iter().enumerate())
                    .map(|(index, item)| (format!("{path}[{index}]"), item, is_required)),
            ),
        }
    }
    identity
}

/// A hash of the types, keys and literals in `shape`, in whatever order the schema has them.
fn outline(document: &Document, shape: &Shape, follows_references: bool) -> u64 {
    let mut text = format!("{} ", shape.nullable);
    let mut follows_inside = follows_references;
    if let Kind::Ref(index) = shape.kind {
        if let Origin::Named(name) = &document.targets[index].origin {
            text += name;
        }
        if !follows_references {
            return fnv(&text);
        }
        follows_inside = false;
    }
    let kind = document.resolve(&shape.kind);
    let inside = |child| outline(document, child, follows_inside).to_string();
    let mut parts = Vec::from_iter(kind.children().into_iter().map(inside));
    match kind {
        Kind::Union(_) => parts.sort(),
        Kind::Object(object) => {
            let required = object.required_set();
            let key = |name: &String| format!("{name} {}", required.contains(&**name));
            parts.extend(object.fields.keys().map(key));
        }
        _ => {}
    }
    let mut literals =
        Vec::from_iter(document.literals(shape).iter().flatten().map(Value::to_string));
    literals.sort();
    fnv(&[text, word(kind).into(), parts.join(","), literals.join(",")].join(";"))
}

/// FNV-1a. The lock stores the result, and the standard hasher may change between releases of Rust.
fn fnv(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

pub fn word(kind: &Kind) -> &'static str {
    match kind {
        Kind::Boolean => "Bool",
        Kind::Integer => "Integer",
        Kind::Number => "Number",
        Kind::String => "String",
        Kind::Enum(_) => "Choice",
        Kind::List(_) => "List",
        Kind::Tuple(_) => "Tuple",
        Kind::Map(_) => "Map",
        Kind::Object(_) => "Object",
        Kind::Any | Kind::Never | Kind::Union(_) | Kind::Ref(_) => "Any",
    }
}
