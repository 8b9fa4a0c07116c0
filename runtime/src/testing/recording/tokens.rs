//! Works on JSON as text, since a `Value` would round long numbers and refuse deep nesting.

use mcp_bindgen_schema::json;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::reply::decode;
use crate::secrets::Secrets;

/// `json` on one line, with a placeholder for each secret.
pub fn redact(json: &str, secrets: &Secrets) -> String {
    replace(&compact(json), |token, is_key| {
        // A key is judged as one: names are redacted more sparingly than text.
        let json = if is_key { &format!("{{{token}:null}}") } else { token };
        let plain: Value = decode(json).ok()?;
        let mut redacted = plain.clone();
        secrets.redact_json(&mut redacted);
        match redacted {
            _ if redacted == plain => None,
            Value::Object(member) => Some(Value::from(member.into_iter().next()?.0).to_string()),
            other => Some(other.to_string()),
        }
    })
}

/// `json` with 0 for each number that is a secret, since a placeholder wouldn't decode as one.
/// That goes for JSON in a string too, which is how many tools give their output.
pub fn zero_secrets(json: &str, secrets: &Secrets) -> String {
    replace(json, |token, is_key| {
        let plain: Value = decode(token).ok()?;
        if is_key || !secrets.redact_json(&mut plain.clone()) {
            return None;
        }
        let Value::String(text) = plain else { return Some("0".into()) };
        let is_json = text.trim_start().starts_with(['{', '['])
            && serde_json::from_str::<IgnoredAny>(&text).is_ok();
        is_json.then(|| Value::from(zero_secrets(&text, secrets)).to_string())
    })
}

/// A value that is equal for two texts only if they mean the same.
pub fn comparable(json: &str) -> Value {
    let exact = replace(&compact(json), |token, _| {
        is_long_number(token).then(|| format!(r#"{{"\u0000":"{token}"}}"#))
    });
    let mut value = serde_json::from_str(&exact).unwrap_or(Value::String(exact));
    json::canonicalize(&mut value);
    value
}

/// Whether `token` is a number with more digits than 64 bits hold.
fn is_long_number(token: &str) -> bool {
    const FLOAT_DIGITS: usize = 17;
    if token.starts_with('"') || token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok() {
        return false;
    }
    let mantissa = token.split(['e', 'E']).next().unwrap_or(token);
    mantissa.replace(['-', '.'], "").trim_matches('0').len() > FLOAT_DIGITS
        || !token.contains(['.', 'e', 'E']) && token.len() > FLOAT_DIGITS
}

/// `json` without the white space between its tokens.
fn compact(json: &str) -> String {
    split(json).flat_map(|(gap, token, _)| gap.split_ascii_whitespace().chain([token])).collect()
}

/// Offers each key, string and number in `json` to `replacement`, with whether it is a key.
fn replace(json: &str, replacement: impl Fn(&str, bool) -> Option<String>) -> String {
    let mut replaced = String::with_capacity(json.len());
    for (gap, token, rest) in split(json) {
        let is_key = rest.trim_start().starts_with(':');
        replaced.extend([gap, replacement(token, is_key).as_deref().unwrap_or(token)]);
    }
    replaced
}

/// Each key, string and number, between the gap before it and all that follows. The last may be
/// empty.
fn split(mut rest: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    std::iter::from_fn(move || {
        let start = rest.find(|c| matches!(c, '"' | '-' | '0'..='9')).unwrap_or(rest.len());
        let (gap, after) = (!rest.is_empty()).then(|| rest.split_at(start))?;
        let token;
        (token, rest) = after.split_at(token_length(after));
        Some((gap, token, rest))
    })
}

/// The length of the string or the number that `json` starts with.
fn token_length(json: &str) -> usize {
    let length = if json.starts_with('"') {
        let mut escaped = true;
        let closes = |byte| {
            let closes = !escaped && byte == b'"';
            escaped = !escaped && byte == b'\\';
            closes
        };
        json.bytes().position(closes).map(|quote| quote + 1)
    } else {
        json.find(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'))
    };
    length.unwrap_or(json.len())
}
