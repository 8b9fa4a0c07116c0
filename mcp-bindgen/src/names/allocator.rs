//! Hands out names that don't collide, and that stay what they were.

use std::collections::{HashMap, HashSet};

use super::{Key, Memory, Record};

/// Something that needs a name.
pub struct Claim<'a> {
    /// What it is. A type that several tools use is several things.
    pub keys: &'a [Key<'a>],
    /// The namespaces in which the name must be its alone.
    pub scopes: &'a [usize],
}

/// What the lock calls the one namespace of [`Allocator::name_all`]. A type that several tools use
/// has several such names.
pub struct Namespace {
    pub name: String,
    /// What comes before an applicant's key in its pin.
    pub prefix: String,
}

impl Namespace {
    fn key<'a>(&'a self, holder: &'a str) -> Key<'a> {
        Key { namespace: &self.name, holder, pin: format!("{}{holder}", self.prefix) }
    }
}

/// Something that needs a name in just one namespace.
pub struct Applicant {
    pub key: String,
    pub wishes: Vec<String>,
    /// Whether its wish is spelt as its source is, which lets it choose first.
    pub exact: bool,
}

impl Applicant {
    pub fn new(key: String, wish: String, exact: bool) -> Self {
        Self { key, wishes: vec![wish], exact }
    }
}

/// The names of one family of namespaces. Every [`Allocator::recall`] comes first, then
/// [`Allocator::reserve`], then [`Allocator::choose`], so that a newcomer takes nobody's name.
pub struct Allocator<'a> {
    memory: &'a Memory,
    reserved: &'a [&'a str],
    taken: HashMap<String, HashSet<usize>>,
    /// Where numbering left off, for each stem.
    numbered: HashMap<String, usize>,
}

impl<'a> Allocator<'a> {
    pub fn new(memory: &'a Memory, reserved: &'a [&'a str]) -> Self {
        Self { memory, reserved, taken: HashMap::new(), numbered: HashMap::new() }
    }

    /// The name that `claim` had, if it can still have it.
    pub fn recall(&mut self, claim: &Claim<'_>) -> Option<String> {
        let name = claim.keys.iter().find_map(|key| self.memory.name(key))?;
        // The lock is a file that anyone may have edited, and a name becomes code and a path.
        let is_plain =
            name.trim_start_matches("r#").chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_plain && syn::parse_str::<syn::Ident>(name).is_ok() && self.take(name, claim.scopes))
            .then(|| name.clone())
    }

    /// Keeps the names that `namespace` has had from newcomers, though their holders are absent.
    pub fn reserve(&mut self, namespace: &str, scope: usize) {
        for name in self.memory.reserved.get(namespace).into_iter().flat_map(|n| n.values()) {
            self.take(name, &[scope]);
        }
    }

    /// `recalled`, else the first of `wishes` that is free, else the last with a number.
    pub fn choose(
        &mut self,
        claim: &Claim<'_>,
        recalled: Option<String>,
        wishes: &[String],
        record: &mut Record,
    ) -> String {
        let free = || wishes.iter().find(|wish| self.take(wish, claim.scopes)).cloned();
        let name = recalled.or_else(free).unwrap_or_else(|| self.number(wishes, claim.scopes));
        for key in claim.keys {
            record.hold(key.namespace, key.holder, &name);
            if self.memory.names.contains_key(&key.pin) {
                record.mark_used(&key.pin);
            }
            if wishes.first() != Some(&name) {
                record.pins.names.insert(key.pin.clone(), name.clone());
            }
        }
        name
    }

    /// The names of `all`, in their order.
    pub fn name_all(
        &mut self,
        all: &[Applicant],
        namespaces: &[Namespace],
        record: &mut Record,
    ) -> Vec<String> {
        let keys: Vec<Vec<Key<'_>>> =
            all.iter().map(|one| namespaces.iter().map(|n| n.key(&one.key)).collect()).collect();
        let claim = |index: usize| Claim { keys: &keys[index], scopes: &[0] };
        let mut recalled: Vec<_> = (0..all.len()).map(|index| self.recall(&claim(index))).collect();
        namespaces.iter().for_each(|namespace| self.reserve(&namespace.name, 0));
        let mut order: Vec<usize> = (0..all.len()).collect();
        order.sort_by_key(|&index| (!all[index].exact, &all[index].key));
        let mut names = vec![String::new(); all.len()];
        for index in order {
            names[index] =
                self.choose(&claim(index), recalled[index].take(), &all[index].wishes, record);
        }
        names
    }

    pub fn take(&mut self, name: &str, scopes: &[usize]) -> bool {
        if self.reserved.contains(&name) {
            return false;
        }
        let holders = self.taken.entry(name.to_owned()).or_default();
        let free = scopes.iter().all(|scope| !holders.contains(scope));
        if free {
            holders.extend(scopes);
        }
        free
    }

    fn number(&mut self, wishes: &[String], scopes: &[usize]) -> String {
        let last =
            wishes.iter().rfind(|wish| !self.reserved.contains(&wish.as_str())).or(wishes.last());
        let stem = last.map_or("", |wish| wish.trim_start_matches("r#").trim_end_matches('_'));
        let needs_gap =
            stem.starts_with(char::is_lowercase) || stem.ends_with(|c: char| c.is_ascii_digit());
        let counter = format!("{stem} {scopes:?}");
        loop {
            let number = self.numbered.entry(counter.clone()).and_modify(|n| *n += 1).or_insert(2);
            let name = format!("{stem}{}{number}", if needs_gap { "_" } else { "" });
            if self.take(&name, scopes) {
                return name;
            }
        }
    }
}
