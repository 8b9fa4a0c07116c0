//! `new`, and a setter for each optional field.

use proc_macro2::TokenStream;
use quote::quote;

use super::convert::{Conversion, convert, list, scalar};
use super::print::{self, ident};
use super::types::{allow_if_complex, parse, type_tokens};
use crate::model::{Field, Presence, Server, Ty, TypeDef};

/// The most parameters that clippy lets a function have.
const MAX_PARAMETERS: usize = 7;

/// The longest line that fits between the braces of `mcp::methods! { … }`.
const MAX_INLINE: usize = print::WIDTH - "mcp::methods! {  }".len();

/// The fields that `new` takes: the required ones that have more than one possible value.
pub fn parameters<'a>(server: &'a Server, fields: &'a [Field]) -> impl Iterator<Item = &'a Field> {
    fields.iter().filter(|field| field.is_parameter(&server.types))
}

/// A line in `mcp::methods!` for each method that is plain enough, and the others written out.
pub fn block(server: &Server, def: &TypeDef, fields: &[Field]) -> String {
    let (mut lines, mut written) = (Vec::new(), Vec::new());
    for field in fields {
        match setter_line(server, field) {
            Some(line) => lines.push(line),
            None => written.extend(setters(server, def, field)),
        }
    }
    let mut parts = Vec::new();
    match constructor_line(server, fields, lines.len()) {
        Some(line) => lines.insert(0, line),
        None => parts.push(print::item(constructor(server, fields))),
    }
    match &lines[..] {
        [] => {}
        [only] if only.len() < MAX_INLINE => {
            parts.push(format!("mcp::methods! {{ {} }}\n", only.trim_end()));
        }
        lines => parts.push(print::in_macro("methods", &lines.concat())),
    }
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

fn setter_line(server: &Server, field: &Field) -> Option<String> {
    if field.presence != Presence::Optional || field.setter.as_ref() != Some(&field.name) {
        return None;
    }
    let ty = if let Ty::Option(ty) = &field.ty { ty } else { &field.ty };
    let takes = match scalar(server, ty) {
        Some(accepts) => format!("({accepts})"),
        None => format!("({}) => convert::list", list(server, ty)?),
    };
    let null = field.null_setter.as_ref().map(|name| format!(", {name}")).unwrap_or_default();
    Some(format!("{}{takes}{null};\n", field.name))
}

fn constructor(server: &Server, fields: &[Field]) -> TokenStream {
    let allowances = constructor_allowances(&Vec::from_iter(parameters(server, fields)));
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    for field in fields {
        let name = ident(&field.name);
        values.push(match field.presence {
            Presence::Optional => quote!(#name: None),
            Presence::Others => quote!(#name: BTreeMap::new()),
            Presence::Required if !field.is_parameter(&server.types) => {
                let constant = type_tokens(server, &field.ty);
                quote!(#name: #constant)
            }
            Presence::Required => {
                let Conversion { accepts, converted } =
                    convert(server, &field.ty, quote!(#name), 0);
                let accepts = parse(&accepts);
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
            let accepts = parse(&accepts);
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
    let (accepts, value) = (parse(&accepts), converted.unwrap_or(quote!(value)));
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
