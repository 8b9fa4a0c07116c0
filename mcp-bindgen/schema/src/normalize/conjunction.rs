//! Flattens `$ref`, `allOf` and nullable wrappers into the list of rules that a value must meet.
//!
//! Nothing is merged here. A field's own conjunction is gathered only when the field is read, so
//! recursive schemas can extend each other.

use std::collections::HashSet;

use serde_json::Value;

use super::MAX_DEPTH;
use super::dialect::{self, Types};
use super::reader::Reader;
use super::refs::{self, Address};
use crate::shape::Notes;

#[derive(Clone)]
pub struct Conjunction<'a> {
    pub types: Types,
    /// A wrapper or a flag has added null, whatever the types inside it are.
    pub null_added: bool,
    /// A reference led nowhere, so an object may have fields that nothing here names.
    pub incomplete: bool,
    /// The schemas that have properties, items or literals.
    pub parts: Vec<&'a Value>,
    /// The `anyOf` and `oneOf` lists that a branch has yet to be picked from.
    pub undecided: Vec<&'a Value>,
    pub decided: Vec<Address>,
    /// The targets of references that were passed through, outermost first.
    pub via: Vec<&'a Value>,
    pub notes: Notes,
}

/// Two conjunctions with one key have one shape, null and notes aside.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(Types, Vec<Address>);

impl Default for Conjunction<'_> {
    fn default() -> Self {
        Self {
            types: Types::ALL,
            null_added: false,
            incomplete: false,
            parts: Vec::new(),
            undecided: Vec::new(),
            decided: Vec::new(),
            via: Vec::new(),
            notes: Notes::default(),
        }
    }
}

impl<'a> Conjunction<'a> {
    pub fn key(&self) -> Key {
        let mut rules: Vec<Address> =
            self.parts.iter().chain(&self.undecided).map(|&rule| rule as Address).collect();
        rules.sort_unstable();
        Key(self.non_null_types() | Types::NULL, rules)
    }

    pub fn allows_null(&self) -> bool {
        self.null_added || self.types.has(Types::NULL) && self.types != Types::ALL
    }

    /// The declared types, or those that the keywords imply where none is declared.
    pub fn non_null_types(&self) -> Types {
        let uses = |keywords| self.parts.iter().any(|part| dialect::has_any(part, keywords));
        if self.types | Types::NULL != Types::ALL || !self.undecided.is_empty() {
            self.types
        } else if uses(dialect::OBJECT_KEYWORDS) || uses(&["required"]) {
            Types::OBJECT
        } else if uses(dialect::ARRAY_KEYWORDS) {
            Types::ARRAY
        } else {
            Types::ALL
        }
    }

    /// The values that every `enum` and `const` allows, if there is one.
    pub fn literals(&self) -> Option<Vec<&'a Value>> {
        let mut lists = self.parts.iter().filter_map(|part| dialect::literals(part));
        let first = lists.next()?;
        let others: Vec<HashSet<&Value>> = lists.map(HashSet::from_iter).collect();
        Some(first.iter().filter(|value| others.iter().all(|list| list.contains(value))).collect())
    }
}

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
