//! Names every callable, type, field and variant, and fixes the order of `new`'s parameters.

use std::collections::{BTreeMap, HashSet};

use mcp_bindgen_schema::Definition;

use super::hoist::{Owner, Place};
use super::{Body, Field, Presence, Role, Server, Ty, TypeDef, UNRECOGNIZED};
use crate::lock::Lock;
use crate::names::{self, Allocator, Claim, Memory, Record};
use crate::options::ServerOptions;

/// The namespaces of a server's module and of `types.rs`. Those of the callables' files follow.
const INDEX: usize = 0;
const SHARED: usize = 1;
const FILES: usize = 2;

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

/// Names the methods, in the catalog's order. Unbound tools take part too, so that a filter changes no name.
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
    let mut things = Vec::new();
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
                    things.push((key, vec![if reserved { name + "_tool" } else { name }], exact));
                }
            }
        }
    }
    allocator.name_all(&things, record);
    let all = lists
        .into_iter()
        .flat_map(|(role, definitions, _)| definitions.iter().map(move |d| (role, d)));
    all.map(|(role, definition)| {
        (definition, record.all.names[&callable_key(role, definition)].clone())
    })
    .collect()
}

/// For each type, its position in each callable that uses it.
fn type_keys(server: &Server, places: &[Place]) -> Vec<Vec<String>> {
    let users: Vec<String> =
        server.callables.iter().map(|c| callable_key(c.role, &c.definition)).collect();
    let mut seen = HashSet::new();
    let mut key = |user: usize, path: &str| {
        let mut key = format!("{}: {path}", users[user]);
        while !seen.insert(key.clone()) {
            key.push('\'');
        }
        key
    };
    let mut keys_of = |def: &TypeDef, paths: &[String]| {
        let pairs = def.users.iter().flat_map(|&user| paths.iter().map(move |path| (user, path)));
        pairs.map(|(user, path)| key(user, path)).collect()
    };
    server.types.iter().zip(all_paths(places)).map(|(def, paths)| keys_of(def, &paths)).collect()
}

/// Every position of each type: where it was found, where it is repeated, and the same below
/// each position of its parent.
fn all_paths(places: &[Place]) -> Vec<Vec<String>> {
    const MAX_PATHS: usize = 16;
    let mut all: Vec<Vec<String>> = Vec::with_capacity(places.len());
    for place in places {
        let mut paths = Vec::new();
        for Place { parent, path, .. } in [place].into_iter().chain(&place.repeats) {
            paths.push(path.clone());
            let Some((above, known)) = parent.and_then(|id| Some((&places[id], all.get(id)?)))
            else {
                continue;
            };
            let step = path.strip_prefix(&above.path).unwrap_or(path);
            paths.extend(known[1..].iter().map(|other| format!("{other}{step}")));
        }
        paths.truncate(MAX_PATHS);
        all.push(paths);
    }
    all
}

fn name_types(
    server: &mut Server,
    places: &[Place],
    keys: &[Vec<String>],
    memory: &Memory,
    record: &mut Record,
) {
    let mut scopes = Vec::new();
    for (def, place) in server.types.iter_mut().zip(places) {
        def.exported = !def.is_shared()
            && match place.owner {
                Owner::Arguments(_) => !matches!(def.body, Body::Enum(_) | Body::Constant(_)),
                Owner::Output(_) => place.parent.is_none(),
                Owner::Definition(_) => false,
            };
        let files = def.users.iter().map(|user| FILES + user);
        scopes.push(Vec::from_iter(
            files.chain(def.exported.then_some(INDEX)).chain(def.is_shared().then_some(SHARED)),
        ));
    }
    let claim = |id: usize| Claim { keys: &keys[id], scopes: &scopes[id] };
    let mut allocator = Allocator::new(memory, names::RESERVED_FOR_TYPES);
    let mut recalled: Vec<_> = (0..places.len()).map(|id| allocator.recall(&claim(id))).collect();

    // Names are built from those of owners and parents, so these go first.
    let mut order: Vec<usize> = (0..places.len()).filter(|&id| !keys[id].is_empty()).collect();
    order.sort_by_key(|&id| match (places[id].parent, places[id].owner) {
        (None, Owner::Arguments(_)) => 0,
        (None, Owner::Definition(_)) => 1,
        (None, Owner::Output(_)) => 2,
        (Some(_), _) => 3,
    });
    for id in order {
        let wishes: Vec<String> =
            wishes(server, places, id).iter().map(|wish| capped(wish)).collect();
        server.types[id].name = allocator.choose(&claim(id), recalled[id].take(), &wishes, record);
    }
}

