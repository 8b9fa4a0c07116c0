//! A reply as the text that it came in, decoded only as far as it is asked for.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Content;
use crate::secrets::Secrets;

pub struct RawReply {
    /// The whole JSON-RPC message.
    message: String,
    pub parts: Parts,
    pub origin: Option<Origin>,
    text: OnceLock<String>,
}

/// Where a result and its members are in their message.
#[derive(Default)]
pub struct Parts {
    pub result: Range<usize>,
    pub content: Option<Range<usize>>,
    pub structured: Option<Range<usize>>,
    pub meta: Option<Range<usize>>,
    pub is_error: bool,
    /// `resultType`, unless it is "complete".
    pub incomplete: Option<String>,
}

/// What an error about this reply needs to say, and to leave out.
pub struct Origin {
    pub server: Arc<str>,
    pub tool: Cow<'static, str>,
    pub secrets: Secrets,
}

impl RawReply {
    pub fn new(message: String, parts: Parts) -> Self {
        Self { message, parts, origin: None, text: OnceLock::new() }
    }

    fn part(&self, range: &Option<Range<usize>>) -> Option<&str> {
        self.message.get(range.clone()?)
    }

    pub fn result(&self) -> &str {
        self.message.get(self.parts.result.clone()).unwrap_or_default()
    }

    /// The result of a request other than a tool call.
    pub fn result_value(&self) -> Value {
        decode(self.result()).unwrap_or_default()
    }

    /// Many servers write `null` for "none", so null counts only where there is no text.
    pub fn structured(&self) -> Option<&str> {
        self.part(&self.parts.structured).filter(|json| *json != "null" || self.text().is_empty())
    }

    /// The JSON that an output is read from.
    pub fn data(&self) -> &str {
        self.structured().unwrap_or_else(|| self.text())
    }

    /// serde would also take an array of one for a wrapper.
    pub fn is_object(&self) -> bool {
        self.data().trim_start().starts_with('{')
    }

    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let texts = self.content().into_iter().filter_map(|block| match block {
                Content::Text(text) => Some(text),
                _ => None,
            });
            texts.reduce(|all, next| all + "\n" + &next).unwrap_or_default()
        })
    }

    pub fn content(&self) -> Vec<Content> {
        match self.part(&self.parts.content).and_then(|json| decode(json).ok()) {
            Some(Value::Array(blocks)) => blocks.into_iter().map(Content::from).collect(),
            None | Some(Value::Null) => Vec::new(),
            Some(lone) => vec![lone.into()],
        }
    }

    pub fn meta(&self) -> Map<String, Value> {
        self.part(&self.parts.meta).and_then(|json| decode(json).ok()).unwrap_or_default()
    }
}

/// Where and how some JSON differs from a type.
pub struct Mismatch {
    path: String,
    cause: serde_json::Error,
}

impl From<serde_json::Error> for Mismatch {
    fn from(cause: serde_json::Error) -> Self {
        Self { path: ".".into(), cause }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its type at `{}`: {}", self.path, self.cause)
    }
}

pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T, Mismatch> {
    serde_json::from_str(json).or_else(|_| {
        let json = mend_surrogates(json);
        let mut deserializer = serde_json::Deserializer::from_str(&json);
        let value = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
            Mismatch { path: error.path().to_string(), cause: error.into_inner() }
        })?;
        deserializer.end()?;
        Ok(value)
    })
}

/// JavaScript servers cut text in the middle of an emoji and send the half, which no Rust string
/// can hold. It becomes U+FFFD, as it would in any UTF-8 encoder.
pub fn mend_surrogates(json: &str) -> String {
    let unit = |at: &str| u16::from_str_radix(at.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (text, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (&rest[..12], 12),
            (Some(0xd800..=0xdfff), _) => ("\\ufffd", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.push_str(text);
        rest = &rest[length..];
    }
    mended + rest
}
