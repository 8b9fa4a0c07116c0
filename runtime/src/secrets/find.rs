//! The one definition of a secret: which parts of a value are one.

use std::ops::Range;

use super::names::{Role, may_name_a_file, role};
use super::{syntax, values};

/// Values nest in values, as a URL in JSON in a flag. What is deeper than this counts as a secret.
const MAX_DEPTH: usize = 12;

/// A secret within a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    /// Where it is.
    pub range: Range<usize>,
    /// What the value itself calls it, such as `url password`. Empty if it has no name there.
    pub label: String,
    /// False if it only looks like one, or has a name that a setting could have too.
    pub is_certain: bool,
}

/// The secrets in `value`, in order and apart. `name` is its variable's, header's or flag's.
pub fn find(name: Option<&str>, value: &str) -> Vec<Found> {
    let mut search = Search { whole: value, found: Vec::new() };
    search.value(name.unwrap_or_default(), "", value, 0);
    search.found
}

/// The secrets in an argument of a command, which may be the value of the argument before it.
pub fn find_in_argument(previous: &str, argument: &str) -> Vec<Found> {
    let mut search = Search { whole: argument, found: Vec::new() };
    let (name, rest) = syntax::split_name(argument);
    let is_flag = previous.starts_with('-') && !previous.contains('=');
    let is_assignment = name.starts_with('-') || matches!(previous, "-e" | "--env");
    match rest.strip_prefix('=') {
        _ if is_flag && syntax::is_dashed_credential(previous, argument) => {
            search.value(previous, previous, argument, 0);
        }
        Some(value) if is_assignment => search.value(name, name, value, 0),
        _ if is_flag && (!name.starts_with('-') || values::looks_secret(argument)) => {
            search.value(previous, previous, argument, 0);
        }
        _ => search.value("", "", argument, 0),
    }
    search.found
}

/// A credential's setting may hold the path of the file that has it.
fn names_a_file(name: &str, value: &str) -> bool {
    if !may_name_a_file(name) {
        return false;
    }
    let name = name.to_lowercase();
    let is_often_a_file = name.ends_with("credentials") || name.ends_with("key");
    let is_relative = values::is_relative_path(value) && !value.contains(char::is_uppercase);
    (values::is_path(value) || is_often_a_file && is_relative) && syntax::login(value).is_none()
}

struct Search<'a> {
    whole: &'a str,
    found: Vec<Found>,
}

impl<'a> Search<'a> {
    fn value(&mut self, name: &str, label: &str, text: &'a str, depth: usize) {
        let (text, role) = (text.trim(), role(name));
        let is_named = matches!(role, Role::Credential | Role::Ambiguous);
        // What a shell fills in.
        let is_reference = depth > 0
            && text.strip_prefix('$').is_some_and(|rest| {
                rest.starts_with(['(', '{'])
                    || rest.chars().all(|c| c.is_ascii_uppercase() || c == '_')
            });
        let credentials = syntax::after_scheme(text)
            .filter(|rest| is_named || text.starts_with("Bearer ") && !rest.contains(' '));
        // The shell's variable. Within a connection string, it is a password.
        let is_working_folder = depth == 0 && name == "PWD" && values::is_path(text);

        if text.is_empty() || is_reference || is_working_folder || values::is_mode(text) {
        } else if depth > MAX_DEPTH {
            self.push(text, label, false);
        } else if let Some(credentials) = credentials {
            self.value("token", label, credentials, depth + 1);
        } else if text.contains("PRIVATE KEY-----") && text.starts_with("-----") {
            self.push(text, label, true);
        } else if is_named && names_a_file(name, text) {
        } else if role == Role::Credential {
            self.push(text, label, true);
        } else if role == Role::Ambiguous && !text.contains("://") && !text.starts_with('{') {
            if text.parse::<u16>().is_err() || name.to_lowercase().ends_with("pin") {
                self.push(text, label, values::is_mixed(text) || values::looks_secret(text));
            }
        } else if let ("-u" | "--user", Some((_, password))) = (name, text.split_once(':'))
            && !values::is_number(password)
        {
            self.push(password, "password", true);
        } else {
            for field in syntax::fields(text) {
                match field {
                    // The start of a key, which happens to have a `=` or `:` in it.
                    (Some(start), rest) if values::looks_secret(start) && !rest.is_empty() => {
                        let range = self.range(start).start..self.range(rest).end;
                        self.word(name, label, &self.whole[range], depth);
                    }
                    (Some(inner), value) if label.starts_with("url") => {
                        self.value(inner, &format!("url {inner}"), value, depth + 1);
                    }
                    (Some(inner), value) => self.value(inner, inner, value, depth + 1),
                    (None, word) => self.word(name, label, word, depth),
                }
            }
        }
    }

    /// A value that has no names within it, unless it is a URL.
    fn word(&mut self, name: &str, label: &str, word: &'a str, depth: usize) {
        if let Some(url) = syntax::url(word) {
            return self.url(&url, depth);
        }
        if let Some((password, address)) = syntax::login(word) {
            self.push(password, "password", true);
            return self.value("host", "", address, depth + 1);
        }
        // `-p` is a password to some programs, and a port, package or project to others.
        let (name, word) = match word.strip_prefix("-p") {
            Some(joined) => ("-p", joined),
            None => (name, word),
        };
        let is_suspect = match role(name) {
            Role::Setting => values::looks_generated(word),
            _ if name == "-p" && !word.contains(['/', '@', ':', '.', '-']) => {
                values::is_mixed(word) || values::looks_secret(word)
            }
            _ => values::looks_secret(word),
        };
        if values::has_key_prefix(word) {
            self.push(word, label, true);
        } else if is_suspect && !values::is_path(word) {
            self.push(word, label, false);
        }
    }

    fn url(&mut self, url: &syntax::Url<'a>, depth: usize) {
        let is_key = |text: &str| {
            let has_mixed_run =
                values::runs(text).any(|run| run.len() >= 7 && values::is_mixed(run));
            text.len() >= 12
                && !values::is_path(text)
                && (has_mixed_run || values::looks_secret(text))
        };
        if is_key(url.user) {
            self.push(
                url.user,
                "url key",
                url.password.is_empty() || values::has_key_prefix(url.user),
            );
        }
        self.push(url.password, "url password", true);
        // Some hosts put the key in the path. What has an `@` is a package and its version.
        for segment in url.path.split('/').filter(|_| url.is_web) {
            if is_key(segment) && !segment.contains('@') {
                self.push(segment, "url key", values::has_key_prefix(segment));
            }
        }
        self.value("", "url key", url.parameters, depth + 1);
    }

    fn push(&mut self, secret: &'a str, label: &str, is_certain: bool) {
        if !secret.is_empty() {
            self.found.push(Found { range: self.range(secret), label: label.into(), is_certain });
        }
    }

    /// Where `part`, a slice of the whole value, is in it.
    fn range(&self, part: &'a str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.whole.as_ptr().addr();
        start..start + part.len()
    }
}
