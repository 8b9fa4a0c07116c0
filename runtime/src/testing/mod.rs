//! Stand-ins for a server, so that tests need none.
//!
//! Each gives an ordinary client, whose calls take the usual path up to the point of sending.

mod fake;
mod recording;

use std::sync::Arc;

pub use self::fake::Fake;
pub use self::recording::{record, replay};
use crate::Error;
use crate::reply::RawReply;
use crate::request::Request;
use crate::secrets::Secrets;

type Answer = Result<RawReply, Error>;

#[derive(Clone)]
pub(crate) enum Double {
    Fake(Arc<fake::Server>),
    Recorder(Arc<recording::Recorder>),
    Player(Arc<recording::Player>),
}

impl Double {
    /// The answer, unless the real server is to give it.
    pub(crate) fn answer(&self, request: &Request) -> Option<Answer> {
        match self {
            Self::Fake(fake) => Some(fake.answer(request)),
            Self::Player(player) => Some(player.answer(request)),
            Self::Recorder(_) => None,
        }
    }

    /// Sees what the real server answered.
    pub(crate) fn overhear(
        &self,
        request: &Request,
        answer: Result<&RawReply, &Error>,
        secrets: &Secrets,
    ) -> Result<(), Error> {
        match self {
            Self::Recorder(recorder) => recorder.write(request, answer, secrets),
            Self::Fake(_) | Self::Player(_) => Ok(()),
        }
    }

    fn into_client(self, server: &str) -> crate::Client {
        crate::Client::new(server, crate::ServerConfig::default())
            .with_options(|options| options.double = Some(self))
    }
}
