//! Finds the members of a JSON-RPC message in one pass, which checks the payload and decodes none.
//!
//! jiter does that twice as fast as serde_json.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::outline;
use crate::reply::{Parts, RawReply, mend_surrogates};

/// Deeper than serde_json decodes, and not as deep as jiter refuses.
const MAX_CHECKED_DEPTH: usize = 160;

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
    pub flaw: Option<JiterError>,
}

impl Envelope {
    pub fn scan(message: &str) -> Self {
        let envelope = Self::of(message.as_bytes());
        if !envelope.flaw.as_ref().is_some_and(is_json_all_the_same) {
            return envelope;
        }
        // Neither repair moves a byte, so the ranges hold for `message`.
        Self::of(&outline::blank_below(MAX_CHECKED_DEPTH, mend_surrogates(message).into_bytes()))
    }

    fn of(message: &[u8]) -> Self {
        let mut envelope = Self::default();
        envelope.flaw = envelope.fill(&mut Jiter::new(message)).err();
        envelope
    }

    fn fill(&mut self, json: &mut Jiter<'_>) -> Result<(), JiterError> {
        let mut key = json.next_object()?;
        while let Some(name) = key {
            match name {
                "jsonrpc" => self.is_json_rpc = skip(json).map(|_| true)?,
                "id" => self.id = text(json)?.trim_matches('"').parse().ok(),
                "method" => self.method = serde_json::from_str(text(json)?).ok(),
                "params" => self.params = Some(skip(json)?),
                "result" => fill_parts(self.result.insert(Parts::default()), json)?,
                "error" => self.error = unless_null(json, skip)?,
                _ => json.next_skip()?,
            }
            key = json.next_key()?;
        }
        Ok(())
    }

    pub fn is_reply(&self) -> bool {
        self.method.is_none() && (self.result.is_some() || self.error.is_some())
    }
}

/// A reply made from the JSON of a result that came some other way.
pub fn reply_from(result: &impl std::fmt::Display) -> RawReply {
    let message = format!(r#"{{"result":{result}}}"#);
    let parts = Envelope::scan(&message).result.unwrap_or_default();
    RawReply::new(message, parts)
}

/// jiter refuses half an emoji, and deep nesting.
fn is_json_all_the_same(flaw: &JiterError) -> bool {
    use JsonErrorType::{
        LoneLeadingSurrogateInHexEscape, RecursionLimitExceeded, UnexpectedEndOfHexEscape,
    };
    matches!(
        flaw.error_type,
        JiterErrorType::JsonError(
            LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape | RecursionLimitExceeded
        )
    )
}

fn fill_parts(parts: &mut Parts, json: &mut Jiter<'_>) -> Result<(), JiterError> {
    let start = start_of_value(json)?;
    let mut key = unless_null(json, Jiter::next_object)?.flatten();
    while let Some(name) = key {
        match name {
            "content" => parts.content = Some(skip(json)?),
            "structuredContent" => parts.structured = Some(skip(json)?),
            "_meta" => parts.meta = Some(skip(json)?),
            "isError" => parts.is_error = unless_null(json, Jiter::next_bool)? == Some(true),
            "resultType" => {
                let kind = unless_null(json, Jiter::next_str)?;
                parts.incomplete = kind.filter(|kind| *kind != "complete").map(str::to_owned);
            }
            _ => json.next_skip()?,
        }
        key = json.next_key()?;
    }
    parts.result = start..json.current_index();
    Ok(())
}

fn unless_null<'a, 'j, T>(
    json: &'a mut Jiter<'j>,
    read: impl FnOnce(&'a mut Jiter<'j>) -> Result<T, JiterError>,
) -> Result<Option<T>, JiterError> {
    match json.peek()? {
        Peek::Null => json.known_null().map(|()| None),
        _ => read(json).map(Some),
    }
}

fn start_of_value(json: &mut Jiter<'_>) -> Result<usize, JiterError> {
    json.peek().map(|_| json.current_index())
}

/// Passes over the next value, and says where it was.
fn skip(json: &mut Jiter<'_>) -> Result<Range<usize>, JiterError> {
    let start = start_of_value(json)?;
    json.next_skip().map(|()| start..json.current_index())
}

fn text<'j>(json: &mut Jiter<'j>) -> Result<&'j str, JiterError> {
    let start = skip(json)?.start;
    Ok(str::from_utf8(json.slice_to_current(start)).unwrap_or_default())
}
