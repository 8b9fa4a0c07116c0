//! Stand-ins for a server, so that tests need none.
//!
//! Each gives an ordinary client: a [`Fake`] is its transport, and [`record`] and [`replay`] are
//! middleware.

mod fake;
mod recording;

pub use self::fake::Fake;
pub use self::recording::{record, replay};
