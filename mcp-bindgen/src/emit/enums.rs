//! String enums, constants and unions, each as the input of a macro that adds its traits.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::print::{self, doc, ident};
use super::types::{allow_if_complex, derive, is_readable, type_tokens};
use crate::model::{Branch, Guard, Server, TypeDef, UNRECOGNIZED, Variant};

pub fn strings(server: &Server, def: &TypeDef, docs: TokenStream, variants: &[Variant]) -> String {
    let name = ident(&def.name);
    let variants = variants.iter().map(|Variant { wire, name, docs }| {
        let (docs, name) = (doc(docs), ident(name));
        quote!(#docs #name = #wire,)
    });
    let traits = ["Debug", "Clone", "Copy", "PartialEq", "Eq", "Hash"];
    let traits: Vec<&str> =
        traits.into_iter().filter(|name| *name != "Copy" || !def.is_output).collect();
    let derives = derive(server, &traits);
    let (open, unrecognized) = openness(def, quote!((String)));
    let item = quote!(#docs #derives #open pub enum #name { #(#variants)* #unrecognized });
    print::in_macro("string_enum", &print::item(item))
}

pub fn constant(server: &Server, def: &TypeDef, value: &str) -> String {
    let derives = derive(server, &["Debug", "Clone", "Copy", "Default", "PartialEq", "Eq", "Hash"]);
    let name = ident(&def.name);
    let unit = print::item(quote!(#derives pub struct #name;));
    print::in_macro(
        "constant",
        &format!("{} = {};", unit.trim_end_matches([';', '\n']), Literal::string(value)),
    )
}

pub fn union(server: &Server, def: &TypeDef, docs: TokenStream, branches: &[Branch]) -> String {
    let readable = is_readable(server, def);
    let variants = branches.iter().map(|branch| {
        let (docs, name, ty) =
            (doc(&branch.docs), ident(&branch.name), type_tokens(server, &branch.ty));
        let guard = branch.guard.as_ref().filter(|_| readable).map(guard);
        quote!(#docs #name(#ty) #guard,)
    });
    let traits = ["Serialize", "Deserialize", "Debug", "Clone", "PartialEq"];
    let traits: Vec<&str> =
        traits.into_iter().filter(|name| *name != "Deserialize" || readable).collect();
    let (name, derives) = (ident(&def.name), derive(server, &traits));
    let complex = allow_if_complex(branches.iter().map(|branch| &branch.ty));
    let (open, unrecognized) = openness(def, quote!((Value) = otherwise()));
    let item = quote!(#docs #derives #open #complex pub enum #name { #(#variants)* #unrecognized });
    print::in_macro("union", &print::item(item))
}

/// An output's attribute and last variant, for what a newer server may send.
fn openness(def: &TypeDef, payload: TokenStream) -> (Option<TokenStream>, Option<TokenStream>) {
    let name = ident(UNRECOGNIZED);
    def.is_output.then(|| (quote!(#[non_exhaustive]), quote!(#name #payload,))).unzip()
}

fn guard(guard: &Guard) -> TokenStream {
    let literal = |value: &Value| match value {
        Value::String(text) => quote!(#text),
        Value::Bool(flag) => quote!(#flag),
        number => {
            let number = Literal::i64_suffixed(number.as_i64().unwrap_or_default());
            quote!(#number)
        }
    };
    match guard {
        Guard::Tagged(key, values) => {
            let values = values.iter().map(literal);
            quote!(= tagged(#key, &[#(#values),*]))
        }
        Guard::Having(keys) => quote!(= having(&[#(#keys),*])),
        Guard::Among(values) => quote!(= among(&[#(#values),*])),
    }
}
