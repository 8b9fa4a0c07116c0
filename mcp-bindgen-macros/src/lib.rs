//! [`mcp_server!`]: typed bindings for an MCP server, with no generated crate and no build script.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod expand;
mod input;

use proc_macro::TokenStream;

/// Declares a module with a server's `Client` and types. The crate also needs
/// `mcp-bindgen-runtime`.
///
/// ```text
/// mcp_server!(github);                  // from mcp-lock/github.json
/// mcp_server!(pub gh, catalog = "tools.json", only = ["create_issue"]);
/// mcp_server!(fs, live);                // lists the configured server now
/// ```
///
/// The first argument is the module's name, and the server's too unless `server` says otherwise.
///
/// | Argument | Meaning |
/// |---|---|
/// | `server = "name"` | The server's name in the config. |
/// | `catalog = "path"` | A saved `tools/list` answer, from the crate's folder, in place of the lock. |
/// | `live` | List the server on every build. Needs the feature `live`, or `live-http`. |
/// | `only = ["glob", …]` | The tools to bind. |
/// | `deserialize_inputs` | Inputs derive `Deserialize` too. |
///
/// The project's `mcp-bindgen.toml` applies as well.
#[proc_macro]
pub fn mcp_server(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(expand::expand).unwrap_or_else(syn::Error::into_compile_error).into()
}
