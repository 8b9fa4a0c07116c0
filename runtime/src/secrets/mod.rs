//! What a secret is, and keeping a server's secrets out of everything that is written.

mod catalog;
mod escapes;
mod find;
mod names;
mod patterns;
mod redact;
mod syntax;
mod values;

pub use self::find::{Found, find, find_in_argument};
pub(crate) use self::names::names_a_credential;
pub use self::redact::Secrets;
