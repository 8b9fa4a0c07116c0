//! Objects and maps.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::conjunction::Conjunction;
use super::reader::Reader;
use super::refs::Address;
use super::{dialect, unions};
use crate::shape::{Kind, Object, Rest, Shape};

type Properties<'a> = BTreeMap<&'a str, Vec<&'a Value>>;

impl<'a> Reader<'a> {
    pub fn object(&mut self, all: &Conjunction<'a>) -> Kind {
        let mut declared = Properties::new();
        add_properties(&mut declared, &all.parts);
        let mut fields = BTreeMap::new();
        for (name, schemas) in &declared {
            fields.insert((*name).to_owned(), self.read(schemas));
        }
        for (name, schemas) in self.conditional_properties(all) {
            if !declared.contains_key(name) {
                fields.insert(name.to_owned(), self.any_of(schemas));
            }
        }

        let rest = self.rest(all);
        let mut seen = HashSet::new();
        let required: Vec<String> = (all.parts.iter())
            .flat_map(|part| dialect::required(part))
            .filter(|name| seen.insert(*name))
            .map(str::to_owned)
            .collect();
        // A required field that allows nothing stays, so that no value is taken for this branch.
        fields.retain(|name, shape| {
            shape.kind != Kind::Never || shape.nullable || seen.contains(name.as_str())
        });
        let closed = all.parts.iter().any(|part| dialect::other_keys(part) == Some(&false.into()));
        // Where no key is described, the caller is expected to bring them.
        let rest = rest
            .or_else(|| (declared.is_empty() && !closed || all.incomplete).then(Shape::default));
        for name in required.iter().chain(all.notes.requires_one_of.iter().flatten()) {
            fields.entry(name.clone()).or_insert_with(|| rest.clone().unwrap_or_default());
        }

        match rest.map(Box::new) {
            Some(values) if fields.is_empty() => Kind::Map(values),
            Some(values) => Kind::Object(Object { fields, required, rest: Rest::Open(values) }),
            None if closed => Kind::Object(Object { fields, required, rest: Rest::Closed }),
            None => Kind::Object(Object { fields, required, rest: Rest::Unmentioned }),
        }
    }

    /// The shape of the values under keys that the schema invites without naming them.
    fn rest(&mut self, all: &Conjunction<'a>) -> Option<Shape> {
        let patterns = all.parts.iter().filter_map(|part| part["patternProperties"].as_object());
        let mut shapes: Vec<Shape> =
            patterns.flatten().map(|(_, schema)| self.read(&[schema])).collect();
        let rules: Vec<_> = all.parts.iter().filter_map(|part| dialect::other_keys(part)).collect();
        if !rules.is_empty() {
            shapes.push(self.read(&rules));
        }
        Some(unions::merge(shapes)).filter(|shape| shape.kind != Kind::Never || shape.nullable)
    }

    /// The properties of `then`, `else` and dependent schemas. Each must be possible to send.
    fn conditional_properties(&mut self, all: &Conjunction<'a>) -> Properties<'a> {
        let mut properties = Properties::new();
        let mut seen = HashSet::<Address>::new();
        let mut open = all.parts.clone();
        while let Some(part) = open.pop() {
            for schema in dialect::conditional_schemas(part).filter(|&schema| seen.insert(schema)) {
                let conditional = self.gather([schema]);
                for alternative in self.multiply_out(&conditional, usize::MAX).unwrap_or_default() {
                    add_properties(&mut properties, &alternative.parts);
                    open.extend(alternative.parts);
                }
            }
        }
        properties
    }

    pub fn any_of(&mut self, schemas: impl IntoIterator<Item = &'a Value>) -> Shape {
        unions::merge(schemas.into_iter().map(|schema| self.read(&[schema])).collect())
    }
}

fn add_properties<'a>(properties: &mut Properties<'a>, parts: &[&'a Value]) {
    for (name, schema) in parts.iter().flat_map(|part| dialect::properties(part)) {
        properties.entry(name).or_default().push(schema);
    }
}
