//! What a parameter accepts, and how that becomes its field.

use proc_macro2::TokenStream;
use quote::quote;

use super::types::type_text;
use crate::model::{Body, Server, Ty};

/// A parameter's type, and the expression that makes the field's type of it, if one is needed.
pub struct Conversion {
    pub accepts: String,
    pub converted: Option<TokenStream>,
}

pub fn convert(server: &Server, ty: &Ty, value: TokenStream, depth: usize) -> Conversion {
    let exact = type_text(server, ty);
    let by = |accepts, converted| Conversion { accepts, converted: Some(converted) };
    if takes_into(server, ty) {
        return by(format!("impl Into<{exact}>"), quote!(#value.into()));
    }
    match ty {
        Ty::Box(inner) if depth == 0 => {
            let Conversion { accepts, converted } = convert(server, inner, value.clone(), depth);
            let inner = converted.unwrap_or(value);
            by(accepts, quote!(Box::new(#inner)))
        }
        // `impl Into` would leave the type of `None` unknown.
        Ty::Option(inner) if depth == 0 && **inner == Ty::String => {
            by("Option<&str>".into(), quote!(#value.map(Into::into)))
        }
        Ty::Vec(item) if depth < 2 => {
            let Conversion { accepts, converted } = convert(server, item, quote!(item), depth + 1);
            let list = match converted {
                Some(converted) if !is_scalar(item) => {
                    quote!(#value.into_iter().map(|item| #converted).collect())
                }
                _ => quote!(convert::list(#value)),
            };
            by(format!("impl IntoIterator<Item = {accepts}>"), list)
        }
        Ty::Map(values) if depth == 0 => {
            let Conversion { accepts, converted } = convert(server, values, quote!(v), 2);
            let converted = converted.unwrap_or(quote!(v));
            let pairs = format!("impl IntoIterator<Item = (impl Into<String>, {accepts})>");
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
            by(format!("({},)", accepts.join(", ")), quote!((#(#parts,)*)))
        }
        _ => Conversion { accepts: exact, converted: None },
    }
}

/// `ty`'s parameter, if `Into` makes a `ty` of it. That is all that `mcp::methods!` does unasked.
pub fn scalar(server: &Server, ty: &Ty) -> Option<String> {
    is_scalar(ty).then(|| accepts(server, ty))
}

/// `ty`'s parameter, if `convert::list` makes a `ty` of it.
pub fn list(server: &Server, ty: &Ty) -> Option<String> {
    matches!(ty, Ty::Vec(item) if is_scalar(item)).then(|| accepts(server, ty))
}

fn accepts(server: &Server, ty: &Ty) -> String {
    convert(server, ty, quote!(value), 0).accepts
}

fn is_scalar(ty: &Ty) -> bool {
    ty.children().is_empty()
}

fn takes_into(server: &Server, ty: &Ty) -> bool {
    match ty {
        Ty::String | Ty::Number | Ty::Value => true,
        Ty::Named(id) => matches!(server.types[*id].body, Body::Union(_)),
        _ => false,
    }
}
