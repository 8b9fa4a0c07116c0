//! Calls the generator, and points its errors at the argument that caused them.

use std::path::PathBuf;

use mcp_bindgen::internal::{Request, Source};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, LitStr, Result};

use crate::input::Input;

pub fn expand(input: Input) -> Result<TokenStream> {
    let Input { visibility, module, server, source, only, deserialize_inputs } = input;
    let name_span = server.as_ref().map_or(module.span(), LitStr::span);
    let (source, source_span) = source.unwrap_or((Source::Lock, name_span));
    let request = Request {
        server: server.map_or_else(|| module.unraw().to_string(), |server| server.value()),
        source,
        only: only.as_ref().map(|globs| globs.iter().map(LitStr::value).collect()),
        deserialize_inputs,
    };

    let manifest_dir = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let manifest_dir =
        manifest_dir.ok_or_else(|| Error::new(name_span, "`mcp_server!` needs Cargo"))?;
    let inline = request.generate(&manifest_dir).map_err(|(error, glob)| {
        let glob = glob.and_then(|index| only.as_ref()?.get(index));
        Error::new(glob.map_or(source_span, LitStr::span), error)
    })?;

    let (attributes, body): (TokenStream, TokenStream) =
        (inline.attributes.parse()?, inline.body.parse()?);
    // Including a file is the only stable way to have Cargo watch it.
    let watched = inline.files_read.iter().map(|path| path.to_string_lossy());
    // Using something deprecated is the only stable way to warn.
    let warnings = inline.warnings.iter().map(|warning| {
        let used = quote_spanned!(source_span=> mcp_server_warning);
        let declared = syn::Ident::new("mcp_server_warning", source_span);
        quote!(const _: () = { #[deprecated(note = #warning)] const fn #declared() {} #used() };)
    });
    Ok(quote! {
        #attributes
        #visibility mod #module { #body }
        #(const _: &[u8] = include_bytes!(#watched);)*
        #(#warnings)*
    })
}
