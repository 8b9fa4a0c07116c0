//! The macro's arguments.

use mcp_bindgen::internal::{Source, did_you_mean};
use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitStr, Result, Token, Visibility, bracketed};

const ARGUMENTS: [&str; 5] = ["server", "catalog", "live", "only", "deserialize_inputs"];

pub struct Input {
    pub visibility: Visibility,
    pub module: Ident,
    pub server: Option<LitStr>,
    /// With the argument that chose it.
    pub source: Option<(Source, Span)>,
    pub only: Option<Vec<LitStr>>,
    pub deserialize_inputs: bool,
}

impl Parse for Input {
    fn parse(tokens: ParseStream<'_>) -> Result<Self> {
        let visibility = tokens.parse()?;
        let module = tokens.parse().map_err(|error| {
            Error::new(error.span(), "expected a module's name, as in `mcp_server!(github)`")
        })?;
        let mut input = Self {
            visibility,
            module,
            server: None,
            source: None,
            only: None,
            deserialize_inputs: false,
        };
        while !tokens.is_empty() {
            tokens.parse::<Token![,]>()?;
            if !tokens.is_empty() {
                input.argument(tokens)?;
            }
        }
        Ok(input)
    }
}

impl Input {
    fn argument(&mut self, tokens: ParseStream<'_>) -> Result<()> {
        let name: Ident = tokens.parse()?;
        let text = || tokens.parse::<Token![=]>().and_then(|_| tokens.parse::<LitStr>());
        let repeated = match &*name.to_string() {
            "server" => self.server.replace(text()?).is_some(),
            "catalog" => {
                let path = text()?;
                self.source.replace((Source::Catalog(path.value().into()), path.span())).is_some()
            }
            "live" => self.source.replace((Source::Live, name.span())).is_some(),
            "only" => {
                tokens.parse::<Token![=]>()?;
                let globs;
                bracketed!(globs in tokens);
                let globs = Punctuated::<LitStr, Token![,]>::parse_terminated(&globs)?;
                self.only.replace(globs.into_iter().collect()).is_some()
            }
            "deserialize_inputs" => std::mem::replace(&mut self.deserialize_inputs, true),
            other => {
                let message =
                    format!("there is no argument {other:?}{}", did_you_mean(other, ARGUMENTS));
                return Err(Error::new(name.span(), message));
            }
        };
        if repeated {
            return Err(Error::new(
                name.span(),
                "this conflicts with an earlier argument; remove one",
            ));
        }
        Ok(())
    }
}
