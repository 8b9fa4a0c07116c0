//! How a secret gives itself away: by what it is called, or by how it looks.

use heck::ToSnakeCase;

#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "key", "apikey", "token", "secret", "password", "passwd", "pass", "pwd", "passphrase", "pat",
    "auth", "authorization", "credential", "credentials", "cookie", "session", "dsn", "bearer",
    "sig", "signature",
];

pub fn is_secret_name(name: &str) -> bool {
    let ends_in_one = |word: &str| {
        ["token", "secret", "password", "apikey"].iter().any(|secret| word.ends_with(secret))
    };
    name.to_snake_case().split('_').any(|word| SECRET_WORDS.contains(&word) || ends_in_one(word))
}

/// JSON and connection strings hold names and values together, as does `user:password@host`.
pub fn holds_credentials(text: &str) -> bool {
    let bare_login = !text.contains("://")
        && text
            .split_once('@')
            .is_some_and(|(login, _)| login.contains(':') && !login.contains('/'));
    let is_plain_text = text.replace("${", "").contains(['{', ';']) && is_secret_name(text);
    is_plain_text || bare_login && !text.contains("${") && !text.starts_with("npm:")
}

/// A long run of letters and digits mixed, as no word, version or path has.
pub fn looks_like_key(text: &str) -> bool {
    let mixed = |run: &str| {
        run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    let runs = || text.split(|c: char| !c.is_ascii_alphanumeric());
    let known_prefix =
        ["sk-", "sk_", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA"]
            .iter()
            .any(|p| text.starts_with(p));
    // Base64 has slashes too, but no dots.
    let is_path_or_package = text.starts_with(['/', '~', '@'])
        || text.contains(['\\', '$'])
        || text.contains('/') && text.contains(['.', ':', '-']);
    !is_path_or_package
        && (known_prefix
            || runs().any(|run| run.len() >= 12 && mixed(run) || run.len() >= 24)
            || text.len() >= 32 && runs().filter(|run| mixed(run)).count() > 2)
}

/// Words, numbers, versions, host names and lists of them.
pub fn is_plain(value: &str) -> bool {
    let word = |run: &str| {
        let letters = run.trim_end_matches(|c: char| c.is_ascii_digit());
        let one_case = |text: &str| text == text.to_lowercase() || text == text.to_uppercase();
        letters.len() <= 16
            && run.len() - letters.len() <= if letters.is_empty() { 6 } else { 1 }
            && letters.chars().all(|c| c.is_ascii_alphabetic())
            && one_case(letters.get(1..).unwrap_or_default())
    };
    let without_variables: String = value
        .split("${")
        .map(|part| part.split_once('}').map_or(part, |(_, after)| after))
        .collect();
    !value.contains(":-")
        && !looks_like_key(value)
        && without_variables.split(|c| " ,._-/:=@".contains(c)).all(word)
}
