//! Gives each branch of a union the key that it had, so that its names stay with it.
//!
//! The key that a catalog alone gives a branch depends on its neighbours and on their order.

use std::collections::{HashMap, HashSet};

use super::types::pins;
use crate::model::hoist::Place;
use crate::model::{Body, Branch, Server, TypeId};
use crate::names::{self, Branches, Memory, Record};

pub fn recall_keys(
    server: &mut Server,
    places: &mut [Place],
    memory: &Memory,
    record: &mut Record,
) {
    let mut all_pins = pins(server, places);
    // A union comes before those inside it, whose pins hold its keys.
    for id in 0..places.len() {
        let Body::Union(branches) = &mut server.types[id].body else { continue };
        let history =
            Vec::from_iter(all_pins[id].iter().filter_map(|pin| memory.branches.get(pin)));
        let changes = rekey(branches, &history);

        let mut known = history.first().copied().cloned().unwrap_or_default();
        known.extend(branches.iter().map(|branch| (branch.key.clone(), branch.identity.clone())));
        let entries = || all_pins[id].iter().map(|pin| (pin.clone(), known.clone()));
        record.all.branches.extend(entries());
        if !changes.is_empty() || known.len() > branches.len() {
            record.pins.branches.extend(entries());
        }
        if !changes.is_empty() {
            rewrite_paths(places, id, &changes);
            all_pins = pins(server, places);
        }
    }
}

/// Returns what each key that changed has become. A newcomer gets a key that no branch has had.
fn rekey(branches: &mut [Branch], history: &[&Branches]) -> HashMap<String, String> {
    let mut changes = HashMap::new();
    let Some(known) = history.first() else { return changes };
    let identities = Vec::from_iter(branches.iter().map(|branch| &branch.identity));
    let recalled = names::recognize(&identities, known);
    let mut taken: HashSet<String> = history.iter().flat_map(|it| it.keys().cloned()).collect();
    for (branch, recalled) in branches.iter_mut().zip(recalled) {
        let mut key = recalled.unwrap_or(&branch.key).clone();
        while recalled.is_none() && !taken.insert(key.clone()) {
            key.push('\'');
        }
        if key != branch.key {
            changes.insert(std::mem::replace(&mut branch.key, key.clone()), key);
        }
    }
    changes
}

/// Puts the new keys in the path of every position inside `union`.
fn rewrite_paths(places: &mut [Place], union: TypeId, changes: &HashMap<String, String>) {
    let (owner, start) = (places[union].owner, format!("{}|", places[union].path));
    let rewrite = |place: &mut Place| {
        let inside = place.path.strip_prefix(&start).filter(|_| place.owner == owner)?;
        let (key, rest) = (inside.match_indices('|'))
            .find_map(|(end, _)| Some((changes.get(&inside[..end])?, &inside[end..])))?;
        place.path = format!("{start}{key}{rest}");
        Some(())
    };
    for place in places {
        rewrite(place);
        for repeat in &mut place.repeats {
            rewrite(repeat);
        }
    }
}
