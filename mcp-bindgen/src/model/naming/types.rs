//! Names types after where they stand in their tools' schemas.

use std::collections::HashSet;

use super::callable_key;
use crate::model::hoist::{Owner, Place};
use crate::model::{Body, Server, TypeDef};
use crate::names::{self, Allocator, Claim, Memory, Record};

/// The namespaces of a server's module and of `types.rs`. Those of the callables' files follow.
const INDEX: usize = 0;
const SHARED: usize = 1;
const FILES: usize = 2;

/// For each type, its position in each callable that uses it.
pub fn type_keys(server: &Server, places: &[Place]) -> Vec<Vec<String>> {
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

pub fn name_types(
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
