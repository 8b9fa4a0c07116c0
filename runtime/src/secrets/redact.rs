//! The secrets that are known, and their removal from text and JSON.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::Value;

use super::escapes::Escaping;
use super::find::{Found, find, find_in_argument};
use super::patterns::{Pattern, patterns};
use super::values;

/// How many of the latest tokens are remembered.
const MAX_TOKENS: usize = 32;
/// How many times over a secret may be escaped, as in the `Debug` of JSON that quotes a URL.
const MAX_LAYERS: usize = 4;
/// How much longer escaping makes a text, at worst: `a` is `\\\\u0061` in three layers of JSON.
const MAX_GROWTH: usize = 9;

/// One server's secrets. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    configured: Vec<Secret>,
    /// The one that was last added comes last.
    tokens: Vec<Secret>,
}

struct Secret {
    name: String,
    value: String,
    patterns: Vec<Pattern>,
}

/// What a text is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Text,
    /// A key or an identifier, which may be the same word as a password by chance.
    Name,
}

impl Secrets {
    /// Adds a value that is certainly a secret, and may be replaced by another, such as a token.
    pub fn add(&self, name: &str, value: &str) {
        let tokens = &mut self.0.write().tokens;
        match tokens.iter().position(|token| token.value == value) {
            Some(index) => tokens[index..].rotate_left(1),
            None => tokens.push(Secret::new(name, value)),
        }
        if tokens.len() > MAX_TOKENS {
            tokens.remove(0);
        }
    }

    /// Adds the secrets that [`find`] sees in a variable, a header or another setting.
    pub fn add_setting(&self, name: &str, value: &str) {
        self.add_found(name, value, find(Some(name), value));
    }

    /// Adds the secrets in a command's arguments.
    pub fn add_arguments(&self, arguments: &[String]) {
        let mut previous = "";
        for argument in arguments {
            self.add_found("argument", argument, find_in_argument(previous, argument));
            previous = argument;
        }
    }

    /// Adds what is certainly secret in a variable that the config doesn't mention. Any
    /// environment is full of ids that look like keys.
    pub fn add_inherited(&self, name: &str, value: &str) {
        let mut found = find(Some(name), value);
        found.retain(|part| part.is_certain);
        self.add_found(name, value, found);
    }

    fn add_found(&self, name: &str, value: &str, found: Vec<Found>) {
        let configured = &mut self.0.write().configured;
        for part in found {
            let whole = &value[part.range.clone()];
            // A secret that is JSON, a cookie or a URL may be echoed one piece at a time.
            let pieces =
                find(None, whole).into_iter().map(|piece| (&whole[piece.range], piece.is_certain));
            for (text, is_certain) in [(whole, part.is_certain)].into_iter().chain(pieces) {
                let is_new = configured.iter().all(|known| known.value != text);
                if is_new && (is_certain || !values::is_ordinary(text)) {
                    configured.push(Secret::new(name, text));
                }
            }
        }
    }

    /// The most bytes that one secret takes up in a text, escapes included.
    pub fn longest(&self) -> usize {
        let known = self.0.read();
        let lengths = known.all().flat_map(|secret| &secret.patterns).map(Pattern::length);
        MAX_GROWTH * lengths.max().unwrap_or(0)
    }

    /// `text` with `[redacted NAME]` for each secret, however it is escaped.
    pub fn redact(&self, text: &str) -> String {
        self.0.read().redact(text, Usage::Text).unwrap_or_else(|| text.to_owned())
    }

    /// Redacts every string, key and long number in `value`, and returns whether it had a secret.
    pub fn redact_json(&self, value: &mut Value) -> bool {
        self.0.read().redact_json(value)
    }

    /// Whether a key or an identifier gives a secret away.
    pub(super) fn is_in_name(&self, name: &str) -> bool {
        self.0.read().redact(name, Usage::Name).is_some()
    }
}

impl Secret {
    fn new(name: &str, value: &str) -> Self {
        Self { name: name.into(), value: value.into(), patterns: patterns(value.trim()) }
    }
}

impl Known {
    fn all(&self) -> impl Iterator<Item = &Secret> {
        self.configured.iter().chain(&self.tokens)
    }

    /// `None` if there is no secret in `text`.
    fn redact(&self, text: &str, usage: Usage) -> Option<String> {
        self.all().next()?;
        let mut matches = self.matches(text.as_bytes(), usage, MAX_LAYERS);
        matches.first()?;
        matches.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut clean, mut copied) = (String::new(), 0);
        for (range, name) in matches {
            // Secrets that overlap go as one.
            if range.start >= copied {
                clean.push_str(&text[copied..text.floor_char_boundary(range.start)]);
                clean.extend(["[redacted ", name, "]"]);
            }
            copied = copied.max(text.ceil_char_boundary(range.end));
        }
        Some(clean + &text[copied..])
    }

    /// Searches `text`, and then what it reads as with a layer of escapes undone.
    fn matches(&self, text: &[u8], usage: Usage, layers: usize) -> Vec<(Range<usize>, &str)> {
        let mut matches = Vec::new();
        for secret in self.all() {
            let counts = |pattern: &&Pattern| usage == Usage::Text || pattern.counts_in_names();
            for pattern in secret.patterns.iter().filter(counts) {
                pattern.find_all(text, |range| matches.push((range, &*secret.name)));
            }
        }
        let kinds = Escaping::ALL.into_iter().filter(|_| layers > 0);
        for plain in kinds.filter_map(|kind| kind.undo(text)) {
            let inner = self.matches(&plain.text, usage, layers - 1);
            matches.extend(inner.into_iter().map(|(range, name)| (plain.source_of(&range), name)));
        }
        matches
    }

    fn redact_json(&self, value: &mut Value) -> bool {
        let clean = match value {
            Value::String(text) => self.redact(text, Usage::Text),
            Value::Number(number) => self.redact(&number.to_string(), Usage::Name),
            Value::Array(items) => {
                return items.iter_mut().fold(false, |any, item| self.redact_json(item) | any);
            }
            Value::Object(members) => {
                let mut any = false;
                for (key, mut member) in std::mem::take(members) {
                    let clean_key = self.redact(&key, Usage::Name);
                    any |= self.redact_json(&mut member) | clean_key.is_some();
                    members.insert(clean_key.unwrap_or(key), member);
                }
                return any;
            }
            _ => None,
        };
        clean.map(|clean| *value = clean.into()).is_some()
    }
}
