//! A real server's answers, saved to a file and given again.

mod file;
mod placeholders;
mod player;
mod recorder;
mod tokens;

use std::io;
use std::path::{Path, PathBuf};

use self::player::Player;
use self::recorder::Recorder;
use crate::middleware::Stage;
use crate::{Bindings, Client, ServerConfig};

/// A client like `client` that also saves each answer to `path`, without its config's secrets.
///
/// It has a connection of its own. The first answer replaces what the file held.
pub fn record<B: AsRef<Client> + From<Client>>(client: &B, path: impl Into<PathBuf>) -> B {
    let (client, recorder) = (client.as_ref().with_plan(|_| {}), Recorder::new(path.into()));
    client.with_options(|options| options.stack.set(Stage::Server, recorder)).into()
}

/// A client that answers from a recording, by tool and arguments.
///
/// Where the arguments held a secret, pass the same secret or its `[redacted NAME]` placeholder.
/// Calls that are alike get their answers in order, and then the last one again.
pub fn replay<B: Bindings>(path: impl AsRef<Path>) -> io::Result<B> {
    let path = path.as_ref();
    let recording = file::read(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
    let (client, player) =
        (Client::new(B::SERVER, ServerConfig::default()), Player::new(recording));
    Ok(client.with_options(|options| options.stack.set(Stage::Server, player)).into())
}
