//! What code that was written against one set of bindings may have to change for the next.

use std::collections::BTreeMap;

use mcp_bindgen_schema::drift::{Change, Severity};

use crate::emit;
use crate::model::{Body, Callable, Server};

/// The Rust items of each surviving callable that are gone or have another type.
pub fn changes(old: &Server, new: &Server) -> Vec<Change> {
    let identity =
        |callable: &Callable| (callable.role as u8, callable.definition.name().to_owned());
    let survivors: BTreeMap<_, _> = new.callables.iter().map(|c| (identity(c), c)).collect();
    let mut changes = Vec::new();
    for before in &old.callables {
        let Some(after) = survivors.get(&identity(before)) else { continue };
        let now = surface(new, after);
        let mut gone: Vec<String> = Vec::new();
        for (item, was) in surface(old, before) {
            let what = match now.get(&item) {
                Some(is) if *is == was => continue,
                Some(is) => format!("`{item}` is now `{is}`, was `{was}`"),
                None if gone.iter().any(|parent| item.starts_with(parent)) => continue,
                None => {
                    gone.push(format!("{item}::"));
                    format!("`{item}` is gone")
                }
            };
            changes.push(Change {
                name: before.definition.name().to_owned(),
                severity: Severity::Api,
                what,
            });
        }
    }
    changes
}

/// Each item that a caller can name, and its signature.
fn surface(server: &Server, callable: &Callable) -> BTreeMap<String, String> {
    let output = callable.output.as_ref().map_or("()".to_owned(), |ty| emit::type_text(server, ty));
    let mut items =
        BTreeMap::from([(format!("{}()", callable.module), format!("Reply<{output}>"))]);
    for def in callable.types.iter().map(|&id| &server.types[id]) {
        let mut add = |member: &str, signature: String| {
            items.insert(format!("{}::{member}", def.name), signature)
        };
        let kind = match &def.body {
            Body::Struct(fields) => {
                for field in fields {
                    add(&field.name, emit::type_text(server, &emit::stored_type(def, field)));
                }
                if def.is_input {
                    let names: Vec<&str> =
                        emit::parameters(server, fields).map(|f| f.name.as_str()).collect();
                    add("new()", format!("new({})", names.join(", ")));
                }
                "struct".to_owned()
            }
            Body::Enum(variants) => {
                variants.iter().for_each(|variant| drop(add(&variant.name, String::new())));
                if def.is_output { "open enum" } else { "enum" }.to_owned()
            }
            Body::Union(branches) => {
                branches.iter().for_each(|b| drop(add(&b.name, emit::type_text(server, &b.ty))));
                "union".to_owned()
            }
            Body::Constant(_) => "constant".to_owned(),
            Body::Newtype(inner) => emit::type_text(server, inner),
        };
        items.insert(def.name.clone(), kind);
        if def.is_shared() {
            items.insert(format!("types::{}", def.name), String::new());
        }
    }
    items
}
