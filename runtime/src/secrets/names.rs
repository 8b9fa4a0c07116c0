//! What the name of a variable, header, flag or parameter says about its value.

/// What a name says about its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// `GITHUB_TOKEN`, `--api-key`.
    Credential,
    /// `MAPS_KEY`, `--auth`: a credential as often as not.
    Ambiguous,
    /// `DEBUG`, or no name at all.
    Unknown,
    /// `AWS_PROFILE`, `SORT_KEY`, `--no-auth`.
    Setting,
}

/// These count at the end of a longer word too, as in `PGPASSWORD`.
#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "secret", "token", "credential", "credentials",
    "authorization", "apikey", "accesskey", "secretkey", "privatekey", "sshpass", "mnemonic",
];

/// These count only as a name's last word.
const SHORT_CREDENTIALS: &[&str] =
    &["pass", "pwd", "pw", "pat", "jwt", "bearer", "cookie", "creds"];

#[rustfmt::skip]
const AMBIGUOUS: &[&str] = &[
    "key", "keys", "auth", "session", "sessionid", "sig", "signature", "pin", "salt", "secrets",
    "passwords", "cookies", "phrase",
];

#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "license", "signing", "encryption", "master", "auth",
    "app", "account", "client", "admin", "subscription",
];

#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "sort", "order", "group", "partition", "primary", "foreign", "unique", "index", "range", "row",
    "cache", "lookup", "routing", "object", "project", "space", "issue", "public", "id", "name",
];

/// A last word that says what the value is.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "file", "path", "dir", "directory", "folder", "root", "home", "sock", "socket", "url", "uri",
    "endpoint", "host", "hostname", "domain", "port", "name", "user", "username", "email", "id",
    "ref", "profile", "region", "zone", "project", "org", "tenant", "workspace", "namespace",
    "context", "cluster", "bucket", "database", "schema", "table", "branch", "repo", "tag", "image",
    "model", "version", "env", "environment", "stage", "type", "mode", "method", "provider",
    "format", "level", "scope", "scopes", "prefix", "header", "limit", "length", "size", "count",
    "ttl", "timeout", "expiry", "enabled", "required", "stdin", "command", "helper", "sha256",
    "ids", "vault", "store", "cache", "backend", "location", "filename", "filepath",
];

/// Credentials that programs often read from a file.
const KEPT_IN_FILES: &[&str] = &["credential", "credentials", "creds", "privatekey"];

/// How a user says that a variable is a secret.
const SECRET_ENDINGS: &[&str] = &["_TOKEN", "_SECRET", "_PASSWORD"];

/// A first word that makes a switch of the rest.
const SWITCHES: &[&str] =
    &["no", "use", "skip", "enable", "disable", "allow", "require", "ask", "show", "max", "min"];

pub fn role(name: &str) -> Role {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let Some((&last, before)) = words.split_last() else { return Role::Unknown };
    let key_is = |kinds: &[&str]| last == "key" && before.last().is_some_and(|w| kinds.contains(w));
    let mentions_one = before.iter().any(|&word| is_credential(word) || word == "key");
    let is_switch = before.first().is_some_and(|first| SWITCHES.contains(first));

    if SECRET_ENDINGS.iter().any(|end| name.ends_with(end)) {
        Role::Credential
    } else if is_switch || key_is(PLAIN_KEYS) {
        Role::Setting
    } else if is_credential(last) || SHORT_CREDENTIALS.contains(&last) || key_is(SECRET_KEYS) {
        Role::Credential
    } else if SETTINGS.contains(&last) {
        // `SECRET_ID` and `SESSION_ID` may be either.
        let is_suspect = mentions_one || before.iter().any(|word| AMBIGUOUS.contains(word));
        if is_suspect { Role::Unknown } else { Role::Setting }
    } else if AMBIGUOUS.contains(&last) || mentions_one {
        Role::Ambiguous
    } else {
        Role::Unknown
    }
}

/// Whether a value of this name is a credential, or may well be.
pub fn names_a_credential(name: &str) -> bool {
    matches!(role(name), Role::Credential | Role::Ambiguous)
}

/// Whether a credential of this name may be given as a file, as `SSH_KEY` may. A password, a token
/// or an API key is the value itself, whatever it looks like.
pub fn may_name_a_file(name: &str) -> bool {
    let words = words(name);
    let is_literal = |word: &str| {
        is_credential(word)
            || SHORT_CREDENTIALS.contains(&word)
            || matches!(word, "api" | "access" | "pin" | "salt" | "phrase" | "passwords")
    };
    words.last().is_some_and(|last| KEPT_IN_FILES.iter().any(|end| last.ends_with(end)))
        || !words.iter().any(|word| is_literal(word))
}

fn is_credential(word: &str) -> bool {
    CREDENTIALS.iter().any(|end| word.ends_with(end))
}

/// In lower case, split at punctuation and at humps, and without numbering.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).map(|word| match word {
        "sha256" => word,
        _ => word.trim_end_matches(|c: char| c.is_ascii_digit()),
    });
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
