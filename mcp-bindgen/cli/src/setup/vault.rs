//! Takes literal secrets out of an entry before it is written to a file that gets committed.

use std::collections::BTreeMap;

use heck::ToShoutySnakeCase;
use serde_json::Value;

use super::telltales::{holds_credentials, is_plain, is_secret_name, looks_like_key};

/// What is taken for a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Suspicion {
    /// What is called one. The user typed the rest, and can see it.
    ByName,
    /// Also whatever isn't plainly something else. Nobody has looked at an imported entry.
    ByLook,
}

pub struct Vault {
    suspicion: Suspicion,
    /// The variables in it stand for other servers' secrets.
    config: String,
    /// For each variable that the user has to set, what it stands for, and the value that it had.
    variables: BTreeMap<String, (String, String)>,
}

impl Vault {
    /// `config` is the text of the file so far.
    pub fn new(suspicion: Suspicion, config: String) -> Self {
        Self { suspicion, config, variables: BTreeMap::new() }
    }

    pub fn needs(&mut self, variables: Vec<(String, String)>) {
        self.variables
            .extend(variables.into_iter().map(|(name, what)| (name, (what, String::new()))));
    }

    /// What the user has to do before the servers can be listed.
    pub fn next_steps(&self) -> String {
        let run = "run `cargo mcp-bindgen generate`";
        let lines = self.variables.iter().map(|(name, (what, _))| format!("  {name}: {what}\n"));
        match lines.collect::<String>().as_str() {
            "" => format!("Next, {run}."),
            lines => format!("Secrets were replaced by variables. Set these, and {run}:\n{lines}"),
        }
    }

    pub fn protect(&mut self, server: &str, entry: &mut Value) {
        for (table, noun) in [("env", "variable"), ("headers", "header"), ("oauth", "setting")] {
            for (name, value) in entry[table].as_object_mut().into_iter().flatten() {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let is_public = table == "oauth" && name != "clientSecret";
                let variable =
                    if table == "env" { name.clone() } else { format!("{server}_{name}") };
                let spot = Spot { name, variable, what: format!("{server}'s {noun} {name}") };
                let protected = if is_public { text.clone() } else { self.setting(&spot, &text) };
                if protected != text {
                    *value = protected.into();
                }
            }
        }
        if let Some(Value::String(url)) = entry.get_mut("url") {
            *url = self.url(
                &Spot {
                    name: "url",
                    variable: format!("{server}_url"),
                    what: format!("{server}'s URL"),
                },
                url,
            );
        }
        let mut flag = String::new();
        for argument in entry["args"].as_array_mut().into_iter().flatten() {
            let Value::String(argument) = argument else { continue };
            let previous = std::mem::replace(&mut flag, argument.clone());
            *argument = self.argument(server, &previous, argument);
        }
        if let Some(Value::String(command)) = entry.get_mut("command") {
            *command = self.words(server, command);
        }
    }

    /// An argument, which may be a flag's value, `name=value`, `Name: value` or a line for a shell.
    fn argument(&mut self, server: &str, previous: &str, text: &str) -> String {
        let spot = |name| Spot {
            name,
            variable: format!("{server}_{name}"),
            what: format!("{server}'s argument {name}"),
        };
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let assignment = text
            .find(['=', ':'])
            .filter(|&at| is_name(&text[..at]) && !text[at..].starts_with("://"));
        match assignment {
            _ if matches!(previous, "-c" | "-lc" | "/c") && text.contains(' ') => {
                self.words(server, text)
            }
            _ if previous.starts_with('-')
                && !previous.contains('=')
                && is_secret_name(previous)
                && !text.starts_with('-') =>
            {
                self.setting(&spot(previous), text)
            }
            Some(at)
                if is_secret_name(&text[..at])
                    || matches!(previous, "--header" | "-H")
                    || !text.contains(' ') && text[at..].starts_with('=') =>
            {
                let value = text[at + 1..].trim_start();
                format!(
                    "{}{}",
                    &text[..text.len() - value.len()],
                    self.setting(&spot(&text[..at]), value)
                )
            }
            _ if holds_credentials(text) => self.hide(&spot("key"), text),
            _ if text.contains(' ') => self.words(server, text),
            _ if text.contains("://") => self.url(&spot("url"), text),
            _ if self.suspicion == Suspicion::ByLook && looks_like_key(text) => {
                self.hide(&spot("key"), text)
            }
            _ => text.to_owned(),
        }
    }

