//! The loopback address that a browser comes back to.

use std::net::Ipv4Addr;
use std::time::Duration;

use reqwest::Url;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::error::unauthorized;
use crate::Error;

const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REQUEST: usize = 64 << 10;

pub struct Callback {
    listener: TcpListener,
    url: Url,
}

impl Callback {
    pub async fn listen(port: Option<u16>) -> Result<Self, Error> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await;
        let listener =
            listener.map_err(|e| unauthorized(format!("can't listen on \"callbackPort\": {e}")))?;
        let address = listener.local_addr().map_err(unauthorized)?;
        let url = Url::parse(&format!("http://{address}/callback")).map_err(unauthorized)?;
        Ok(Self { listener, url })
    }

    pub fn url(&self) -> String {
        self.url.to_string()
    }

    /// The URL of the first request that carries `state`. Browsers make others, and idle ones.
    pub async fn wait(&self, state: Option<String>) -> Result<Url, Error> {
        let mut visits = JoinSet::new();
        let returned = async {
            loop {
                tokio::select! {
                    Ok((stream, _)) = self.listener.accept() => {
                        visits.spawn(serve(stream, self.url.clone(), state.clone()));
                    }
                    Some(visit) = visits.join_next() => {
                        if let Ok(Some(url)) = visit {
                            return Some(url);
                        }
                    }
                    else => return None,
                }
            }
        };
        let url = tokio::time::timeout(PATIENCE, returned).await.ok().flatten();
        let url = url.ok_or_else(|| unauthorized("the browser didn't come back; log in again"))?;
        match parameter(&url, "error") {
            Some(error) => Err(unauthorized(format!("the login was refused: {error}"))),
            None => Ok(url),
        }
    }
}

async fn serve(mut stream: TcpStream, base: Url, state: Option<String>) -> Option<Url> {
    let mut received = Vec::new();
    let url = loop {
        if stream.read_buf(&mut received).await.ok()? == 0 || received.len() > MAX_REQUEST {
            return None;
        }
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&received).ok()?.is_complete() {
            break base.join(request.path?).ok()?;
        }
    };
    let ours = url.path() == base.path() && parameter(&url, "state") == state;
    let (status, page) = match ours {
        true => ("200 OK", "You can close this page and go back to the terminal."),
        false => ("404 Not Found", ""),
    };
    let length = page.len();
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {length}\r\n\
         connection: close\r\n\r\n{page}"
    );
    _ = stream.write_all(response.as_bytes()).await;
    ours.then_some(url)
}

pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
