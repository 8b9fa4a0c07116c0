//! How much work one schema may cause.

use std::collections::HashSet;

use serde_json::Value;

use super::refs::Address;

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

/// How often subschemas have been read again, as each branch reads the fields that all share.
pub struct Copies {
    seen: HashSet<Address>,
    pub made: usize,
    pub allowed: usize,
}

impl Copies {
    pub fn new(root: &Value) -> Self {
        let allowed = MAX_COPIES + COPIES_PER_OBJECT * count_objects(root);
        Self { seen: HashSet::new(), made: 0, allowed }
    }

    pub fn count(&mut self, schema: &Value) {
        self.made += usize::from(!self.seen.insert(schema));
    }
}

fn count_objects(value: &Value) -> usize {
    match value {
        Value::Object(members) => 1 + members.values().map(count_objects).sum::<usize>(),
        Value::Array(items) => items.iter().map(count_objects).sum(),
        _ => 0,
    }
}
