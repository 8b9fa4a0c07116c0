//! What a value's own characters say about it.

#[rustfmt::skip]
const KEY_PREFIXES: &[&str] = &[
    "sk-", "sk_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-",
    "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.", "eyJ", "hf_", "ntn_", "sbp_", "lin_api_",
];

/// What a credential's setting holds when it is switched on or off, or names a method.
#[rustfmt::skip]
const MODES: &[&str] = &[
    "true", "false", "yes", "no", "on", "off", "0", "1", "none", "null", "auto", "disabled",
    "enabled", "required", "optional", "basic", "bearer", "oauth", "oauth2", "latest",
];

/// Stock passwords, which are everyday words of the servers that have them.
#[rustfmt::skip]
const STOCK_WORDS: &[&str] = &[
    "postgres", "mysql", "redis", "mongo", "neo4j", "elastic", "ollama", "admin", "root", "guest",
    "user", "test", "demo", "local", "default", "example", "password", "pass", "token", "name",
];

const KEY_FILE_TYPES: &[&str] =
    &["json", "pem", "key", "p8", "p12", "pfx", "crt", "yaml", "yml", "toml", "txt", "env"];

pub fn is_mode(value: &str) -> bool {
    MODES.iter().any(|mode| mode.eq_ignore_ascii_case(value))
}

pub fn is_stock_word(value: &str) -> bool {
    STOCK_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// A word or a number that could stand in any text by chance.
pub fn is_ordinary(value: &str) -> bool {
    let is_word = value.chars().all(char::is_alphabetic) && pieces(value) == 1;
    is_word && value.chars().count() < 12 || is_number(value) && value.len() < 6
}

pub fn is_number(value: &str) -> bool {
    !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it starts at a root or ends in a file's name.
pub fn is_path(value: &str) -> bool {
    let drive = value.get(1..).and_then(|rest| rest.strip_prefix(':'));
    let below_root =
        drive.unwrap_or(value).trim_start_matches(['~', '.']).strip_prefix(['/', '\\']);
    // Base64 may start with a slash too, but not with a slash and a word.
    let is_rooted = below_root.is_some_and(|rest| {
        let top = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        !value.starts_with('/') || pieces(top) <= 1 && top.len() != 1 || !has_random_run(value, 8)
    });
    let is_file = value.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_short = (1..=5).contains(&extension.len()) && pieces(extension) == 1;
        KEY_FILE_TYPES.contains(&extension) || is_short && stem.contains(['/', '\\'])
    });
    could_be_path(value) && (is_rooted || is_file)
}

/// Whether it reads as a folder and what is below it. A password could too.
pub fn is_relative_path(value: &str) -> bool {
    let starts_in_folder =
        value.split_once(['/', '\\']).is_some_and(|(top, _)| !has_random_run(top, 8));
    starts_in_folder && could_be_path(value) && !has_random_run(value, 16)
}

fn could_be_path(value: &str) -> bool {
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || " ._-/\\~:@()".contains(c));
    is_plain && !value.contains("://") && !is_base64(value)
}

/// Words have far fewer capitals.
fn is_base64(value: &str) -> bool {
    let count = |test: fn(&u8) -> bool| value.bytes().filter(test).count();
    value.len() >= 24
        && count(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)) == value.len()
        && 4 * count(u8::is_ascii_uppercase) >= value.len()
        && 5 * count(u8::is_ascii_lowercase) >= value.len()
}

/// Whether it starts as the keys of a well-known service do.
pub fn has_key_prefix(value: &str) -> bool {
    let rest = KEY_PREFIXES.iter().find_map(|prefix| value.strip_prefix(prefix));
    // `sk-learn-server` is a package, and `ASIA_PACIFIC_1` a region.
    rest.is_some_and(|rest| {
        runs(rest).any(|run| run.len() >= 16 || run.len() >= 8 && pieces(run) > 1)
    })
}

/// Whether it looks like a generated key or a chosen password, and not like words and numbers.
pub fn looks_secret(value: &str) -> bool {
    let is_package = value.starts_with('@')
        || value.contains("@sha256:")
        || value.split_once('/').is_some_and(|(host, _)| host.contains('.') && !is_mixed(host));
    let is_uuid = value.len() >= 32 && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let has_symbol = value.contains(['!', '#', '$', '%', '&']) && is_mixed(value);
    let has_digit_for_letter = value.contains(char::is_uppercase)
        && (value.as_bytes().windows(3)).any(|w| {
            w[0].is_ascii_alphabetic() && w[1].is_ascii_digit() && w[2].is_ascii_lowercase()
        });
    value.len() >= 8
        && !is_package
        && !is_relative_path(value)
        && (is_uuid
            || is_base64(value)
            || has_symbol
            || has_digit_for_letter
            || has_random_run(value, 8))
}

/// Stricter, for a value that is called something else: ids and hashes have one case.
pub fn looks_generated(value: &str) -> bool {
    runs(value).any(|run| {
        run.contains(char::is_uppercase)
            && run.contains(char::is_lowercase)
            && has_random_run(run, 20)
    })
}

/// Whether it has both letters and digits.
pub fn is_mixed(value: &str) -> bool {
    value.contains(char::is_alphabetic) && value.contains(|c: char| c.is_ascii_digit())
}

pub fn runs(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

fn has_random_run(value: &str, shortest: usize) -> bool {
    runs(value).filter(|run| run.len() >= shortest).any(|run| match (run.len(), pieces(run)) {
        (length, pieces) if is_mixed(run) => {
            length >= 16 || pieces >= 4 || length >= 12 && pieces == 3
        }
        (length, 1) => length >= 24,
        (length, pieces) => length >= 16 && length < 3 * pieces,
    })
}

/// How many words and numbers it is made of: `getUser2` has three.
fn pieces(run: &str) -> usize {
    let starts = |(before, c): &(char, char)| {
        before.is_numeric() != c.is_numeric() || before.is_lowercase() && c.is_uppercase()
    };
    usize::from(!run.is_empty()) + run.chars().zip(run.chars().skip(1)).filter(starts).count()
}
