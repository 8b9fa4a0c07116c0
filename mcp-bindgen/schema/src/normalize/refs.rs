//! Finds what each `$ref` points at. Nothing is ever fetched.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::shape::Origin;

/// A subschema's identity: where it is, not what it says.
pub type Address = *const Value;

pub struct Links<'a> {
    /// From the schema that holds a `$ref` to the schema that it means.
    targets: HashMap<Address, &'a Value>,
    origins: HashMap<Address, Origin>,
}

impl<'a> Links<'a> {
    pub fn new(root: &'a Value) -> Self {
        let mut survey = Survey::default();
        survey.walk(root, "", &mut Vec::new());

        let mut links = Self { targets: HashMap::new(), origins: HashMap::new() };
        for reference in &survey.references {
            let Some(target) = survey.resolve(root, reference) else { continue };
            let origin = match survey.names.get(&(target as Address)) {
                Some(&name) => Origin::Named(name.to_owned()),
                None if std::ptr::eq(target, root) => Origin::Root,
                None => Origin::Inline,
            };
            links.targets.insert(reference.holder, target);
            links.origins.insert(target, origin);
        }
        links
    }

    pub fn target_of(&self, holder: &Value) -> Option<&'a Value> {
        self.targets.get(&(holder as Address)).copied()
    }

    /// `None` for a schema that nothing refers to.
    pub fn origin_of(&self, schema: &Value) -> Option<&Origin> {
        self.origins.get(&(schema as Address))
    }
}

pub fn reference_in(schema: &Value) -> Option<&str> {
    ["$ref", "$dynamicRef", "$recursiveRef"].iter().find_map(|key| schema.get(key)?.as_str())
}

struct Reference<'a> {
    holder: &'a Value,
    text: &'a str,
    /// Enclosing schemas that have an `$id` or definitions, outermost first.
    scopes: Vec<&'a Value>,
}

#[derive(Default)]
struct Survey<'a> {
    references: Vec<Reference<'a>>,
    ids: HashMap<&'a str, &'a Value>,
    anchors: HashMap<&'a str, &'a Value>,
    names: HashMap<Address, &'a str>,
}

impl<'a> Survey<'a> {
    fn walk(&mut self, value: &'a Value, key: &str, scopes: &mut Vec<&'a Value>) {
        let members = match value {
            Value::Object(members) => members,
            Value::Array(items) => return items.iter().for_each(|v| self.walk(v, "", scopes)),
            _ => return,
        };
        let outer_scopes = scopes.len();
        if ["$id", "$defs", "definitions"].iter().any(|key| members.contains_key(*key)) {
            scopes.push(value);
        }
        if let Some(text) = reference_in(value) {
            self.references.push(Reference { holder: value, text, scopes: scopes.clone() });
        }
        for (name, member) in members {
            match (name.as_str(), member.as_str()) {
                ("$anchor" | "$dynamicAnchor", Some(anchor)) => {
                    self.anchors.insert(anchor, value);
                }
                ("$id" | "id", Some(id)) => {
                    match id.strip_prefix('#') {
                        Some(anchor) => self.anchors.insert(anchor, value),
                        None => self.ids.insert(id.trim_end_matches('#'), value),
                    };
                }
                _ => self.walk(member, name, scopes),
            }
            if matches!(key, "$defs" | "definitions" | "schemas") {
                self.names.insert(member, name);
            }
        }
        scopes.truncate(outer_scopes);
    }

    fn resolve(&self, root: &'a Value, reference: &Reference<'a>) -> Option<&'a Value> {
        let (resource, fragment) = reference.text.split_once('#').unwrap_or((reference.text, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self.anchors.get(&*fragment).copied();
        }
        if !resource.is_empty() {
            return self.ids.get(resource)?.pointer(&fragment);
        }
        // Generators that paste one schema into another leave its `$defs` behind in a property.
        let enclosing = reference.scopes.iter().rev().copied();
        let base = enclosing.clone().find(|scope| scope["$id"].is_string());
        base.into_iter().chain([root]).chain(enclosing).find_map(|scope| scope.pointer(&fragment))
    }
}

/// The JSON pointer from `root` to `wanted`.
pub fn pointer_to(root: &Value, wanted: &Value) -> Option<String> {
    if std::ptr::eq(root, wanted) {
        return Some(String::new());
    }
    match root {
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            let rest = pointer_to(member, wanted)?;
            Some(format!("/{}{rest}", key.replace('~', "~0").replace('/', "~1")))
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(format!("/{index}{}", pointer_to(item, wanted)?))),
        _ => None,
    }
}
