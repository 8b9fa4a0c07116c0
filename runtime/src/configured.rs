//! The transport that a server's config describes.

#[cfg(feature = "http")]
use std::sync::Arc;

use crate::config::Endpoint;
#[cfg(feature = "http")]
use crate::transport::credentials::Credentials;
#[cfg(feature = "http")]
use crate::transport::http::{Clients, Http};
use crate::transport::{Channel, Server, Transport, stdio};
use crate::{BoxFuture, Error, ErrorKind};

#[derive(Clone, Default)]
pub struct Configured {
    #[cfg(feature = "http")]
    pub clients: Arc<Clients>,
    #[cfg(feature = "http")]
    pub credentials: Option<Arc<dyn Credentials>>,
    #[cfg(feature = "oauth")]
    pub login: crate::oauth::Settings,
}

impl Transport for Configured {
    fn open<'a>(&'a self, server: &'a Server) -> BoxFuture<'a, Result<Box<dyn Channel>, Error>> {
        Box::pin(async {
            let endpoint = server.config.resolve(&server.secrets);
            match endpoint.map_err(|problem| Error::not_sent(ErrorKind::Config, problem))? {
                Endpoint::Stdio(launch) => stdio::open(&launch, server),
                #[cfg(feature = "http")]
                Endpoint::Http(remote) => {
                    let credentials = self.credentials.clone();
                    #[cfg(feature = "oauth")]
                    let credentials = match credentials {
                        None => self.login.credentials(server, &remote)?,
                        own => own,
                    };
                    let (clients, inbox) = (Arc::clone(&self.clients), Arc::clone(&server.inbox));
                    Ok(Box::new(Http::new(&remote, clients, credentials, inbox)) as _)
                }
            }
        })
    }
}
