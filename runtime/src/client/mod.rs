//! The handle that users hold.

mod connections;
mod handle;
mod settings;
mod subscription;
mod typed;

pub use self::handle::Client;
pub use self::subscription::Subscription;
pub(crate) use self::typed::forward;
pub use self::typed::{Bindings, Typed};
