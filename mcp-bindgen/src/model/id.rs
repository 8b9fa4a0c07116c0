//! How types refer to each other.

/// A place in a server's list of types.
pub type TypeId = usize;
