//! Times and sizes: a number, or text with a unit.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A number is milliseconds.
pub fn time<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Duration>, D::Error> {
    read_time(json, Duration::ZERO)
}

/// Clients that share the key `timeout` count it in seconds or in milliseconds, and nobody means a
/// call to have less than a second.
pub fn call_time<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Duration>, D::Error> {
    read_time(json, Duration::from_secs(1))
}

/// A number that would be less than `seconds_below` as milliseconds is seconds.
fn read_time<'de, D: Deserializer<'de>>(
    json: D,
    seconds_below: Duration,
) -> Result<Option<Duration>, D::Error> {
    let time = match Value::deserialize(json)? {
        Value::Null => return Ok(None),
        Value::String(text) => humantime::parse_duration(&text).ok(),
        number => number.as_f64().and_then(|count| {
            let milliseconds = Duration::try_from_secs_f64(count / 1000.0).ok()?;
            Some(if milliseconds < seconds_below { milliseconds * 1000 } else { milliseconds })
        }),
    };
    let expected = r#"expected a time above zero, such as "500ms", "30s" or "2m""#;
    time.filter(|time| !time.is_zero()).map(Some).ok_or_else(|| D::Error::custom(expected))
}

/// A number is bytes.
pub fn size<'de, D: Deserializer<'de>>(json: D) -> Result<Option<usize>, D::Error> {
    let bytes = match Value::deserialize(json)? {
        Value::Null => return Ok(None),
        Value::String(text) => parse_size::parse_size(text).ok(),
        number => number.as_u64(),
    };
    let bytes = bytes.and_then(|bytes| bytes.try_into().ok()).filter(|bytes| *bytes > 0);
    let expected = r#"expected a size above zero, such as "500KB" or "64MiB""#;
    bytes.map(Some).ok_or_else(|| D::Error::custom(expected))
}
