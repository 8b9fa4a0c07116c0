//! Splits shell lines, headers, JSON, queries and connection strings into names and values.
//!
//! One lenient reader serves them all, since they nest in each other and nothing says which is
//! which. Every result is a slice of the input.

use super::names::{Role, role};

#[rustfmt::skip]
const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot", "apikey", "api-key", "key", "ssws"];

/// What looks like `user:password@host` and is a package or an address.
const NOT_USERS: &[&str] = &["npm", "jsr", "github", "pypi", "file", "mailto", "from", "to"];

/// The values in `text`, each with its name if it has one.
pub fn fields(text: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let start =
            rest.trim_start_matches(|c: char| c.is_whitespace() || "{}[],;&?\"'\\".contains(c));
        let before = &text[..text.len() - start.len()];
        let (name, value, after) = match named(before, start) {
            _ if start.is_empty() => return None,
            Some((name, value, after)) => (Some(name), value, after),
            None => {
                let (word, after) = unquoted(before, start, false);
                (None, word, after)
            }
        };
        rest = after;
        Some((name, value))
    })
}

/// The name and value that `text` starts with, and what follows them.
fn named<'a>(before: &str, text: &'a str) -> Option<(&'a str, &'a str, &'a str)> {
    // Windows starts a flag with a slash.
    let (name, rest) = split_name(text.strip_prefix('/').unwrap_or(text));
    let unquoted_name = rest.trim_start_matches(['\\', '"', '\'']);
    let is_json = unquoted_name.len() < rest.len();
    let sign = unquoted_name.trim_start_matches(' ');
    let value = match sign.strip_prefix(['=', ':']) {
        _ if name.is_empty() => return None,
        // A drive, a URL's scheme, and base64's padding.
        Some(_) if name.len() <= 2 && rest.starts_with(':') => return None,
        Some(value) if value.starts_with("//") && sign.starts_with(':') => return None,
        Some(value) if value.is_empty() || value.starts_with('=') => return None,
        Some(value) if sign.starts_with(':') || rest.starts_with(' ') => {
            value.trim_start_matches(' ')
        }
        Some(value) => value,
        None if name.starts_with('-') || name.eq_ignore_ascii_case("bearer") => {
            let value = unquoted_name.strip_prefix([' ', ','])?.trim_start_matches(' ');
            let next = first_word(value.trim_start_matches('"'));
            (!next.starts_with('-') || is_dashed_credential(name, next)).then_some(value)?
        }
        None => return None,
    };
    let (value, after) = match quoted(value) {
        Some(found) => found,
        None if is_json && value.starts_with("[\"") => {
            value[1..].split_once(']').unwrap_or((value, ""))
        }
        None if is_json && value.starts_with(['{', '[']) => value.split_at(0),
        None if is_json => value.split_at(value.find([',', '}', ']']).unwrap_or(value.len())),
        None if sign.starts_with(':') && login(first_word(text)).is_some() => return None,
        // A header, or a line of YAML.
        None if sign.starts_with(": ")
            && (before.is_empty() || before.ends_with(['\n', '"', '\''])) =>
        {
            let ends = |c| c == '\n' || Some(c) == opening_quote(before);
            value.split_at(value.find(ends).unwrap_or(value.len()))
        }
        None => {
            let is_first_of_many = before.is_empty()
                && value
                    .split_once(';')
                    .is_some_and(|(_, next)| split_name(next).1.starts_with('='));
            unquoted(before, value, is_first_of_many || before.trim_end().ends_with(';'))
        }
    };
    Some((name, value, after))
}

/// Whether `next` starts with a dash and is still the value of `flag`, as in `--password -x9k`.
/// Only `-v`, `--some-words` and `--some-words=…` read as the next flag there.
pub fn is_dashed_credential(flag: &str, next: &str) -> bool {
    let Some(rest) = next.strip_prefix('-') else { return false };
    let is_flag = match rest.strip_prefix('-') {
        Some(long) => {
            long.chars().take_while(|&c| c != '=').all(|c| c.is_ascii_lowercase() || c == '-')
        }
        None => rest.len() <= 1,
    };
    !is_flag && role(flag) == Role::Credential
}

pub fn split_name(text: &str) -> (&str, &str) {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len()))
}

/// No login is longer than this, and the limit keeps reading linear.
fn first_word(text: &str) -> &str {
    let start = &text[..text.floor_char_boundary(512)];
    start.split([' ', '\n', '"']).next().unwrap_or_default()
}