fn wishes(server: &Server, places: &[Place], id: usize) -> Vec<String> {
    let Place { owner, parent, word, .. } = &places[id];
    let def = &server.types[id];
    let tool = |callable: usize| names::type_name(&server.callables[callable].module);
    let prefix = match *owner {
        Owner::Arguments(callable) | Owner::Output(callable) => tool(callable),
        Owner::Definition(owner) => server.types[owner].name.clone(),
    };
    let Some(parent) = *parent else {
        return match owner {
            Owner::Arguments(_) => vec![prefix.clone(), prefix + "Args"],
            Owner::Output(_) if word.is_empty() => vec![prefix + "Output"],
            Owner::Output(_) => vec![format!("{prefix}{word}"), format!("{prefix}Output{word}")],
            Owner::Definition(_) => {
                let side = if def.is_input { "Input" } else { "Output" };
                vec![
                    names::type_name(word),
                    names::type_name(word) + side,
                    tool(def.users[0]) + word,
                ]
            }
        };
    };
    let by_parent = format!("{}{word}", server.types[parent].name);
    let parent_word = &places[parent].word;
    match def.body {
        Body::Constant(_) => vec![by_parent],
        Body::Enum(_) if !matches!(owner, Owner::Definition(_)) => {
            vec![
                names::type_name(word),
                names::type_name(&format!("{parent_word}{word}")),
                by_parent,
            ]
        }
        _ if places[parent].parent.is_none() => vec![format!("{prefix}{word}"), by_parent],
        _ => vec![format!("{prefix}{word}"), format!("{prefix}{parent_word}{word}"), by_parent],
    }
}

/// Deep nesting would otherwise double a name at each level.
fn capped(name: &str) -> String {
    name.chars().take(120).collect::<String>().trim_end_matches('_').to_owned()
}

fn name_members(def: &mut TypeDef, key: &str, memory: &Memory, record: &mut Record) {
    let mut variants = Allocator::new(memory, &[UNRECOGNIZED]);
    match &mut def.body {
        Body::Struct(fields) => name_fields(fields, def.is_input, key, memory, record),
        Body::Enum(all) => {
            let thing = |wire: &str| {
                (
                    format!("{key} = {wire}"),
                    vec![names::variant(wire)],
                    !wire.contains(char::is_uppercase),
                )
            };
            let things: Vec<_> = all.iter().map(|variant| thing(&variant.wire)).collect();
            all.iter_mut()
                .zip(variants.name_all(&things, record))
                .for_each(|(v, name)| v.name = name);
        }
        Body::Union(all) => {
            let things: Vec<_> = all
                .iter()
                .map(|b| (format!("{key} | {}", b.key), vec![b.name.clone()], false))
                .collect();
            all.iter_mut()
                .zip(variants.name_all(&things, record))
                .for_each(|(b, name)| b.name = name);
        }
        Body::Constant(_) | Body::Newtype(_) => {}
    }
}

fn name_fields(
    fields: &mut [Field],
    is_input: bool,
    key: &str,
    memory: &Memory,
    record: &mut Record,
) {
    let mut allocator = Allocator::new(memory, &[]);
    let renamed = |field: &&mut Field| !field.name.is_empty();
    for field in fields.iter_mut().filter(renamed) {
        if !allocator.take(&field.name, &[0]) {
            field.name.clear();
        }
    }
    let unnamed: Vec<&mut Field> = fields.iter_mut().filter(|field| !renamed(field)).collect();
    let thing = |field: &&mut Field| match field.presence {
        Presence::Others => (format!("{key} ~"), vec!["extra".into(), "other_keys".into()], false),
        _ => {
            let name = names::field(&field.wire);
            let exact = name.trim_start_matches("r#") == field.wire;
            (format!("{key} . {}", field.wire), vec![name], exact)
        }
    };
    let things: Vec<_> = unnamed.iter().map(thing).collect();
    unnamed
        .into_iter()
        .zip(allocator.name_all(&things, record))
        .for_each(|(f, name)| f.name = name);

    let mut setters = Vec::new();
    let mut things = Vec::new();
    for field in fields.iter_mut().filter(|field| is_input && field.presence != Presence::Required)
    {
        let bare = field.name.trim_start_matches("r#");
        let reserved = names::RESERVED_FOR_SETTERS.contains(&bare);
        let name = if reserved { format!("with_{bare}") } else { field.name.clone() };
        things.push((format!("{key} set {}", field.name), vec![name], !reserved));
        setters.push(&mut field.setter);
        if matches!(field.ty, Ty::Option(_)) && !field.null_is_default {
            things.push((
                format!("{key} null {}", field.name),
                vec![format!("{}_null", bare.trim_end_matches('_'))],
                false,
            ));
            setters.push(&mut field.null_setter);
        }
    }
    let names = Allocator::new(memory, names::RESERVED_FOR_SETTERS).name_all(&things, record);
    setters.into_iter().zip(names).for_each(|(setter, name)| *setter = Some(name));
}

/// Required fields keep the order that they had, and new ones go last.
fn order_parameters(def: &mut TypeDef, keys: &[String], memory: &Memory, record: &mut Record) {
    let (Body::Struct(fields), true) = (&mut def.body, def.is_input) else { return };
    let count = fields.iter().take_while(|field| field.presence == Presence::Required).count();
    let required = &mut fields[..count];
    let wires =
        |fields: &[Field]| fields.iter().map(|field| field.wire.clone()).collect::<Vec<_>>();
    let listed = wires(required);
    if let Some(earlier) = keys.iter().find_map(|key| memory.orders.get(key)) {
        required.sort_by_key(|field| {
            earlier.iter().position(|wire| *wire == field.wire).unwrap_or(usize::MAX)
        });
    }
    let order = wires(required);
    if order != listed {
        record.pins.orders.extend(keys.iter().map(|key| (key.clone(), order.clone())));
    }
    record.all.orders.extend(keys.iter().map(|key| (key.clone(), order.clone())));
}
