//! What goes under rmcp.
//!
//! rmcp runs the protocol: handshakes, ids, `_meta`, sessions and cancellation. But it would copy
//! each payload several times over, and fail a whole result for one unknown block. So a request's
//! arguments and its reply travel beside rmcp, in an [`Exchange`], and rmcp sees stand-ins.

mod envelope;
mod exchange;
#[cfg(feature = "http")]
pub mod http;
mod outline;
pub mod patience;
pub mod process;
pub mod stdio;
mod switchboard;

pub use self::envelope::reply_from;
pub use self::exchange::{Event, Exchange, Request};
pub use self::switchboard::Switchboard;

/// A stray byte in a reply costs one character, not the call.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}
