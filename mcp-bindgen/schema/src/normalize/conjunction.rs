//! The list of rules that a value must meet.

use std::collections::HashSet;

use serde_json::Value;

use super::dialect::{self, Types};
use super::refs::Address;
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
