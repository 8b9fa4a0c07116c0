//! An issue tracker that lives in memory.

pub mod http;
mod tracker;

pub use self::tracker::Tracker;
