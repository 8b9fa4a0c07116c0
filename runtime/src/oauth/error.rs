//! The error that every failure to log in is.

use crate::{Error, ErrorKind};

pub fn unauthorized(message: impl std::fmt::Display) -> Error {
    Error::not_sent(ErrorKind::Unauthorized, message)
}
