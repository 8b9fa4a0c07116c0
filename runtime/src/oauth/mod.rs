//! OAuth, on rmcp's `auth`: what to do when a server refuses the token, or the lack of one.

mod callback;
mod flows;
mod store;

use std::sync::Arc;

use reqwest::{Response, StatusCode};

use self::flows::Flows;
use self::store::Store;
use crate::config::{Endpoint, Remote};
use crate::link::Link;
use crate::transport::http::header;
use crate::{BoxError, Client, Error, ErrorKind};

/// A server that asks for ever more scopes doesn't get to send the user round for ever.
const MAX_LOGINS: u32 = 3;
const MAX_RENEWALS: u32 = 2;

/// An HTTP 401, or a 403 for want of a scope.
#[derive(Clone, Default)]
pub(crate) struct Challenge {
    header: Option<String>,
    /// The token that was refused.
    token: Option<String>,
    wants_scope: bool,
}

impl Challenge {
    pub(crate) fn refusal(response: &Response, token: Option<String>) -> Option<Error> {
        let header = header(response, "www-authenticate").map(str::to_owned);
        let wants_scope = response.status() == StatusCode::FORBIDDEN
            && header.as_ref().is_some_and(|header| header.contains("insufficient_scope"));
        if response.status() != StatusCode::UNAUTHORIZED && !wants_scope {
            return None;
        }
        let mut error = unauthorized(format!("the server answered {}", response.status()));
        error.0.challenge = Some(Self { header, token, wants_scope });
        Some(error.with_code(Some(response.status().as_u16())))
    }
}

/// What one call has tried so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tries {
    /// The first may only find the token that another process got, and that can have expired.
    renewals: u32,
    logins: u32,
}

impl Client {
    /// A clone that logs in when the server wants it to. `hook` gets the URL that the user must
    /// open. Without it, such a call fails and names the `login` command.
    #[must_use]
    pub fn on_login<F>(&self, hook: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), BoxError>> + Send + 'static,
    {
        self.with_options(|options| options.on_login = Some(crate::client::boxed(hook)))
    }

    /// Logs in now, through the hook of [`Client::on_login`], and stores the tokens.
    pub async fn login(&self) -> Result<(), Error> {
        let logged_in = async {
            let remote = remote(&self.link)?;
            let store = Store::of(&remote)?;
            let mut challenge = self.challenge_without_token().await?;
            challenge.wants_scope = true;
            let flows = Flows::discover(&remote, challenge, store.load().ok().flatten()).await?;
            let login = match &self.options.on_login {
                _ if remote.oauth.client_credentials => flows.client_credentials().await?,
                Some(hook) => flows.authorization_code(hook).await?,
                None => return Err(unauthorized("logging in needs an `on_login` hook")),
            };
            store.lock().await?.save(&login)?;
            adopt(&self.link, &login);
            Ok(())
        };
        logged_in.await.map_err(|error| self.link.publish(error, None))
    }

    /// Forgets the stored tokens, and returns whether there were any.
    pub async fn logout(&self) -> Result<bool, Error> {
        *self.link.bearer.lock() = None;
        let forgotten = async { Store::of(&remote(&self.link)?)?.lock().await?.remove() };
        forgotten.await.map_err(|error| self.link.publish(error, None))
    }

    /// Whether requests carry an OAuth token.
    pub fn is_logged_in(&self) -> bool {
        self.link.bearer.lock().is_some()
    }

    /// The server's 401 says where its metadata is and which scopes it wants.
    async fn challenge_without_token(&self) -> Result<Challenge, Error> {
        let anonymous = self.relinked(|setup| setup.anonymous = true);
        let challenge = match anonymous.link.connect(self.options.startup_timeout).await {
            Ok(_) => Challenge::default(),
            Err(mut error) => error.0.challenge.take().ok_or(error)?,
        };
        anonymous.close().await;
        Ok(challenge)
    }
}

/// Starts a connection with the stored token, if there is one.
pub(crate) fn load_token(link: &Link, remote: &Remote) -> Result<(), Error> {
    let has_own = remote.headers.contains_key("authorization") || link.bearer.lock().is_some();
    if !has_own
        && !link.setup.anonymous
        && let Ok(store) = Store::of(remote)
        && let Some(login) = store.load()?
    {
        adopt(link, &login);
    }
    Ok(())
}

