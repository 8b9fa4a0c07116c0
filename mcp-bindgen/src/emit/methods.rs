//! `new`, and a setter for each optional field.

use proc_macro2::TokenStream;
use quote::quote;

use super::print::{self, ident};
use super::types::{allow_if_complex, type_text, type_tokens};
use crate::model::{Body, Field, Presence, Server, Ty, TypeDef};

/// The most parameters that clippy lets a function have.
const MAX_PARAMETERS: usize = 7;

/// The fields that `new` takes: the required ones that have more than one possible value.
pub fn parameters<'a>(server: &'a Server, fields: &'a [Field]) -> impl Iterator<Item = &'a Field> {
    fields
        .iter()
        .filter(|field| field.presence == Presence::Required && !is_constant(server, field))
}

fn is_constant(server: &Server, field: &Field) -> bool {
    matches!(field.ty, Ty::Named(id) if matches!(server.types[id].body, Body::Constant(_)))
}

/// A line in `mcp::methods!` for each method that is plain enough, and the others written out.
pub fn block(server: &Server, def: &TypeDef, fields: &[Field]) -> String {
    let (mut lines, mut written) = (Vec::new(), Vec::new());
    for field in fields {
        match setter_line(server, def, field) {
            Some(line) => lines.push(line),
            None => written.extend(setters(server, def, field)),
        }
    }
    let mut parts = Vec::new();
    match constructor_line(server, fields, lines.len()) {
        Some(line) => lines.insert(0, line),
        None => parts.push(print::item(constructor(server, fields))),
    }
    parts.extend((!lines.is_empty()).then(|| print::in_macro("methods", &lines.concat())));
    parts.extend(written.into_iter().map(print::item));
    format!("impl {} {{\n{}}}\n", def.name, print::indent(&parts.join("\n")))
}

/// The macro fills in the fields that it has a setter for, so it needs a line for them all.
fn constructor_line(server: &Server, fields: &[Field], setter_lines: usize) -> Option<String> {
    let required: Vec<&Field> = parameters(server, fields).collect();
    let is_whole = required.is_empty() || required.len() + setter_lines == fields.len();
    if !is_whole || !constructor_allowances(&required).is_empty() {
        return None;
    }
    let parameter =
        |field: &&Field| Some(format!("{}: {}", field.name, scalar(server, &field.ty)?));
    let parameters: Vec<String> = required.iter().map(parameter).collect::<Option<_>>()?;
    Some(print::list("new(", &parameters, ");"))
}

fn setter_line(server: &Server, def: &TypeDef, field: &Field) -> Option<String> {
    let plain = field.presence == Presence::Optional && field.setter.as_ref() == Some(&field.name);
    let ty = if let Ty::Option(ty) = &field.ty { ty } else { &field.ty };
    let accepts = match ty {
        _ if !plain || field.has_three_states(def) => return None,
        Ty::Vec(item) => format!("impl IntoIterator<Item = {}>", scalar(server, item)?),
        ty => scalar(server, ty)?,
    };
    Some(format!("{}({accepts});\n", field.name))
}

/// The parameter for a type that has no other inside it.
fn scalar(server: &Server, ty: &Ty) -> Option<String> {
    match takes_into(server, ty) {
        true => Some(format!("impl Into<{}>", type_text(server, ty))),
        false => ty.children().is_empty().then(|| type_text(server, ty)),
    }
}

