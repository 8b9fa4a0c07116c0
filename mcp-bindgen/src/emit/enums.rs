//! String enums, constants and unions, each as the input of a macro that adds its traits.

use std::collections::HashSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::patterns;
use super::print::{self, doc, ident};
use super::types::{allow_if_complex, derive, is_readable, type_text};
use crate::model::{Branch, Server, Ty, TypeDef, UNRECOGNIZED, Variant};

/// What the macros for strings derive, as far as the type allows.
const STRING_TRAITS: &[&str] = &["Debug", "Clone", "Copy", "PartialEq", "Eq", "Hash"];

pub fn strings(server: &Server, def: &TypeDef, docs: TokenStream, variants: &[Variant]) -> String {
    let name = ident(&def.name);
    let variants = variants.iter().map(|Variant { wire, name, docs }| {
        let (docs, name) = (doc(docs), ident(name));
        quote!(#docs #name = #wire,)
    });
    let derives = derive(server, &[], &[STRING_TRAITS, implied_default(def)].concat());
    let other = ident(UNRECOGNIZED);
    let (open, unrecognized) =
        def.is_output.then(|| (quote!(#[non_exhaustive]), quote!(#other(String),))).unzip();
    let item = quote!(#docs #derives #open pub enum #name { #(#variants)* #unrecognized });
    print::in_macro("string_enum", &print::item(item))
}

pub fn constant(server: &Server, def: &TypeDef, value: &str) -> String {
    let derives = derive(server, &[], &[STRING_TRAITS, implied_default(def)].concat());
    let name = ident(&def.name);
    let unit = print::item(quote!(#derives pub struct #name;));
    print::in_macro(
        "constant",
        &format!("{} = {};", unit.trim_end_matches([';', '\n']), Literal::string(value)),
    )
}

pub fn union(server: &Server, def: &TypeDef, docs: TokenStream, branches: &[Branch]) -> String {
    let readable = is_readable(server, def);
    let traits = ["Serialize", "Deserialize", "Debug", "Clone", "PartialEq"];
    let traits: Vec<&str> =
        traits.into_iter().filter(|name| *name != "Deserialize" || readable).collect();
    let (name, derives) = (ident(&def.name), derive(server, &traits, implied_default(def)));
    let complex = allow_if_complex(branches.iter().map(|branch| &branch.ty));
    let open = def.is_output.then(|| quote!(#[non_exhaustive]));
    let head = print::item(quote!(#docs #derives #open #complex pub enum #name {}));

    let mut variants = String::new();
    let mut converted = HashSet::new();
    for branch in branches {
        variants += &print::doc_lines(&branch.docs);
        // Branches that differ only in constants have one type, which can convert only one way.
        if !converted.insert(&branch.ty) {
            variants += "#[from(skip)]\n";
        }
        let variant = format!("{}({})", branch.name, type_text(server, &branch.ty));
        variants += &with_patterns(server, variant, branch);
        variants += ",\n";
    }
    if def.is_output {
        variants += &format!("_ => {UNRECOGNIZED}(Value),\n");
    }
    print::in_macro(
        "union",
        &format!("{}\n{}}}", head.trim_end_matches(['}', '\n']), print::indent(&variants)),
    )
}

/// The macros implement `Default` themselves.
fn implied_default(def: &TypeDef) -> &'static [&'static str] {
    if def.has_default { &["Default"] } else { &[] }
}

/// `variant`, and what tells the decoder that a value is for it.
fn with_patterns(server: &Server, mut variant: String, branch: &Branch) -> String {
    let is_told_by_type = !branch.is_described && matches!(branch.ty, Ty::Vec(_) | Ty::Map(_));
    if let Some(tags) = branch.tags.as_ref().filter(|_| !is_told_by_type) {
        variant = patterns::after(server, &format!("{variant} = "), tags);
    }
    let whole = patterns::text(server, &branch.pattern);
    let is_implied = branch.tags.is_none() && whole == type_text(server, &branch.ty);
    if branch.is_described && !is_implied { format!("{variant} if {whole}") } else { variant }
}
