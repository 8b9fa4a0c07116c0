//! Rust names for whatever a server calls things.

mod allocator;
mod identity;
mod memory;
mod words;

pub use self::allocator::{Allocator, Applicant, Claim, Namespace};
pub use self::identity::{Branches, Identity, recognize};
pub use self::memory::{Displacement, Key, Memory, Record, Signature};
pub use self::words::{field, is_device, item, pascal, singular, type_name, variant};
use crate::options::Options;

/// What a tool's method and module can't be called: `Client`'s own methods, and its neighbours.
#[rustfmt::skip]
pub const RESERVED_FOR_TOOLS: &[&str] = &[
    "new", "default", "clone", "clone_from", "close", "configure", "deref", "as_ref", "from",
    "into", "try_from", "try_into", "to_owned", "borrow", "borrow_mut", "drop", "fmt", "read_only",
    "with_config", "with_timeout", "with_max_timeout", "with_startup_timeout",
    "with_shutdown_timeout", "with_ledger", "with_refusals", "on_progress", "on_approval",
    "on_question", "types", "mcp", "mcp_bindgen_runtime",
];

/// What generated code, and the code that its derives expand to, mean by these names.
#[rustfmt::skip]
pub const RESERVED_FOR_TYPES: &[&str] = &[
    "Self", "Client", "Output", "Reply", "Error", "Number", "Value", "BTreeMap", "Serialize",
    "Deserialize", "String", "Vec", "Box", "Option", "Some", "None", "Result", "Ok", "Err", "From",
    "Into", "IntoIterator", "Default", "Clone", "Copy", "Debug", "PartialEq", "Eq", "Hash", "Send",
    "Sync", "Sized", "AsRef", "Fn",
];

/// What a setter can't be called without hiding a constructor or a trait's method.
pub const RESERVED_FOR_SETTERS: &[&str] = &[
    "new",
    "default",
    "clone",
    "clone_from",
    "into",
    "try_into",
    "to_owned",
    "eq",
    "ne",
    "fmt",
    "serialize",
    "deserialize",
];

/// The name of a server's module.
pub fn server_module(server: &str, options: &Options) -> String {
    let name =
        options.server(server).rename.map_or_else(|| item(server), toml::Spanned::into_inner);
    let taken = ["lib", "main", "bin", "std", "core", "mcp", "mcp_bindgen_runtime"];
    if taken.contains(&name.as_str()) { name + "_" } else { name }
}
