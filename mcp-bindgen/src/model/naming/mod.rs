//! Names every callable, and then its types and their members.

mod members;
mod types;

use std::collections::{BTreeMap, HashSet};

use mcp_bindgen_schema::Definition;

use self::members::{name_members, order_parameters};
use self::types::{name_types, type_keys};
use super::hoist::Place;
use super::{Role, Server};
use crate::lock::Lock;
use crate::names::{self, Allocator, Applicant, Record};
use crate::options::ServerOptions;

pub fn name_all(server: &mut Server, places: &[Place], lock: &Lock, own: &ServerOptions) {
    let mut record = Record::default();
    methods(lock, own, &mut record);
    for callable in &mut server.callables {
        callable.module =
            record.all.names[&callable_key(callable.role, &callable.definition)].clone();
    }
    let keys = type_keys(server, places);
    name_types(server, places, &keys, &lock.pins, &mut record);
    for (def, keys) in server.types.iter_mut().zip(&keys).filter(|(def, _)| !def.users.is_empty()) {
        let key = if def.is_shared() { format!("types/{}", def.name) } else { keys[0].clone() };
        name_members(def, &key, &lock.pins, &mut record);
        order_parameters(def, keys, &lock.pins, &mut record);
    }
    keep_pins_of_unbound_tools(server, lock, &mut record);
    server.names = record;
}

/// Another front end may bind them, or the filter may change back.
fn keep_pins_of_unbound_tools(server: &Server, lock: &Lock, record: &mut Record) {
    let bound: HashSet<&str> = server.tools().map(|tool| tool.definition.name()).collect();
    for tool in lock.catalog.tools.iter().filter(|tool| !bound.contains(tool.name())) {
        let prefix = callable_key(Role::Tool, tool) + ": ";
        for memory in [&mut record.all, &mut record.pins] {
            memory.names.extend(starting_with(&lock.pins.names, &prefix));
            memory.orders.extend(starting_with(&lock.pins.orders, &prefix));
        }
    }
}

fn starting_with<T: Clone>(map: &BTreeMap<String, T>, prefix: &str) -> Vec<(String, T)> {
    let entries = map.range(prefix.to_owned()..).take_while(|(key, _)| key.starts_with(prefix));
    entries.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn callable_key(role: Role, definition: &Definition) -> String {
    match role {
        Role::Tool => format!("tool {}", definition.name()),
        Role::Prompt => format!("prompt {}", definition.name()),
        Role::Template => format!("template {}", definition.name()),
    }
}

/// Names the methods, in the catalog's order. Unbound tools take part too, so that a filter
/// changes no name.
pub fn methods<'a>(
    lock: &'a Lock,
    own: &ServerOptions,
    record: &mut Record,
) -> Vec<(&'a Definition, String)> {
    let catalog = &lock.catalog;
    let lists = [
        (Role::Tool, &catalog.tools, ""),
        (Role::Prompt, &catalog.prompts, "prompt"),
        (Role::Template, &catalog.resource_templates, "resource"),
    ];
    let mut allocator = Allocator::new(&lock.pins, names::RESERVED_FOR_TOOLS);
    let mut applicants = Vec::new();
    for (role, definitions, suffix) in lists {
        for definition in definitions {
            let key = callable_key(role, definition);
            let rename = own.tools.get(definition.name()).and_then(|tool| tool.rename.as_ref());
            match rename.map(toml::Spanned::get_ref) {
                Some(name) if role == Role::Tool && allocator.take(name, &[0]) => {
                    record.all.names.insert(key, name.clone());
                }
                _ => {
                    let plain = names::item(definition.name());
                    let name = if plain.ends_with(suffix) {
                        plain
                    } else {
                        names::item(&format!("{plain} {suffix}"))
                    };
                    let exact = role == Role::Tool && name == definition.name();
                    let reserved = names::RESERVED_FOR_TOOLS.contains(&name.as_str());
                    let name = if reserved { name + "_tool" } else { name };
                    applicants.push(Applicant::new(key, name, exact));
                }
            }
        }
    }
    allocator.name_all(&applicants, record);
    let all = lists
        .into_iter()
        .flat_map(|(role, definitions, _)| definitions.iter().map(move |d| (role, d)));
    all.map(|(role, definition)| {
        (definition, record.all.names[&callable_key(role, definition)].clone())
    })
    .collect()
}
