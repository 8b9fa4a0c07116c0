//! A real server's answers, saved to a file and given again.

mod file;
mod placeholders;
mod player;
mod recorder;
mod tokens;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::player::Player;
pub(crate) use self::recorder::Recorder;
use super::Double;
use crate::request::Request;
use crate::{Bindings, Client};

/// A client like `client` that also saves each answer to `path`, without its config's secrets.
///
/// It has a connection of its own. The first answer replaces what the file held.
pub fn record<B: AsRef<Client> + From<Client>>(client: &B, path: impl Into<PathBuf>) -> B {
    let recorder = Arc::new(Recorder::new(path.into()));
    client
        .as_ref()
        .reconnected(|plan| plan.options.double = Some(Double::Recorder(recorder)))
        .into()
}

/// A client that answers from a recording, by tool and arguments.
///
/// Where the arguments held a secret, pass the same secret or its `[redacted NAME]` placeholder.
/// Calls that are alike get their answers in order, and then the last one again.
pub fn replay<B: Bindings>(path: impl AsRef<Path>) -> io::Result<B> {
    let path = path.as_ref();
    let recording = file::read(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
    Ok(Double::Player(Arc::new(Player::new(recording))).into_client(B::SERVER).into())
}

/// The JSON of all of a request's parameters, with its arguments as they are sent.
fn params(request: &Request) -> String {
    let named = request.named_params().to_string();
    let Some(arguments) = &request.arguments else { return named };
    match named.strip_prefix('{').filter(|members| *members != "}") {
        Some(members) => format!(r#"{{"arguments":{arguments},{members}"#),
        None => format!(r#"{{"arguments":{arguments}}}"#),
    }
}
