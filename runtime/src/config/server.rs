//! One server's entry.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// How to reach a server and how to treat it. In a file, the keys are these names in camelCase
/// and times are in milliseconds.
///
/// `${VAR}` in a command, argument, path, URL, header or variable is expanded on connecting.
///
/// ```
/// use mcp_bindgen_runtime::ServerConfig;
///
/// let local = ServerConfig::command("uvx").args(["mcp-server-git"]).env("TZ", "UTC");
/// let hosted = ServerConfig::url("https://example.com/mcp").header("X-Api-Key", "${KEY}");
/// ```
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, expecting = "an object with a \"command\" or a \"url\"")]
#[non_exhaustive]
pub struct ServerConfig {
    /// The program of a stdio server.
    pub command: Option<String>,
    /// Its arguments.
    #[serde(deserialize_with = "text_list")]
    pub args: Vec<String>,
    /// Variables that it gets, beside those that launchers need.
    #[serde(deserialize_with = "text_map")]
    pub env: BTreeMap<String, String>,
    /// A dotenv file with more of them. `env` wins.
    pub env_file: Option<String>,
    /// Whether it gets this program's whole environment.
    pub inherit_env: bool,
    /// Whether it gets nothing but `PATH` and its own variables.
    pub hermetic: bool,
    /// Its working directory. The default is the project's folder.
    pub cwd: Option<String>,
    /// A file that its stderr is appended to.
    pub stderr_file: Option<String>,

    /// The address of a streamable HTTP server.
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    /// Headers for every request to it.
    #[serde(deserialize_with = "text_map")]
    pub headers: BTreeMap<String, String>,
    /// How to log in to it, where the defaults won't do.
    pub oauth: Option<OAuth>,

    /// How long a call may take. The default is 60 seconds.
    #[serde(deserialize_with = "milliseconds")]
    pub timeout: Option<Duration>,
    /// How long progress can keep a call alive. The default is `timeout` if that is set, else 10
    /// minutes.
    #[serde(deserialize_with = "milliseconds")]
    pub max_timeout: Option<Duration>,
    /// How long connecting may take. The default is 60 seconds.
    #[serde(deserialize_with = "milliseconds")]
    pub startup_timeout: Option<Duration>,
    /// How long a server has to exit before it is asked to, and again before it is killed. The
    /// default is 1 second.
    #[serde(deserialize_with = "milliseconds")]
    pub shutdown_timeout: Option<Duration>,
    /// The largest message to accept. The default is 64 MiB.
    pub max_message_bytes: Option<usize>,
    /// Whether its claims about its tools are believed.
    pub trust: Trust,
    /// The handshake to use. By default it is found out.
    pub lifecycle: Option<Lifecycle>,
    /// When to stop trying a server that keeps failing.
    pub circuit_breaker: Breaker,

    #[serde(rename = "type")]
    pub(crate) transport: Option<String>,
    pub(crate) enabled: Option<bool>,
    pub(crate) disabled: bool,
    /// What relative paths and `${workspaceFolder}` count from.
    #[serde(skip)]
    pub(crate) project: Option<PathBuf>,
}

impl ServerConfig {
    /// A stdio server.
    pub fn command(program: impl Into<String>) -> Self {
        Self { command: Some(program.into()), ..Self::default() }
    }

    /// A streamable HTTP server.
    pub fn url(url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::default() }
    }

    /// Adds arguments to the command.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable for the command.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Sets a header for every request.
    #[must_use]
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    /// False if the entry says `"disabled": true` or `"enabled": false`.
    pub fn is_enabled(&self) -> bool {
        !self.disabled && self.enabled != Some(false)
    }

    pub(crate) fn message_limit(&self) -> usize {
        self.max_message_bytes.unwrap_or(64 << 20)
    }
}

/// Names only: any value may be a secret.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerConfig")
            .field("command", &self.command)
            .field("env", &self.env.keys())
            .field("headers", &self.headers.keys())
            .field("trust", &self.trust)
            .finish_non_exhaustive()
    }
}

/// Whether a server's claims about its tools are believed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Trust {
    /// Its tools run without approval, and those that it calls safe to repeat are repeated.
    #[default]
    Trusted,
    /// Tools that weren't read-only when locked need approval, and no call is repeated.
    Untrusted,
}

impl<'de> Deserialize<'de> for Trust {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        // Gemini CLI writes a boolean here.
        match Value::deserialize(json)? {
            trust if trust == "trusted" || trust == true => Ok(Self::Trusted),
            trust if trust == "untrusted" || trust == false => Ok(Self::Untrusted),
            _ => Err(D::Error::custom(r#"expected "trusted" or "untrusted""#)),
        }
    }
}

/// How a connection begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Lifecycle {
    /// `initialize`, as in protocol 2025-11-25 and earlier.
    Initialize,
    /// `server/discover`, as in protocol 2026-07-28.
    Discover,
}

/// When to stop trying a server that keeps failing.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Breaker {
    /// How many transport failures in a row open the circuit. The default is 5.
    pub failures: Option<u32>,
    /// How long it then stays open. The default is 10 seconds.
    #[serde(deserialize_with = "milliseconds")]
    pub cooldown: Option<Duration>,
}

/// How to log in to a server. With nothing set, the client registers itself.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct OAuth {
    /// The id of a client that is registered already.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<String>,
    /// The URL of a client ID metadata document, for servers that take one.
    pub client_metadata_url: Option<String>,
    /// Whether the client's id and secret alone get a token, with no person involved.
    pub client_credentials: bool,
    /// The scopes to ask for. By default, those that the server names.
    #[serde(deserialize_with = "scopes")]
    pub scopes: Vec<String>,
    /// The loopback port that the browser returns to. By default, any free one.
    pub callback_port: Option<u16>,
}

/// A string, or a number or boolean that was meant as one.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        match Value::deserialize(json)? {
            Value::String(text) => Ok(Self(text)),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(scalar.to_string())),
            _ => Err(D::Error::custom("expected a string")),
        }
    }
}

fn text_list<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::<Text>::deserialize(json)?.into_iter().map(|text| text.0).collect())
}

fn text_map<'de, D: Deserializer<'de>>(json: D) -> Result<BTreeMap<String, String>, D::Error> {
    let map = BTreeMap::<String, Option<Text>>::deserialize(json)?;
    Ok(map.into_iter().filter_map(|(name, text)| Some((name, text?.0))).collect())
}

fn scopes<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(json)? {
        Value::String(joined) => Ok(joined.split_whitespace().map(str::to_owned).collect()),
        list => text_list(list).map_err(D::Error::custom),
    }
}

fn milliseconds<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Duration>, D::Error> {
    let count = Value::deserialize(json)?.as_f64().filter(|count| *count > 0.0);
    let count = count.ok_or_else(|| D::Error::custom("expected milliseconds, above zero"))?;
    Ok(Some(Duration::from_millis(count as u64)))
}
