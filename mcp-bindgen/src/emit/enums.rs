//! String enums, constants and unions, each as the input of a macro that adds its traits.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::print::{self, doc, ident};
use super::types::{allow_if_complex, derive, is_readable, type_text};
use crate::model::{Branch, Guard, Server, TypeDef, UNRECOGNIZED, Variant};

/// What the macros for strings derive, as far as the type allows.
const STRING_TRAITS: &[&str] = &["Debug", "Clone", "Copy", "PartialEq", "Eq", "Hash"];

pub fn strings(server: &Server, def: &TypeDef, docs: TokenStream, variants: &[Variant]) -> String {
    let name = ident(&def.name);
    let variants = variants.iter().map(|Variant { wire, name, docs }| {
        let (docs, name) = (doc(docs), ident(name));
        quote!(#docs #name = #wire,)
    });
    let derives = derive(server, &[], STRING_TRAITS);
    let other = ident(UNRECOGNIZED);
    let (open, unrecognized) =
        def.is_output.then(|| (quote!(#[non_exhaustive]), quote!(#other(String),))).unzip();
    let item = quote!(#docs #derives #open pub enum #name { #(#variants)* #unrecognized });
    print::in_macro("string_enum", &print::item(item))
}

pub fn constant(server: &Server, def: &TypeDef, value: &str) -> String {
    let derives = derive(server, &[], &[STRING_TRAITS, &["Default"]].concat());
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
    let (name, derives) = (ident(&def.name), derive(server, &traits, &[]));
    let complex = allow_if_complex(branches.iter().map(|branch| &branch.ty));
    let open = def.is_output.then(|| quote!(#[non_exhaustive]));
    let head = print::item(quote!(#docs #derives #open #complex pub enum #name {}));

    // Not by prettyplease, which would break a variant's type to fit its guard on the line.
    let mut variants = String::new();
    for branch in branches {
        variants += &print::doc_lines(&branch.docs);
        let variant = format!("{}({})", branch.name, type_text(server, &branch.ty));
        variants += &match branch.guard.as_ref().filter(|_| readable).map(guard) {
            Some(guard) if variant.len() + guard.len() > 88 => {
                format!("{variant} =\n    {guard},\n")
            }
            Some(guard) => format!("{variant} = {guard},\n"),
            None => format!("{variant},\n"),
        };
    }
    if def.is_output {
        variants += &format!("{UNRECOGNIZED}(Value) = otherwise(),\n");
    }
    print::in_macro(
        "union",
        &format!("{}\n{}}}", head.trim_end_matches(['}', '\n']), print::indent(&variants)),
    )
}

fn guard(guard: &Guard) -> String {
    let text = |text: &String| Literal::string(text).to_string();
    let literal = |value: &Value| match value {
        Value::String(value) => text(value),
        Value::Number(number) => format!("{number}_i64"),
        flag => flag.to_string(),
    };
    let (call, items): (_, Vec<String>) = match guard {
        Guard::Tagged(key, values) => {
            (format!("tagged({}, ", text(key)), values.iter().map(literal).collect())
        }
        Guard::Having(keys) => ("having(".into(), keys.iter().map(text).collect()),
        Guard::Among(values) => ("among(".into(), values.iter().map(text).collect()),
    };
    print::list(&format!("{call}&["), &items, "])").trim_end().replace('\n', "\n    ")
}