/// What is inside the quotes or ODBC braces that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    // JSON inside JSON has backslashes before its quotes.
    let opened = text.trim_start_matches('\\');
    let depth = text.len() - opened.len();
    let close = match opened.chars().next()? {
        quote @ ('"' | '\'') => quote,
        '{' if !opened[1..].trim_start().starts_with(['"', '\'', '\\']) => '}',
        _ => return None,
    };
    let inside = &opened[1..];
    let end = inside.match_indices(close).map(|(at, _)| at).find(|&at| {
        let backslashes = at - inside[..at].trim_end_matches('\\').len();
        backslashes % (2 * depth + 2) == depth
    });
    Some(end.map_or((inside, ""), |end| (&inside[..end - depth], &inside[end + 1..])))
}

fn opening_quote(before: &str) -> Option<char> {
    before.chars().next_back().filter(|c| matches!(c, '"' | '\''))
}

/// A value runs to a space, a closing quote, or punctuation that another `name=` follows.
fn unquoted<'a>(before: &str, text: &'a str, has_spaces: bool) -> (&'a str, &'a str) {
    let start = text.len() - after_scheme(text).map_or(text.len(), str::len);
    let is_url = split_name(text).1.starts_with("://");
    let ends = |&(at, c): &(usize, char)| match c {
        _ if at < start => false,
        ' ' => !has_spaces,
        '}' => before.starts_with('{') && at + 1 == text.len(),
        ';' | '&' | ',' | '?' if !is_url => {
            let (name, rest) = split_name(text[at + 1..].trim_start_matches(' '));
            let rest = rest.strip_prefix(' ').map_or(rest, |second| split_name(second).1);
            c == ';' && text.len() == at + 1 || !name.is_empty() && rest.starts_with('=')
        }
        _ => c.is_whitespace() || Some(c) == opening_quote(before),
    };
    text.split_at(text.char_indices().find(ends).map_or(text.len(), |(at, _)| at))
}

/// The credentials of `Bearer …` and its like.
pub fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = split_name(text);
    let is_scheme = SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme));
    Some(rest.strip_prefix(' ').filter(|_| is_scheme)?.trim_start_matches(' '))
}

/// The password of `user:password@host`, and what follows it.
pub fn login(word: &str) -> Option<(&str, &str)> {
    if let Some(rest) = word.strip_prefix("jdbc:oracle:") {
        let (login, host) = rest.rsplit_once('@')?;
        return Some((login.split_once('/')?.1, host));
    }
    let (user, rest) = word.split_once(':')?;
    let (password, host) = rest.rsplit_once('@')?;
    let is_user =
        user.split('@').all(|part| split_name(part).1.is_empty()) && !NOT_USERS.contains(&user);
    let is_version = ["sha256:", "latest"].iter().any(|start| host.starts_with(start));
    let is_login = !password.contains("://") && !password.starts_with("//") && !is_version;
    (is_login && is_user).then_some((password, host))
}

pub struct Url<'a> {
    pub is_web: bool,
    pub user: &'a str,
    pub password: &'a str,
    pub path: &'a str,
    /// The query, the fragment, and JDBC's properties.
    pub parameters: &'a str,
}

/// Unlike a strict parser, this takes a password that should have been percent-encoded.
pub fn url(word: &str) -> Option<Url<'_>> {
    let (scheme, rest) = word.split_once("://")?;
    if !scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:".contains(c)) {
        return None;
    }
    let is_web = scheme.starts_with("http") || scheme.starts_with("ws");
    // A web address may have an `@` in its path, and a database's has none.
    let stops: &[char] = if is_web { &['/', '?', '#', ';', ','] } else { &['?', ';', ','] };
    let authority_end = |from| rest[from..].find(stops).map_or(rest.len(), |at| from + at);
    let login_end = rest.find('@').filter(|&at| {
        let address = rest[..at].split(['/', '?', '#', ';']).next().unwrap_or_default();
        let port = address.rsplit_once(':').map(|(_, port)| port);
        let is_host = port.is_none_or(|port| {
            port.parse::<u16>().is_ok() && (is_web || rest[..at].contains('='))
                || port.ends_with(']')
        });
        address.len() == at || !is_host
    });
    let login_end = login_end.and_then(|at| rest[..authority_end(at)].rfind('@'));
    let (login, rest) = rest.split_at(login_end.unwrap_or(0));
    let (user, password) = login.split_once(':').unwrap_or((login, &login[..0]));
    let (address, parameters) =
        rest.split_at(rest.find(['?', '#', ';', ',']).unwrap_or(rest.len()));
    let path = &address[address.find('/').unwrap_or(address.len())..];
    Some(Url { is_web, user, password, path, parameters: parameters.trim_start_matches('#') })
}