/// Gets a token worth another attempt, or says how the user can.
pub(crate) async fn recover(
    client: &Client,
    mut refusal: Error,
    tries: &mut Tries,
) -> Result<(), Error> {
    let challenge = refusal.0.challenge.take().unwrap_or_default();
    let remote = Arc::new(remote(&client.link)?);
    if remote.headers.contains_key("authorization") {
        refusal.0.message.push_str("; check the \"Authorization\" header in its config");
        return Err(refusal);
    }
    let store = Store::of(&remote)?;

    store.load()?.inspect(|login| note_secrets(&client.link, login));

    if !challenge.wants_scope && tries.renewals < MAX_RENEWALS {
        // Spawned, because a refresh that is dropped half way loses the only good refresh token.
        let renewal = tokio::spawn(renew(Arc::clone(&remote), store.clone(), challenge.clone()));
        if let Some((login, fresh)) = renewal.await.map_err(unauthorized)?? {
            tries.renewals = if fresh { MAX_RENEWALS } else { tries.renewals + 1 };
            adopt(&client.link, &login);
            return Ok(());
        }
    }

    let Some(hook) = client.options.on_login.as_ref().filter(|_| tries.logins < MAX_LOGINS) else {
        if challenge.wants_scope {
            store.lock().await?.note_wanted_scopes(flows::scopes_in(&challenge, &remote))?;
        }
        let advice = format!("; run `cargo mcp-bindgen login {}`", client.server_name());
        refusal.0.message.push_str(&advice);
        return Err(refusal);
    };
    tries.logins += 1;
    // Held while the user is away, so that concurrent calls share one visit to the browser.
    let locked = store.lock().await?;
    let login = match store.load()? {
        Some(login) if login.access_token() != challenge.token.as_deref() => login,
        previous => {
            let login = Flows::discover(&remote, challenge, previous)
                .await?
                .authorization_code(hook)
                .await?;
            locked.save(&login)?;
            login
        }
    };
    adopt(&client.link, &login);
    Ok(())
}

/// Another token that needs no person, and whether it was issued just now. The lock is held from
/// the read to the write, since two refreshes with one token make a server revoke them all.
async fn renew(
    remote: Arc<Remote>,
    store: Store,
    challenge: Challenge,
) -> Result<Option<(store::Login, bool)>, Error> {
    let locked = store.lock().await?;
    let renewed = match store.load()? {
        Some(login) if login.access_token() != challenge.token.as_deref() => {
            return Ok(Some((login, false)));
        }
        previous if remote.oauth.client_credentials => {
            Some(Flows::discover(&remote, challenge, previous).await?.client_credentials().await?)
        }
        Some(login) if login.can_refresh() => {
            Flows::discover(&remote, challenge, Some(login)).await?.refresh().await?
        }
        _ => None,
    };
    renewed.as_ref().map(|login| locked.save(login)).transpose()?;
    Ok(renewed.map(|login| (login, true)))
}

fn adopt(link: &Link, login: &store::Login) {
    note_secrets(link, login);
    *link.bearer.lock() = login.access_token().map(str::to_owned);
}

fn note_secrets(link: &Link, login: &store::Login) {
    let tokens =
        ["access_token", "refresh_token", "id_token"].map(|key| login.tokens[key].as_str());
    for secret in tokens.into_iter().chain([login.client_secret.as_deref()]).flatten() {
        link.secrets.add("token", secret);
    }
}

fn remote(link: &Link) -> Result<Remote, Error> {
    let problem = match link.config()?.resolve(&link.secrets) {
        Ok(Endpoint::Http(remote)) => return Ok(*remote),
        Ok(Endpoint::Stdio(_)) => {
            "a stdio server has no login; give it credentials in \"env\"".into()
        }
        Err(problem) => problem,
    };
    Err(Error::not_sent(ErrorKind::Config, problem))
}

fn unauthorized(message: impl std::fmt::Display) -> Error {
    Error::not_sent(ErrorKind::Unauthorized, message)
}
