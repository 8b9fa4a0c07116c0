//! What a server may ask of its client, or tell it, and the hooks that deal with that.

mod elicitation;
mod log;
mod sampling;
mod set;

pub use self::elicitation::{Answer, Question};
pub use self::log::Log;
pub use self::sampling::{Completion, Sampling};
pub use self::set::Handlers;
