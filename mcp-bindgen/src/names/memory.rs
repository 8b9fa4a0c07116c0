//! What earlier bindings chose, so that later ones choose the same.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::Branches;

/// The parameters of one `new`, by their names on the wire.
pub type Signature = Vec<String>;

/// Earlier choices, by keys that say what was being named.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Memory {
    /// Names that weren't their holder's first choice, by [`Key::pin`].
    pub names: BTreeMap<String, String>,
    /// The parameters of each type's `new`.
    pub orders: BTreeMap<String, Signature>,
    /// Names that nothing else may take, by namespace and holder.
    pub reserved: BTreeMap<String, BTreeMap<String, String>>,
    /// The other signatures that each type's `new` has had, latest first.
    pub former_orders: BTreeMap<String, Vec<Signature>>,
    /// The branches that each union has or had.
    pub branches: BTreeMap<String, Branches>,
}

/// Says what is being named.
pub struct Key<'a> {
    pub namespace: &'a str,
    /// What tells it from the others in its namespace.
    pub holder: &'a str,
    /// What tells it from all else on its server.
    pub pin: String,
}

impl Memory {
    /// The name that `key` had.
    pub fn name(&self, key: &Key<'_>) -> Option<&String> {
        let reserved = self.reserved.get(key.namespace).and_then(|names| names.get(key.holder));
        reserved.or_else(|| self.names.get(&key.pin))
    }

    /// This memory, such that each of `displaced` is found again when its type is next bound.
    pub fn deferring(mut self, displaced: Vec<Displacement>) -> Self {
        for Displacement { key, old, new, .. } in displaced {
            self.orders.insert(key.clone(), new);
            self.former_orders.entry(key).or_default().insert(0, old);
        }
        self
    }

    /// Every signature that the type `key` has had, latest first.
    pub fn signatures(&self, key: &str) -> impl Iterator<Item = &Signature> + use<'_> {
        self.orders.get(key).into_iter().chain(self.former_orders.get(key).into_iter().flatten())
    }
}

/// What these bindings chose.
#[derive(Debug, Clone, Default)]
pub struct Record {
    /// For the next catalog to keep.
    pub all: Memory,
    /// For the lock: what this catalog alone wouldn't give, and what belongs to absent things.
    pub pins: Memory,
    /// Each `new` whose earlier calls would still compile, and mean something else.
    pub displaced: Vec<Displacement>,
    /// The pins that have a holder in these bindings.
    used: HashSet<String>,
}

/// A change to `new` that keeps its length, so that the compiler may not notice.
#[derive(Debug, Clone)]
pub struct Displacement {
    pub type_name: String,
    /// The key under which the type had `old`.
    pub key: String,
    pub old: Signature,
    pub new: Signature,
}

impl fmt::Display for Displacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (old, new) = (self.old.join(", "), self.new.join(", "));
        write!(f, "`{}::new({old})` becomes `new({new})`", self.type_name)
    }
}

impl Record {
    /// Notes that `holder` has `name`.
    pub fn hold(&mut self, namespace: &str, holder: &str, name: &str) {
        let names = self.all.reserved.entry(namespace.to_owned()).or_default();
        names.insert(holder.to_owned(), name.to_owned());
    }

    /// Notes that the thing which `pin` speaks of has been named.
    pub fn mark_used(&mut self, pin: &str) {
        self.used.insert(pin.to_owned());
    }

    /// Adds all that `memory` has and these bindings don't, so that it outlives its absence.
    pub fn retire(&mut self, memory: &Memory) {
        for (pin, name) in memory.names.iter().filter(|(pin, _)| !self.used.contains(*pin)) {
            self.all.names.insert(pin.clone(), name.clone());
            self.pins.names.insert(pin.clone(), name.clone());
        }
        for (namespace, earlier) in &memory.reserved {
            let present = self.all.reserved.entry(namespace.clone()).or_default();
            let retired = without_holder(earlier, present);
            if !retired.is_empty() {
                present.extend(retired.clone());
                self.pins.reserved.insert(namespace.clone(), retired);
            }
        }
        for (union, branches) in &memory.branches {
            if !self.all.branches.contains_key(union) {
                self.all.branches.insert(union.clone(), branches.clone());
                self.pins.branches.insert(union.clone(), branches.clone());
            }
        }
        for key in memory.orders.keys().chain(memory.former_orders.keys()) {
            let current = self.all.orders.get(key);
            let superseded = |old: &Signature| current.is_some_and(|new| new.len() == old.len());
            let former = memory.signatures(key).filter(|old| !old.is_empty() && !superseded(old));
            let former: Vec<Signature> = former.cloned().collect();
            if !former.is_empty() {
                // Or else the latest of the former would pass for the current one.
                self.pins.orders.extend(current.map(|order| (key.clone(), order.clone())));
                self.pins.former_orders.insert(key.clone(), former.clone());
                self.all.former_orders.insert(key.clone(), former);
            }
        }
    }
}

/// The entries of `earlier` whose names nothing in `present` has.
fn without_holder(
    earlier: &BTreeMap<String, String>,
    present: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let in_use: HashSet<&String> = present.values().collect();
    let retired = earlier.iter().filter(|(_, name)| !in_use.contains(name));
    let entry = |(holder, name): (&String, &String)| match present.contains_key(holder) {
        true => (format!("{holder}, once {name}"), name.clone()),
        false => (holder.clone(), name.clone()),
    };
    retired.map(entry).collect()
}
