//! JSON-RPC over a byte stream, a message to a line.

mod duplex;
mod opener;
mod outbox;
mod reader;

pub use self::duplex::Stream;
pub use self::opener::Opener;
pub use self::reader::Source;