    fn words(&mut self, server: &str, line: &str) -> String {
        if !line.contains(' ') {
            return line.to_owned();
        }
        let mut previous = "";
        let protect = |word| {
            let flag = std::mem::replace(&mut previous, word);
            self.argument(
                server,
                if flag.eq_ignore_ascii_case("bearer") { "--token" } else { flag },
                word,
            )
        };
        line.split(' ').map(protect).collect::<Vec<_>>().join(" ")
    }

    /// The value of something that has a name.
    fn setting(&mut self, spot: &Spot<'_>, text: &str) -> String {
        let (scheme, value) = match text.split_once(' ') {
            Some((scheme, value))
                if ["bearer", "basic", "token"].contains(&&*scheme.to_lowercase()) =>
            {
                (&text[..=scheme.len()], value)
            }
            _ => ("", text),
        };
        let only_variables =
            value.starts_with("${") && value.ends_with('}') && !value.contains(":-");
        let is_path = value.starts_with(['/', '~'])
            && value.matches('/').count() > 1
            && !looks_like_key(&value.replace('/', ""))
            || value.starts_with("./")
            || value.get(1..3) == Some(":\\");
        if value.is_empty() || only_variables || matches!(value, "true" | "false") {
            text.to_owned()
        } else if !scheme.is_empty() || is_secret_name(spot.name) && !is_path {
            format!("{scheme}{}", self.hide(spot, value))
        } else if holds_credentials(value) {
            self.hide(spot, value)
        } else if value.contains("://") {
            self.url(spot, value)
        } else if self.suspicion == Suspicion::ByLook && !is_path && !is_plain(value) {
            self.hide(spot, value)
        } else {
            text.to_owned()
        }
    }

    fn url(&mut self, spot: &Spot<'_>, url: &str) -> String {
        let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
        // A password may hold any character, so the login is found first.
        let is_login = |text: &str| match text.split_once(':') {
            Some((user, after)) => {
                !user.contains('/')
                    && after.split('/').next().is_some_and(|port| port.parse::<u16>().is_err())
                    || !text.contains('/')
            }
            None => !text.contains(['/', '?']),
        };
        let (login, rest) = rest
            .rsplit_once('@')
            .filter(|(login, _)| is_login(login))
            .map_or((None, rest), |(login, rest)| (Some(login), rest));
        let (address, query) =
            rest.split_once('?').map_or((rest, None), |(address, query)| (address, Some(query)));
        let part = |name| Spot {
            name,
            variable: format!("{}_{name}", spot.variable),
            what: format!("the {name} in {}", spot.what),
        };

        let login = login.map_or(String::new(), |login| match login.split_once(':') {
            Some((user, password)) => {
                format!("{user}:{}@", self.setting(&part("password"), password))
            }
            None if looks_like_key(login) => self.hide(&part("key"), login) + "@",
            None => format!("{login}@"),
        });
        let by_look = self.suspicion == Suspicion::ByLook;
        let mut segment = |(index, text): (usize, &str)| {
            if by_look && index > 0 && looks_like_key(text) {
                self.hide(&part("key"), text)
            } else {
                text.to_owned()
            }
        };
        let address: Vec<String> = address.split('/').enumerate().map(&mut segment).collect();
        let mut pair = |pair| match str::split_once(pair, '=') {
            Some((name, value)) => format!("{name}={}", self.setting(&part(name), value)),
            None => pair.to_owned(),
        };
        let query = query.map_or(String::new(), |query| {
            format!("?{}", query.split('&').map(&mut pair).collect::<Vec<_>>().join("&"))
        });
        format!("{scheme}://{login}{}{query}", address.join("/"))
    }

    /// `${NAME}`, for a name that stands for nothing else.
    fn hide(&mut self, spot: &Spot<'_>, value: &str) -> String {
        let mut stem: String =
            spot.variable.to_shouty_snake_case().chars().filter(char::is_ascii).collect();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert_str(0, "MCP_");
        }
        let names =
            (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}_{number}") });
        let mut names = names.filter(|name| !self.config.contains(&format!("{name}}}")));
        let name = names
            .find(|name| self.variables.get(name).is_none_or(|(_, known)| known == value))
            .unwrap_or_default();
        self.variables.entry(name.clone()).or_insert_with(|| (spot.what.clone(), value.to_owned()));
        format!("${{{name}}}")
    }
}

/// Where a value stands.
struct Spot<'a> {
    name: &'a str,
    /// What to make a variable's name of.
    variable: String,
    /// How to describe it to the user.
    what: String,
}
