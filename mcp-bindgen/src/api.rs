//! What code that was written against one set of bindings may have to change for the next.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use mcp_bindgen_schema::drift::{Change, Severity};

use crate::emit;
use crate::model::{Body, Callable, Server, TypeDef};

/// What each surviving callable's documented uses lose: items that are gone or have another type,
/// and members that a struct literal or an exhaustive match would now lack.
pub fn changes(old: &Server, new: &Server) -> Vec<Change> {
    let identity =
        |callable: &Callable| (callable.role as u8, callable.definition.name().to_owned());
    let survivors: BTreeMap<_, _> = new.callables.iter().map(|c| (identity(c), c)).collect();
    let mut changes = Vec::new();
    for before in &old.callables {
        let Some(after) = survivors.get(&identity(before)) else { continue };
        let (was, is) = (Surface::of(old, before), Surface::of(new, after));
        changes.extend(was.losses(&is).into_iter().chain(was.additions(&is)).map(|what| Change {
            name: before.definition.name().to_owned(),
            severity: Severity::Api,
            what,
        }));
    }
    changes
}

/// What a caller of one callable can rely on.
#[derive(Default)]
struct Surface {
    /// Each item that it can name, and its signature.
    items: BTreeMap<String, String>,
    /// By type: the facts that it can use without naming an item, such as a trait.
    abilities: BTreeMap<String, BTreeSet<String>>,
    /// By type: its fields or variants.
    members: BTreeMap<String, BTreeSet<String>>,
    /// The types whose members it may list in full, and what does so.
    exhaustive: BTreeMap<String, &'static str>,
}

impl Surface {
    fn of(server: &Server, callable: &Callable) -> Self {
        let output =
            callable.output.as_ref().map_or("()".to_owned(), |ty| emit::type_text(server, ty));
        let mut surface = Self::default();
        surface.items.insert(format!("{}()", callable.module), format!("Reply<{output}>"));
        for def in callable.types.iter().map(|&id| &server.types[id]) {
            surface.add(server, def);
        }
        surface
    }

    fn add(&mut self, server: &Server, def: &TypeDef) {
        let name = &def.name;
        let open = if def.is_output { "open " } else { "" };
        let (kind, members): (String, Vec<(&String, String)>) = match &def.body {
            Body::Struct(fields) => {
                let ty = |field| emit::type_text(server, &emit::stored_type(def, field));
                ("struct".into(), fields.iter().map(|field| (&field.name, ty(field))).collect())
            }
            Body::Enum(variants) => {
                (format!("{open}enum"), variants.iter().map(|v| (&v.name, String::new())).collect())
            }
            Body::Union(branches) => {
                let members = branches.iter().map(|b| (&b.name, emit::type_text(server, &b.ty)));
                (format!("{open}union"), members.collect())
            }
            Body::Constant(_) => ("constant".into(), Vec::new()),
            Body::Newtype(inner) => (emit::type_text(server, inner), Vec::new()),
        };
        self.items.insert(name.clone(), kind);
        for (member, signature) in members {
            self.items.insert(format!("{name}::{member}"), signature);
            self.members.entry(name.clone()).or_default().insert(member.clone());
        }
        if def.is_shared() {
            self.items.insert(format!("types::{name}"), String::new());
        }
        if let (Body::Struct(fields), true) = (&def.body, def.is_input) {
            let names: Vec<&str> = emit::parameters(server, fields).map(|f| &*f.name).collect();
            self.items.insert(format!("{name}::new()"), format!("new({})", names.join(", ")));
        }
        let listing = match (&def.body, def.is_output) {
            (Body::Struct(_), true) => Some("a struct literal"),
            (Body::Enum(_) | Body::Union(_), false) => Some("an exhaustive match"),
            _ => None,
        };
        self.exhaustive.extend(listing.map(|listing| (name.clone(), listing)));
        self.abilities.insert(name.clone(), abilities(server, def));
    }

    fn losses(&self, now: &Self) -> Vec<String> {
        let (mut found, mut gone) = (Vec::new(), Vec::new());
        for (item, was) in &self.items {
            match now.items.get(item) {
                Some(is) if is == was => {}
                Some(is) => found.push(format!("`{item}` is now `{is}`, was `{was}`")),
                None if gone.iter().any(|parent| item.starts_with(parent)) => {}
                None => {
                    gone.push(format!("{item}::"));
                    found.push(format!("`{item}` is gone"));
                }
            }
        }
        for (name, had) in &self.abilities {
            let lost = now.abilities.get(name).into_iter().flat_map(|has| had.difference(has));
            found.extend(lost.map(|ability| format!("`{name}` no longer {ability}")));
        }
        found
    }

    fn additions(&self, now: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for (name, listing) in &self.exhaustive {
            let is_new = |member: &&String| !self.items.contains_key(&format!("{name}::{member}"));
            for member in now.members.get(name).into_iter().flatten().filter(is_new) {
                found.push(format!("`{name}::{member}` is new, and {listing} needs it"));
            }
        }
        found
    }
}

/// Each completes "the type …".
fn abilities(server: &Server, def: &TypeDef) -> BTreeSet<String> {
    let all = [
        (def.has_default, "implements `Default`"),
        (def.is_output || server.deserialize_inputs, "implements `Deserialize`"),
        (def.exported, "is in the server's module"),
    ];
    let mut found: BTreeSet<String> =
        all.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| what.into()).collect();
    match &def.body {
        Body::Struct(fields) if def.is_input => {
            if fields.iter().all(|field| field.setter.as_deref() != Some("maybe")) {
                found.insert("has the `maybe` of `mcp::Maybe`".into());
            }
            let setters = fields.iter().flat_map(|field| [&field.setter, &field.null_setter]);
            found.extend(setters.flatten().map(|setter| format!("has the setter `{setter}`")));
        }
        Body::Union(branches) => {
            let mut seen = HashSet::new();
            for branch in branches.iter().filter(|branch| seen.insert(&branch.ty)) {
                let ty = emit::type_text(server, &branch.ty);
                found.insert(format!("converts `{ty}` to `{}`", branch.name));
            }
        }
        _ => {}
    }
    found
}