fn constructor(server: &Server, fields: &[Field]) -> TokenStream {
    let allowances = constructor_allowances(&Vec::from_iter(parameters(server, fields)));
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    for field in fields {
        let name = ident(&field.name);
        values.push(match field.presence {
            Presence::Optional => quote!(#name: None),
            Presence::Others => quote!(#name: BTreeMap::new()),
            Presence::Required if is_constant(server, field) => {
                let constant = type_tokens(server, &field.ty);
                quote!(#name: #constant)
            }
            Presence::Required => {
                let Conversion { accepts, converted } =
                    convert(server, &field.ty, quote!(#name), 0);
                parameters.push(quote!(#name: #accepts));
                converted.map_or(quote!(#name), |value| quote!(#name: #value))
            }
        });
    }
    quote!(#allowances pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } })
}

fn constructor_allowances(required: &[&Field]) -> TokenStream {
    let many =
        (required.len() > MAX_PARAMETERS).then(|| quote!(#[allow(clippy::too_many_arguments)]));
    let placeholder = required.iter().any(|field| matches!(&*field.name, "foo" | "baz" | "quux"));
    let placeholder = placeholder.then(|| quote!(#[allow(clippy::disallowed_names)]));
    let complex = allow_if_complex(required.iter().map(|field| &field.ty));
    quote!(#many #placeholder #complex)
}

fn setters(server: &Server, def: &TypeDef, field: &Field) -> Vec<TokenStream> {
    let Some(method) = field.setter.as_deref().map(ident) else { return Vec::new() };
    let name = ident(&field.name);
    match (&field.ty, field.presence) {
        (Ty::Map(ty), Presence::Others) => {
            let Conversion { accepts, converted } = convert(server, ty, quote!(value), 0);
            let (value, complex) = (converted.unwrap_or(quote!(value)), allow_if_complex([&**ty]));
            vec![quote! {
                #complex
                pub fn #method(mut self, key: impl Into<String>, value: #accepts) -> Self {
                    self.#name.insert(key.into(), #value);
                    self
                }
            }]
        }
        (Ty::Option(ty), _) => {
            let set = plain_setter(server, field, ty, field.has_three_states(def));
            let null = field.null_setter.as_deref().map(ident).map(|method| {
                quote! {
                    /// Sends `null`.
                    pub fn #method(mut self) -> Self { self.#name = Some(None); self }
                }
            });
            [set].into_iter().chain(null).collect()
        }
        _ => vec![plain_setter(server, field, &field.ty, false)],
    }
}

fn plain_setter(server: &Server, field: &Field, ty: &Ty, three_states: bool) -> TokenStream {
    let setter = field.setter.as_deref().unwrap_or(&field.name);
    let (method, name) = (ident(setter), ident(&field.name));
    let Conversion { accepts, converted } = convert(server, ty, quote!(value), 0);
    let value = converted.unwrap_or(quote!(value));
    let value = if three_states { quote!(Some(#value)) } else { value };

    let operators = ["add", "sub", "mul", "div", "rem", "shl", "shr", "bitand", "bitor", "bitxor"];
    let operator =
        operators.contains(&setter).then(|| quote!(#[allow(clippy::should_implement_trait)]));
    let complex = allow_if_complex([ty]);
    quote! {
        #operator #complex
        pub fn #method(mut self, value: #accepts) -> Self { self.#name = Some(#value); self }
    }
}

/// A parameter's type, and the expression that makes the field's type of it, if one is needed.
struct Conversion {
    accepts: TokenStream,
    converted: Option<TokenStream>,
}

fn convert(server: &Server, ty: &Ty, value: TokenStream, depth: usize) -> Conversion {
    let exact = type_tokens(server, ty);
    let by = |accepts, converted| Conversion { accepts, converted: Some(converted) };
    if takes_into(server, ty) {
        return by(quote!(impl Into<#exact>), quote!(#value.into()));
    }
    match ty {
        Ty::Box(inner) if depth == 0 => {
            let Conversion { accepts, converted } = convert(server, inner, value.clone(), depth);
            let inner = converted.unwrap_or(value);
            by(accepts, quote!(Box::new(#inner)))
        }
        // `impl Into` would leave the type of `None` unknown.
        Ty::Option(inner) if depth == 0 && **inner == Ty::String => {
            by(quote!(Option<&str>), quote!(#value.map(Into::into)))
        }
        Ty::Vec(item) if depth < 2 => {
            let Conversion { accepts, converted } = convert(server, item, quote!(item), depth + 1);
            let map = match converted {
                Some(_) if takes_into(server, item) => Some(quote!(.map(Into::into))),
                converted => converted.map(|converted| quote!(.map(|item| #converted))),
            };
            by(
                quote!(impl IntoIterator<Item = #accepts>),
                quote!(#value.into_iter() #map .collect()),
            )
        }
        Ty::Map(values) if depth == 0 => {
            let Conversion { accepts, converted } = convert(server, values, quote!(v), 2);
            let converted = converted.unwrap_or(quote!(v));
            let pairs = quote!(impl IntoIterator<Item = (impl Into<String>, #accepts)>);
            by(pairs, quote!(#value.into_iter().map(|(k, v)| (k.into(), #converted)).collect()))
        }
        Ty::Tuple(items) if depth < 2 && items.iter().any(|item| takes_into(server, item)) => {
            let part = |(index, item): (usize, &Ty)| {
                let index = syn::Index::from(index);
                let Conversion { accepts, converted } =
                    convert(server, item, quote!(#value.#index), 2);
                (accepts, converted.unwrap_or(quote!(#value.#index)))
            };
            let (accepts, parts): (Vec<_>, Vec<_>) = items.iter().enumerate().map(part).unzip();
            by(quote!((#(#accepts,)*)), quote!((#(#parts,)*)))
        }
        _ => Conversion { accepts: exact, converted: None },
    }
}

fn takes_into(server: &Server, ty: &Ty) -> bool {
    match ty {
        Ty::String | Ty::Number | Ty::Value => true,
        Ty::Named(id) => matches!(server.types[*id].body, Body::Union(_)),
        _ => false,
    }
}
