//! Turns an entry into something to launch or to dial, noting its secrets on the way.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mcp_bindgen_schema::text;

use super::variables::Variables;
use super::{ServerConfig, environment};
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
    pub cwd: Option<PathBuf>,
    pub stderr_file: Option<PathBuf>,
}

#[cfg(feature = "http")]
pub struct Remote {
    pub url: reqwest::Url,
    pub headers: reqwest::header::HeaderMap,
    #[cfg(feature = "oauth")]
    pub oauth: super::OAuth,
}

impl ServerConfig {
    /// What can be found wrong without expanding a variable.
    pub(crate) fn check(&self) -> Result<(), String> {
        let transport = self.transport.as_deref().map(|t| t.replace(['-', '_'], "").to_lowercase());
        let problem = match (transport.as_deref(), &self.command, &self.url) {
            (_, None, None) => r#"it needs a "command" or a "url""#,
            (_, Some(_), Some(_)) => r#"it has both a "command" and a "url"; remove one"#,
            _ if self.hermetic && self.inherit_env => {
                r#"it has both "hermetic" and "inheritEnv"; remove one"#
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
        let variables = Variables { project: self.project.as_deref(), secrets };
        match (&self.command, &self.url) {
            (Some(command), _) => self.launch(command, &variables).map(Endpoint::Stdio),
            #[cfg(feature = "http")]
            (_, Some(url)) => self.remote(url, &variables).map(Box::new).map(Endpoint::Http),
            _ => Err("a server with a \"url\" needs the feature `http`; turn it on".into()),
        }
    }

    fn launch(&self, command: &str, variables: &Variables<'_>) -> Result<Launch, String> {
        let project = self.project.as_deref().unwrap_or(Path::new(""));
        let path = |path: &Option<String>| -> Result<Option<PathBuf>, String> {
            path.as_ref().map(|path| Ok(project.join(variables.expand(path)?))).transpose()
        };

        let mut own = path(&self.env_file)?.map_or(Ok(Vec::new()), |file| read_env_file(&file))?;
        for (name, value) in &self.env {
            own.push((name.clone(), variables.expand(value)?));
        }
        own.iter().for_each(|(name, value)| variables.secrets.add(name, value));
        let mut env = environment::inherited(self);
        // A proxy's or an index's URL can hold a password, and a launcher can't do without it.
        for (name, value) in &env {
            let value = value.to_string_lossy();
            let login = value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
            let password = login.and_then(|(login, _)| login.rsplit(':').next());
            password.inspect(|password| variables.secrets.add(&name.to_string_lossy(), password));
        }
        env.extend(own.into_iter().map(|(name, value)| (name.into(), value.into())));

        let program = PathBuf::from(variables.expand(command)?);
        let on_path = program.components().count() == 1;
        Ok(Launch {
            program: if on_path { program } else { project.join(program) },
            args: self.args.iter().map(|arg| variables.expand(arg)).collect::<Result<_, _>>()?,
            env,
            cwd: path(&self.cwd)?.or_else(|| self.project.clone()),
            stderr_file: path(&self.stderr_file)?,
        })
    }

    #[cfg(feature = "http")]
    fn remote(&self, url: &str, variables: &Variables<'_>) -> Result<Remote, String> {
        use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

        let url = reqwest::Url::parse(&variables.expand(url)?)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("its \"url\" is not valid; write it as in https://example.com/mcp")?;
        note_url_secrets(&url, variables.secrets);

        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let value = variables.expand(value)?;
            variables.secrets.add(name, &value);
            if let Some((_scheme, credentials)) = value.split_once(' ') {
                variables.secrets.add(name, credentials);
            }
            let invalid = || format!("the header {name:?} has characters that HTTP doesn't allow");
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        }

        #[cfg(feature = "oauth")]
        let oauth = {
            let mut oauth = self.oauth.clone().unwrap_or_default();
            let texts = [&mut oauth.client_id, &mut oauth.client_secret];
            for text in texts.into_iter().flatten() {
                *text = variables.expand(text)?;
            }
            oauth.client_secret.iter().for_each(|s| variables.secrets.add("clientSecret", s));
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
    // dotenvy's own error quotes the line, secret and all.
    let malformed = |index: usize| format!("entry {} of {name} is not NAME=value", index + 1);
    // It would also read the `$b` of a password `a$b` as a variable, so it gets to see no `$`.
    let source = source.replace("\\$", "$").replace('$', "\0");
    let entries = dotenvy::from_read_iter(source.as_bytes()).enumerate();
    let restore = |(name, value): (String, String)| (name, value.replace('\0', "$"));
    entries.map(|(index, entry)| entry.map(restore).map_err(|_| malformed(index))).collect()
}
