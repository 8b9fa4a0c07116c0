//! One request, with its deadline and its retries.

mod attempt;
mod restart;
mod retry;
mod rounds;
mod tasks;

pub use self::attempt::{Caller, Settings, Tally};
pub use self::restart::{Observer, Pin};
pub use self::retry::run;
