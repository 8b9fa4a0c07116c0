//! The HTTP client for logging in, where rmcp's own won't do: it would use a proxy for a server on
//! loopback, and lack the user's settings.

use std::sync::Arc;

use reqwest::{Request, Url, redirect};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRedirectPolicy, OAuthHttpRequest,
};

use crate::transport::http::{Clients, clients};

const MAX_BODY: usize = 1 << 20;

pub async fn manager(
    server: &Url,
    clients: &Arc<Clients>,
) -> Result<AuthorizationManager, AuthError> {
    let (server, ours) = (server.clone(), Arc::new(Ours(Arc::clone(clients))));
    match clients::is_loopback(&server) || !clients.settings.is_empty() {
        true => AuthorizationManager::new_with_oauth_http_client(server, ours).await,
        false => AuthorizationManager::new(server).await,
    }
}

struct Ours(Arc<Clients>);

impl OAuthHttpClient for Ours {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let OAuthHttpRequest { request, redirect_policy, timeout, .. } = request;
            let mut request = Request::try_from(request)?;
            *request.timeout_mut() = timeout;
            let mut client = self.0.builder(request.url());
            if redirect_policy == OAuthHttpRedirectPolicy::Follow {
                client = client.redirect(redirect::Policy::default());
            }
            let mut response = client.build()?.execute(request).await?;
            let mut whole = http::Response::new(Vec::new());
            (*whole.status_mut(), *whole.headers_mut()) =
                (response.status(), response.headers().clone());
            while let Some(chunk) = response.chunk().await? {
                whole.body_mut().extend_from_slice(&chunk);
                if whole.body().len() > MAX_BODY {
                    return Err(format!("the reply is over {MAX_BODY} bytes").into());
                }
            }
            Ok(whole)
        })
    }
}
