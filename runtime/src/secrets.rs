//! Keeps a server's credentials out of errors, logs and recordings.

use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::Value;

/// Shorter values, such as `1` or `on`, would be found in any text.
const MIN_LENGTH: usize = 4;

/// What a variable or a header has in its name if it holds a credential.
const CREDENTIAL_WORDS: [&str; 5] = ["TOKEN", "PASS", "SECRET", "AUTH", "KEY"];

pub fn names_a_credential(name: &str) -> bool {
    let name = name.to_uppercase();
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

/// The values that a server's config holds, longest first, so that one that contains another goes
/// whole.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Vec<Secret>>>);

struct Secret {
    text: String,
    replacement: String,
    /// A short word or number under a harmless name, as in `LOG_LEVEL=info`.
    is_setting: bool,
}

impl Secrets {
    /// Adds `value`, and the forms of it that a server might echo.
    pub fn add(&self, name: &str, value: &str) {
        let quoted = Value::from(value).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        let is_word = value.len() <= 10 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_setting = (is_word || value.parse::<u16>().is_ok()) && !names_a_credential(name);

        let mut known = self.0.write();
        for form in [value, escaped].into_iter().chain(value.lines()).map(str::trim) {
            if let Some(secret) = known.iter_mut().find(|secret| secret.text == form) {
                secret.is_setting &= is_setting;
            } else if form.len() >= MIN_LENGTH && !matches!(form, "true" | "false" | "null") {
                known.push(Secret {
                    text: form.into(),
                    replacement: format!("[redacted {name}]"),
                    is_setting,
                });
            }
        }
        known.sort_by_key(|secret| std::cmp::Reverse(secret.text.len()));
    }

    pub fn longest(&self) -> usize {
        self.0.read().first().map_or(0, |secret| secret.text.len())
    }

    /// For messages, where hiding too much costs nothing.
    pub fn redact(&self, text: &str) -> String {
        redact(text, &Vec::from_iter(self.0.read().iter()))
    }

    /// For data that is kept, where the `info` of "information" has to stay.
    pub fn redact_json(&self, value: &mut Value) {
        redact_json(
            value,
            &Vec::from_iter(self.0.read().iter().filter(|secret| !secret.is_setting)),
        );
    }
}

/// Replaces between earlier replacements, never inside them.
fn redact(text: &str, secrets: &[&Secret]) -> String {
    let Some((secret, shorter)) = secrets.split_first() else { return text.to_owned() };
    let parts = text.split(&secret.text).map(|part| redact(part, shorter));
    parts.collect::<Vec<_>>().join(&secret.replacement)
}

fn redact_json(value: &mut Value, secrets: &[&Secret]) {
    match value {
        Value::String(text) => *text = redact(text, secrets),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_json(item, secrets)),
        Value::Object(members) => {
            for (key, mut member) in std::mem::take(members) {
                redact_json(&mut member, secrets);
                members.insert(redact(&key, secrets), member);
            }
        }
        _ => {}
    }
}
