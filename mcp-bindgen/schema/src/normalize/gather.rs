//! Flattens `$ref`, `allOf` and nullable wrappers into the list of rules that a value must meet.
//!
//! Nothing is merged here. A field's own conjunction is gathered only when the field is read, so
//! recursive schemas can extend each other.

use serde_json::Value;

use super::conjunction::Conjunction;
use super::dialect::{self, Types};
use super::limits::MAX_DEPTH;
use super::reader::Reader;
use super::refs::{self, Address};

impl<'a> Reader<'a> {
    pub fn gather(&mut self, schemas: impl IntoIterator<Item = &'a Value>) -> Conjunction<'a> {
        let mut conjunction = Conjunction::default();
        for schema in schemas {
            self.add(&mut conjunction, schema, &mut Vec::new());
        }
        conjunction
    }

    /// Adds `schema`, which `trail` led to, and all that it refers to.
    pub fn add(&mut self, all: &mut Conjunction<'a>, schema: &'a Value, trail: &mut Vec<Address>) {
        if trail.contains(&(schema as Address)) {
            return self.warn(schema, "its references form a loop with nothing in it");
        }
        // A level can take three steps: a definition, a member of its `allOf`, a nullable wrapper.
        if trail.len() > 3 * MAX_DEPTH {
            return self.warn_too_deep(schema);
        }
        if !self.spend(schema) || contains(&all.via, schema) {
            return;
        }
        if self.links.origin_of(schema).is_some() {
            all.via.push(schema);
        }
        dialect::add_notes(schema, &mut all.notes);
        if dialect::has_structure(schema) && !contains(&all.parts, schema) {
            all.parts.push(schema);
        }

        let says_nullable = schema["nullable"] == true || schema["x-nullable"] == true;
        all.null_added |= says_nullable && all.types.has(Types::NULL);
        all.types = all.types & self.types_of(schema);
        trail.push(schema);
        if let Some(reference) = refs::reference_in(schema) {
            match self.links.target_of(schema) {
                Some(target) => self.add(all, target, trail),
                None => {
                    all.incomplete = true;
                    self.warn(schema, &format!("{reference:?} is not in this schema"));
                }
            }
        }
        for member in schema["allOf"].as_array().into_iter().flatten() {
            self.add(all, member, trail);
        }
        for list in [&schema["anyOf"], &schema["oneOf"]] {
            self.add_branches(all, list, trail);
        }
        trail.pop();
    }

    fn types_of(&mut self, schema: &'a Value) -> Types {
        let declared = dialect::declared_types(schema).unwrap_or_else(|name| {
            self.warn(schema, &format!("{name} is not a JSON type"));
            Types::ALL
        });
        let Some(literals) = dialect::literals(schema) else { return declared };
        let listed = literals.iter().fold(Types::NONE, |all, value| all | Types::of(value));
        // `{"type": "string", "enum": [1, 2]}` allows nothing; its author meant the values.
        if declared.has(listed) || declared == Types::NONE { declared & listed } else { listed }
    }

    fn add_branches(
        &mut self,
        all: &mut Conjunction<'a>,
        list: &'a Value,
        trail: &mut Vec<Address>,
    ) {
        let Some(branches) = dialect::non_empty_list(list) else { return };
        if !all.parts.is_empty() && branches.iter().all(only_requires) {
            let sets = branches.iter().map(|b| dialect::required(b).map(str::to_owned).collect());
            all.notes.requires_one_of = sets.collect();
            return;
        }
        let mut others = branches.iter().filter(|branch| !dialect::is_only_null(branch));
        if let (Some(only), None) = (others.next(), others.next()) {
            // Read as that branch, so that a nullable reference keeps its target's name.
            all.null_added |= branches.len() > 1 && all.types.has(Types::NULL);
            self.add(all, only, trail);
        } else if !all.decided.contains(&(list as Address)) && !contains(&all.undecided, list) {
            all.undecided.push(list);
        }
    }
}

/// A branch that picks among its parent's fields is a rule for the server, not another type.
fn only_requires(branch: &Value) -> bool {
    let harmless = ["required", "not", "type", "title", "description"];
    branch["required"].is_array()
        && branch.as_object().is_some_and(|b| b.keys().all(|key| harmless.contains(&key.as_str())))
}

fn contains(schemas: &[&Value], schema: &Value) -> bool {
    schemas.iter().any(|other| std::ptr::eq(*other, schema))
}
