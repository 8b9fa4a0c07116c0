//! Turns any JSON schema into a [`Document`]. It never fails: what can't be typed becomes
//! [`Kind::Any`], with a warning.
//!
//! | Pass | Job |
//! |---|---|
//! | `refs` | Finds what each `$ref` points at. |
//! | `dialect` | Reads a keyword in whichever draft, or mistake, it is written. |
//! | `conjunction` | Flattens `$ref`, `allOf` and nullable wrappers into one list of rules. |
//! | `alternatives` | Multiplies out `anyOf` and `oneOf`, within limits. |
//! | `reader` | Reads each reference's target once, and ties off recursion. |
//! | `objects`, `arrays` | Build the shape of one alternative. |
//! | `unions` | Merges the alternatives into as few branches as will do. |

mod alternatives;
mod arrays;
mod conjunction;
mod dialect;
mod objects;
mod reader;
mod refs;
mod unions;

use serde_json::Value;

use crate::shape::{Document, Kind, Object, Rest, Shape};

/// How deep a schema may nest, counting through `$ref`.
pub const MAX_DEPTH: usize = 64;

/// How many subschemas one schema may expand to, through `$ref`, `allOf` and unions.
pub const MAX_EXPANSION: usize = 200_000;

/// How many more alternatives a union may have, once multiplied out, than its schema has branches.
pub const MAX_COMBINATIONS: usize = 64;

/// How many copies of subschemas the unions of one schema may make, beyond [`COPIES_PER_OBJECT`].
pub const MAX_COPIES: usize = 2_000;

/// How many further copies each JSON object in a schema allows.
pub const COPIES_PER_OBJECT: usize = 16;

/// Normalises the schema of any value.
pub fn value(schema: &Value) -> Document {
    reader::Reader::new(schema).finish()
}

/// Normalises the schema of a tool's arguments. The root resolves to a [`Kind::Object`].
pub fn arguments(schema: &Value) -> Document {
    let mut document = reader::Reader::new(schema).joining_root().finish();
    document.root.nullable = false;
    let object = match document.resolve(&document.root.kind) {
        Kind::Object(_) => return document,
        Kind::Union(branches) => unions::join_objects(&document, branches),
        // `{"type": "object"}` at the root means "no arguments", not "any arguments".
        Kind::Map(values) if values.kind != Kind::Any || invites_arguments(schema) => {
            Object { rest: Rest::Open(values.clone()), ..Object::default() }
        }
        Kind::Any if !document.warnings.is_empty() => {
            Object { rest: Rest::Open(Box::default()), ..Object::default() }
        }
        _ => Object::default(),
    };
    document.root = Shape { kind: Kind::Object(object), ..document.root };
    document
}

fn invites_arguments(schema: &Value) -> bool {
    let all = reader::Reader::new(schema).gather([schema]);
    all.incomplete || all.parts.iter().any(|part| dialect::invites_other_keys(part))
}
