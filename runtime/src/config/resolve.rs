//! Turns an entry into something to launch or to dial, noting its secrets on the way.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mcp_bindgen_schema::text;

use super::{ServerConfig, dotenv, environment};
use crate::secrets::Secrets;

pub enum Endpoint {
    Stdio(Launch),
    #[cfg(feature = "http")]
    Http(Box<Remote>),
}

pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub stderr_file: Option<PathBuf>,
}

#[cfg(feature = "http")]
#[derive(Clone)]
pub struct Remote {
    pub url: reqwest::Url,
    pub headers: reqwest::header::HeaderMap,
    #[cfg(feature = "oauth")]
    pub oauth: super::OAuth,
}

impl ServerConfig {
    /// What can be found wrong without connecting.
    pub(crate) fn check(&self) -> Result<(), String> {
        let transport = self.transport.as_deref().map(|t| t.replace(['-', '_'], "").to_lowercase());
        let problem = match (transport.as_deref(), &self.command, &self.url) {
            (_, None, None) => r#"it needs a "command" or a "url""#,
            (_, Some(_), Some(_)) => r#"it has both a "command" and a "url"; remove one"#,
            _ if self.hermetic && self.inherit_env => {
                r#"it has both "hermetic" and "inheritEnv"; remove one"#
            }
            _ if (self.max_timeout.zip(self.timeout))
                .is_some_and(|(max, usual)| max < usual.min(Duration::from_secs(1))) =>
            {
                r#"its "maxTimeout" is under a second, and under its "timeout"; give both a unit"#
            }
            (None | Some("stdio" | "local"), Some(_), _) => return Ok(()),
            (None | Some("http" | "streamablehttp" | "remote"), _, Some(_)) => return Ok(()),
            (Some("sse"), ..) => {
                "\"type\": \"sse\" is the legacy HTTP+SSE transport, which is not supported; use \
                 the server's streamable HTTP URL, which often ends in /mcp, with \
                 \"type\": \"http\""
            }
            _ => r#""type" must be "stdio" with a "command", or "http" with a "url""#,
        };
        Err(problem.to_owned())
    }

    pub(crate) fn resolve(&self, secrets: &Secrets) -> Result<Endpoint, String> {
        if !self.is_enabled() {
            return Err("the server is disabled in its config; enable it there".into());
        }
        self.check()?;
        self.variables.iter().for_each(|(name, value)| secrets.add(name, value));
        if let Some(problem) = &self.unexpanded {
            return Err(problem.clone());
        }
        match (&self.command, &self.url) {
            (Some(command), _) => self.launch(command, secrets).map(Endpoint::Stdio),
            #[cfg(feature = "http")]
            (_, Some(url)) => self.remote(url, secrets).map(Box::new).map(Endpoint::Http),
            _ => Err("a server with a \"url\" needs the feature `http`; turn it on".into()),
        }
    }

    fn launch(&self, command: &str, secrets: &Secrets) -> Result<Launch, String> {
        let project = self.project.clone().map_or_else(program_folder, Ok)?;
        let path = |path: &Option<String>| path.as_ref().map(|path| project.join(path));

        let mut own = path(&self.env_file).map_or(Ok(Vec::new()), |file| read_env_file(&file))?;
        own.extend(self.env.clone());
        own.iter().for_each(|(name, value)| secrets.add(name, value));
        let mut env = environment::inherited(self);
        // A proxy's or an index's URL can hold a password, and a launcher can't do without it.
        for (name, value) in &env {
            let value = value.to_string_lossy();
            let login = value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
            let password = login.and_then(|(login, _)| login.rsplit(':').next());
            password.inspect(|password| secrets.add(&name.to_string_lossy(), password));
        }
        env.extend(own.into_iter().map(|(name, value)| (name.into(), value.into())));

        let program = PathBuf::from(command);
        let on_path = program.components().count() == 1;
        Ok(Launch {
            program: if on_path { program } else { project.join(program) },
            args: self.args.clone(),
            env,
            cwd: path(&self.cwd).unwrap_or(project.clone()),
            stderr_file: path(&self.stderr_file),
        })
    }

    #[cfg(feature = "http")]
    fn remote(&self, url: &str, secrets: &Secrets) -> Result<Remote, String> {
        use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

        let url = reqwest::Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("its \"url\" is not valid; write it as in https://example.com/mcp")?;
        note_url_secrets(&url, secrets);

        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            secrets.add(name, value);
            if let Some((_scheme, credentials)) = value.split_once(' ') {
                secrets.add(name, credentials);
            }
            let invalid = || format!("the header {name:?} has characters that HTTP doesn't allow");
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }

        #[cfg(feature = "oauth")]
        let oauth = {
            let oauth = self.oauth.clone().unwrap_or_default();
            oauth.client_secret.iter().for_each(|s| secrets.add("clientSecret", s));
            oauth
        };
        Ok(Remote {
            url,
            headers,
            #[cfg(feature = "oauth")]
            oauth,
        })
    }
}

#[cfg(feature = "http")]
fn note_url_secrets(url: &reqwest::Url, secrets: &Secrets) {
    /// Some hosts put the key in the path. Segments that are words are shorter than this.
    const KEY_LENGTH: usize = 12;
    let keys = url.path().split('/').filter(|segment| segment.len() >= KEY_LENGTH);
    let query = url.query().unwrap_or_default().split('&');
    let values = query.map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
    url.password().inspect(|password| secrets.add("password", password));
    for part in keys.chain(values).chain([url.username()]) {
        secrets.add("url", part);
    }
    url.query_pairs().for_each(|(_, decoded)| secrets.add("url", &decoded));
}

fn read_env_file(path: &Path) -> Result<Vec<(String, String)>, String> {
    let name = path.display();
    let source = text::read(path).map_err(|error| format!("can't read {name}: {error}"))?;
    dotenv::parse(&source).map_err(|line| format!("{name}:{}: {}", line.number, line.problem))
}

/// Without a project, paths count from here: the working directory must not choose what is launched.
fn program_folder() -> Result<PathBuf, String> {
    let mut program = std::env::current_exe()
        .map_err(|error| format!("can't tell which folder this program is in: {error}"))?;
    program.pop();
    Ok(program)
}
