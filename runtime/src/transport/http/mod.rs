//! Streamable HTTP: a POST for each message, whose response is a reply or a stream of events.

mod channel;
pub mod clients;
mod endpoint;
mod events;
mod headers;
mod stalls;
mod status;

pub use self::channel::Http;
pub use self::clients::Clients;
pub use self::endpoint::Endpoint;
