//! The three ways to a token.

use std::sync::Arc;

use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest,
    AuthorizationSession, ClientCredentialsConfig, CredentialStore, InMemoryCredentialStore,
    OAuthClientConfig, StoredCredentials, WWWAuthenticateParams,
};

use super::callback::{Callback, parameter};
use super::error::unauthorized;
use super::store::{self, Login};
use crate::config::Remote;
use crate::hook::Hook;
use crate::transport::http::Clients;
use crate::{BoxError, Error};

pub struct Flows<'a> {
    remote: &'a Remote,
    /// The `WWW-Authenticate` header.
    challenge: Option<String>,
    /// Whether to ask for the scopes that it names, on top of the earlier ones.
    adds_scopes: bool,
    manager: AuthorizationManager,
    metadata: AuthorizationMetadata,
    /// Where rmcp reads and leaves tokens. Ours on disk have a format of their own.
    memory: InMemoryCredentialStore,
    /// The last login, if the same issuer gave it.
    previous: Option<Login>,
}

impl<'a> Flows<'a> {
    pub async fn discover(
        remote: &'a Remote,
        clients: &Arc<Clients>,
        challenge: Option<String>,
        adds_scopes: bool,
        previous: Option<Login>,
    ) -> Result<Self, Error> {
        let mut manager = super::http::manager(&remote.url, clients).await.map_err(failed)?;
        let resolved = manager.resolve_metadata_from_challenge(challenge.as_deref()).await;
        let metadata = resolved.map_err(failed)?.metadata;
        let memory = InMemoryCredentialStore::new();
        manager.set_metadata(metadata.clone());
        manager.set_credential_store(memory.clone());

        let issuer = metadata.issuer.as_ref().unwrap_or(&metadata.token_endpoint);
        let moved = |login: &Login| login.issuer.as_ref() != Some(issuer);
        let configured = |login: &Login| Some(&login.client_id) == remote.oauth.client_id.as_ref();
        if previous.as_ref().is_some_and(|login| moved(login) && configured(login)) {
            return Err(unauthorized(format!(
                "the server now names {issuer} as its authorisation server, and the configured \
                 client is another's; if that is expected, run `cargo mcp-bindgen logout` first"
            )));
        }
        let previous = previous.filter(|login| !moved(login));
        Ok(Self { remote, challenge, adds_scopes, manager, metadata, memory, previous })
    }

    /// `None` if the user has to log in again.
    pub async fn refresh(mut self) -> Result<Option<Login>, Error> {
        let Some(login) = self.previous.take() else { return Ok(None) };
        let tokens = serde_json::from_value(login.tokens).ok();
        let stored = StoredCredentials::new(login.client_id.clone(), tokens, login.scopes, None);
        self.memory.save(stored.with_issuer(login.issuer)).await.map_err(failed)?;

        let mut client = OAuthClientConfig::new(login.client_id, self.remote.url.as_str());
        client.client_secret =
            login.client_secret.clone().or(self.remote.oauth.client_secret.clone());
        self.manager.configure_client(client).map_err(failed)?;
        match self.manager.refresh_token().await {
            Ok(_) => collect(&self.memory, login.client_secret).await.map(Some),
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    pub async fn client_credentials(mut self) -> Result<Login, Error> {
        let oauth = &self.remote.oauth;
        let (Some(client_id), Some(client_secret)) =
            (oauth.client_id.clone(), oauth.client_secret.clone())
        else {
            return Err(unauthorized(
                "\"clientCredentials\" needs \"clientId\" and \"clientSecret\"",
            ));
        };
        let (scopes, resource) = (self.scopes().await, Some(self.remote.url.to_string()));
        let config =
            ClientCredentialsConfig::ClientSecret { client_id, client_secret, scopes, resource };
        self.manager.validate_client_credentials_metadata(&config).map_err(failed)?;
        self.manager.configure_client_credentials(&config).map_err(failed)?;
        self.manager.exchange_client_credentials(&config).await.map_err(failed)?;
        collect(&self.memory, None).await
    }

    pub async fn authorization_code(
        mut self,
        open: &Hook<String, Result<(), BoxError>>,
    ) -> Result<Login, Error> {
        let oauth = &self.remote.oauth;
        let callback = Callback::listen(oauth.callback_port).await?;
        let scopes = self.scopes().await;
        let mut request = AuthorizationRequest::new(callback.url()).with_initial_scope_selection();
        let takes_documents =
            self.metadata.additional_fields.get("client_id_metadata_document_supported");
        let mut own_secret = None;
        match (&oauth.client_id, &oauth.client_metadata_url) {
            (Some(id), _) => {
                (request.client_id, request.client_secret) =
                    (Some(id.clone()), oauth.client_secret.clone());
            }
            (_, Some(url)) if takes_documents == Some(&true.into()) => {
                request.client_metadata_url = Some(url.clone());
            }
            _ => {
                let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
                let registered =
                    self.manager.register_client("mcp-bindgen", &callback.url(), &scopes).await;
                let client = registered.map_err(|error| {
                    unauthorized(format!(
                        "{error}; register a client, and set \"oauth\": {{\"clientId\": …}}"
                    ))
                })?;
                own_secret = client.client_secret;
                (request.client_id, request.client_secret) =
                    (Some(client.client_id), own_secret.clone());
            }
        }

        let session = AuthorizationSession::new(self.manager, request.with_scopes(scopes)).await;
        let session = session.map_err(|(_, error)| failed(error))?;
        let url = reqwest::Url::parse(session.get_authorization_url()).map_err(unauthorized)?;
        // The URL goes to a browser opener, which would launch whatever a scheme stands for.
        if !matches!(url.scheme(), "http" | "https") {
            return Err(unauthorized("the authorisation endpoint is not a web address"));
        }
        let state = parameter(&url, "state");
        let opened = async {
            open(url.into()).await.map_err(|e| unauthorized(format!("can't log in: {e}")))
        };
        let ((), returned) = tokio::try_join!(opened, callback.wait(state))?;
        session.handle_callback_url(returned.as_str()).await.map_err(failed)?;
        collect(&self.memory, own_secret).await
    }

    async fn scopes(&self) -> Vec<String> {
        let mut scopes = self.remote.oauth.scopes.clone();
        if scopes.is_empty() {
            scopes = self.manager.select_initial_scopes(&[]).await;
        }
        if self.adds_scopes {
            let earlier = self.previous.iter().flat_map(|login| login.scopes.clone());
            scopes.extend(earlier.chain(scopes_in(self.challenge.as_deref(), self.remote)));
            scopes.sort();
            scopes.dedup();
        }
        scopes
    }
}

pub fn scopes_in(challenge: Option<&str>, remote: &Remote) -> Vec<String> {
    let header = challenge.unwrap_or_default();
    let scope = WWWAuthenticateParams::parse(header, &remote.url).scope.unwrap_or_default();
    scope.split_whitespace().map(str::to_owned).collect()
}

async fn collect(
    memory: &InMemoryCredentialStore,
    client_secret: Option<String>,
) -> Result<Login, Error> {
    let stored =
        memory.load().await.map_err(failed)?.ok_or_else(|| unauthorized("no token came"))?;
    Ok(Login {
        version: store::VERSION,
        issuer: stored.issuer,
        client_id: stored.client_id,
        client_secret,
        tokens: serde_json::to_value(stored.token_response).map_err(unauthorized)?,
        scopes: stored.granted_scopes,
    })
}

fn failed(error: AuthError) -> Error {
    unauthorized(format!("can't log in: {error}"))
}
