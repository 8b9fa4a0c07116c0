//! Keeps a server's credentials out of errors, logs and recordings.

use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::Value;

/// Shorter values, such as `1` or `on`, would be found in any text.
const MIN_LENGTH: usize = 4;

/// The values that a server's config holds, each with the label that replaces it.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Vec<(String, String)>>>);

impl Secrets {
    /// Adds `value`, and the forms of it that a server might echo.
    pub fn add(&self, label: &str, value: &str) {
        let quoted = Value::from(value).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        let mut known = self.0.write();
        for form in [value, escaped].into_iter().chain(value.lines()).map(str::trim) {
            let plain = matches!(form, "true" | "false" | "null");
            if form.len() >= MIN_LENGTH && !plain && known.iter().all(|(other, _)| other != form) {
                known.push((form.to_owned(), format!("[redacted {label}]")));
            }
        }
        // Longest first, so that a secret that contains another goes whole.
        known.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
    }

    pub fn longest(&self) -> usize {
        self.0.read().first().map_or(0, |(secret, _)| secret.len())
    }

    pub fn redact(&self, text: &str) -> String {
        redact(text, &self.0.read())
    }

    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    self.redact_json(&mut member);
                    members.insert(self.redact(&key), member);
                }
            }
            _ => {}
        }
    }
}

/// Replaces between earlier replacements, never inside them.
fn redact(text: &str, secrets: &[(String, String)]) -> String {
    let Some(((secret, label), shorter)) = secrets.split_first() else { return text.to_owned() };
    text.split(secret.as_str()).map(|part| redact(part, shorter)).collect::<Vec<_>>().join(label)
}
