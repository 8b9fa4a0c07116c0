//! OAuth, on rmcp's `auth`: logging in and out.

mod callback;
mod flows;
mod http;
mod provider;
mod store;

use std::sync::Arc;

use parking_lot::Mutex;

use self::flows::Flows;
pub(crate) use self::provider::Settings;
use self::store::Store;
use crate::config::{Endpoint, Remote};
use crate::transport::credentials::{Challenge, Credentials, Headers};
use crate::{BoxError, BoxFuture, Client, Error, ErrorKind};

impl Client {
    /// A client that logs in when the server wants it to. `hook` gets the URL that the user must
    /// open. Without it, such a call fails and names the `login` command.
    ///
    /// It has a connection of its own.
    #[must_use]
    pub fn on_login<F>(&self, hook: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), BoxError>> + Send + 'static,
    {
        let hook = Some(crate::client::boxed(hook));
        self.reconnected(|plan| plan.configured.login.on_login = hook)
    }

    /// Logs in now, through the hook of [`Client::on_login`], and stores the tokens.
    pub async fn login(&self) -> Result<(), Error> {
        let logged_in = async {
            let (remote, settings) = (self.remote()?, &self.configured.login);
            let store = Store::of(self.server_name(), &remote)?;
            let header = self.challenge_without_token().await?.and_then(|c| c.header);
            let flows = Flows::discover(&remote, header, true, store.load().ok().flatten()).await?;
            let login = match &settings.on_login {
                _ if remote.oauth.client_credentials => flows.client_credentials().await?,
                Some(hook) => flows.authorization_code(hook).await?,
                None => return Err(unauthorized("logging in needs an `on_login` hook")),
            };
            store.lock().await?.save(&login)?;
            settings.token.adopt(&login, &self.pool.secrets);
            Ok(())
        };
        logged_in.await.map_err(|error| self.pool.redact(error, None))
    }

    /// Forgets the stored tokens, and returns whether there were any.
    pub async fn logout(&self) -> Result<bool, Error> {
        self.configured.login.token.forget();
        let forgotten = async {
            let store = Store::of(self.server_name(), &self.remote()?)?;
            store.migrate()?;
            store.lock().await?.remove()
        };
        forgotten.await.map_err(|error| self.pool.redact(error, None))
    }

    /// Whether requests carry an OAuth token.
    pub fn is_logged_in(&self) -> bool {
        self.configured.login.token.get().is_some()
    }

    /// The server's 401 says where its metadata is and which scopes it wants.
    async fn challenge_without_token(&self) -> Result<Option<Challenge>, Error> {
        let anonymous = Arc::new(Anonymous::default());
        let client = self.reconnected(|plan| plan.configured.credentials = Some(anonymous.clone()));
        let connected = client.pool.connect(self.options.startup_timeout).await;
        client.close().await;
        let challenge = anonymous.0.lock().take();
        if challenge.is_some() { Ok(challenge) } else { connected.map(|_| None) }
    }

    fn remote(&self) -> Result<Remote, Error> {
        let problem = match self.pool.config()?.resolve(&self.pool.secrets) {
            Ok(Endpoint::Http(remote)) => return Ok(*remote),
            Ok(Endpoint::Stdio(_)) => {
                "a stdio server has no login; give it credentials in \"env\"".into()
            }
            Err(problem) => problem,
        };
        Err(Error::not_sent(ErrorKind::Config, problem))
    }
}

/// Sends no credentials, and keeps the challenge that this brings.
#[derive(Default)]
struct Anonymous(Mutex<Option<Challenge>>);

impl Credentials for Anonymous {
    fn headers(&self) -> BoxFuture<'_, Result<Headers, Error>> {
        Box::pin(async { Ok(Headers::new()) })
    }

    fn refused(&self, challenge: Challenge) -> BoxFuture<'_, Result<(), Error>> {
        let error = self.0.lock().insert(challenge).error.clone();
        Box::pin(async { Err(error) })
    }
}

fn unauthorized(message: impl std::fmt::Display) -> Error {
    Error::not_sent(ErrorKind::Unauthorized, message)
}
