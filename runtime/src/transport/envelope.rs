//! Finds the members of a JSON-RPC message in one pass, and decodes none of its payload.

use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::reply::{Parts, RawReply};

#[derive(Default)]
pub struct Envelope {
    /// Tells a message from a line of structured logging.
    pub is_json_rpc: bool,
    /// Ours are all numbers, though some servers quote them on the way back.
    pub id: Option<i64>,
    pub method: Option<String>,
    pub params: Option<Range<usize>>,
    pub result: Option<Parts>,
    pub error: Option<Range<usize>>,
    /// Why the scan stopped early. What came before that is still filled in.
    pub flaw: Option<serde_json::Error>,
}

impl Envelope {
    pub fn scan(message: &str) -> Self {
        let mut envelope = Self::default();
        let mut json = serde_json::Deserializer::from_str(message);
        let scanned = json.deserialize_map(Members { message, into: &mut envelope });
        envelope.flaw = scanned.err();
        envelope
    }

    pub fn is_reply(&self) -> bool {
        self.method.is_none() && (self.result.is_some() || self.error.is_some())
    }
}

/// A reply made from a result that came some other way.
pub fn reply_from(result: &serde_json::Value) -> RawReply {
    let message = format!(r#"{{"result":{result}}}"#);
    let parts = Envelope::scan(&message).result.unwrap_or_default();
    RawReply::new(message, parts)
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum Key {
    Jsonrpc,
    Id,
    Method,
    Params,
    Result,
    Error,
    Content,
    StructuredContent,
    IsError,
    ResultType,
    #[serde(rename = "_meta")]
    Meta,
    #[serde(other)]
    Other,
}

struct Members<'a, T> {
    message: &'a str,
    into: &'a mut T,
}

impl<T> Members<'_, T> {
    fn range(&self, part: &RawValue) -> Range<usize> {
        let start = part.get().as_ptr().addr() - self.message.as_ptr().addr();
        start..start + part.get().len()
    }
}

impl<'de> Visitor<'de> for Members<'_, Envelope> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key()? {
            if let Key::Result = key {
                let into = self.into.result.insert(Parts::default());
                map.next_value_seed(Members { message: self.message, into })?;
                continue;
            }
            let value: &RawValue = map.next_value()?;
            match key {
                Key::Jsonrpc => self.into.is_json_rpc = true,
                Key::Id => self.into.id = value.get().trim_matches('"').parse().ok(),
                Key::Method => self.into.method = serde_json::from_str(value.get()).ok(),
                Key::Params => self.into.params = Some(self.range(value)),
                Key::Error if value.get() != "null" => self.into.error = Some(self.range(value)),
                _ => {}
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Members<'_, Parts> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Members<'_, Parts> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a result object")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key()? {
            match key {
                Key::Content => self.into.content = Some(self.range(map.next_value()?)),
                Key::StructuredContent => {
                    self.into.structured = Some(self.range(map.next_value()?))
                }
                Key::Meta => self.into.meta = Some(self.range(map.next_value()?)),
                Key::IsError => self.into.is_error = map.next_value::<Option<_>>()? == Some(true),
                Key::ResultType => {
                    self.into.incomplete =
                        map.next_value::<Option<String>>()?.filter(|kind| kind != "complete");
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
