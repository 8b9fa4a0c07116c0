//! Finds the members of a JSON-RPC message in one pass, which checks the payload and decodes none.
//!
//! jiter does that twice as fast as serde_json.

use std::ops::Range;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use serde_json::Value;

use super::mend_surrogates;
use super::outline::{self, Outline};

/// Deeper than serde_json decodes, and not as deep as jiter refuses.
const MAX_CHECKED_DEPTH: usize = 160;

#[derive(Default)]
pub struct Envelope {
    /// It says `"jsonrpc": "2.0"`, which tells a message from a line of structured logging.
    pub is_json_rpc: bool,
    /// It is one object with nothing after it, whatever is wrong inside.
    pub is_whole: bool,
    /// Where its id is, unless that is null.
    pub id: Option<Range<usize>>,
    pub method: Option<String>,
    pub params: Option<Range<usize>>,
    pub result: Option<Parts>,
    pub error: Option<Range<usize>>,
    /// The id as one of ours.
    pub our_id: Option<u64>,
    /// What is wrong with it. The ranges then mean nothing.
    pub flaw: Option<JiterError>,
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
    /// It has a member that a tool's result doesn't.
    pub has_others: bool,
    /// Some of it nests too deep to have been checked, or to be decoded.
    pub is_too_deep: bool,
}

/// How a result is scanned: [`fill_parts`], or not at all.
type ScanResult = fn(&mut Parts, &mut Jiter<'_>) -> Result<(), JiterError>;

impl Envelope {
    pub fn scan(message: &str) -> Self {
        let mut envelope = Self::of(message.as_bytes(), fill_parts);
        if envelope.has_flaw(is_half_a_pair) || envelope.has_flaw(is_depth) {
            // Neither repair moves a byte, so the ranges hold for `message`.
            let mended = mend_surrogates(message).into_bytes();
            envelope = Self::of(&mended, fill_parts);
            if envelope.has_flaw(is_depth) {
                envelope = Self::of(&outline::blank_below(MAX_CHECKED_DEPTH, mended), fill_parts);
                envelope.result.iter_mut().for_each(|parts| parts.is_too_deep = true);
            }
        }
        if envelope.flaw.is_none() || !message.trim_start().starts_with('{') {
            return envelope;
        }
        // The id may come after the flaw.
        let mut outline = Outline::default();
        outline.feed(message.as_bytes());
        let outer = Self::of_outline(&outline.text());
        if outer.is_whole {
            return Self { flaw: envelope.flaw, ..outer };
        }
        // A stray quote spoils the outline too. What came before it still counts.
        let has_trailer = envelope.has_flaw(|flaw| *flaw == JsonErrorType::TrailingCharacters);
        Self { is_whole: !has_trailer && message.trim_end().ends_with('}'), ..envelope }
    }

    /// What the top level of a message tells. The ranges mean nothing.
    pub fn of_outline(outline: &str) -> Self {
        Self::of(outline.as_bytes(), |_, json| json.next_skip())
    }

    pub fn is_reply(&self) -> bool {
        self.method.is_none() && (self.result.is_some() || self.error.is_some())
    }

    fn of(message: &[u8], scan_result: ScanResult) -> Self {
        let mut envelope = Self::default();
        envelope.flaw = envelope.fill(&mut Jiter::new(message), scan_result).err();
        envelope.is_whole = envelope.flaw.is_none();
        envelope
    }

    fn fill(&mut self, json: &mut Jiter<'_>, scan_result: ScanResult) -> Result<(), JiterError> {
        let mut key = json.next_object()?;
        while let Some(name) = key {
            match name {
                "jsonrpc" => self.is_json_rpc = text(json)?.1.trim_matches('"') == "2.0",
                "id" => {
                    let (range, id) = text(json)?;
                    (self.id, self.our_id) = ((id != "null").then_some(range), parse_id(id));
                }
                "method" => self.method = serde_json::from_str(text(json)?.1).ok(),
                "params" => self.params = Some(skip(json)?),
                "result" => scan_result(self.result.insert(Parts::default()), json)?,
                "error" => self.error = unless_null(json, skip)?,
                _ => json.next_skip()?,
            }
            key = json.next_key()?;
        }
        json.finish()
    }

    fn has_flaw(&self, is_it: fn(&JsonErrorType) -> bool) -> bool {
        let kind = self.flaw.as_ref().map(|flaw| &flaw.error_type);
        matches!(kind, Some(JiterErrorType::JsonError(kind)) if is_it(kind))
    }
}

/// Our ids are whole numbers, and servers give them back as `7`, `7.0` or `"7"`.
pub fn parse_id(json: &str) -> Option<u64> {
    json.parse().ok().or_else(|| {
        let number = match serde_json::from_str(json).ok()? {
            Value::String(text) => text.trim().parse().ok()?,
            other => other.as_f64()?,
        };
        Some(number as u64).filter(|id| *id as f64 == number)
    })
}

fn is_half_a_pair(flaw: &JsonErrorType) -> bool {
    use JsonErrorType::{LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape};
    matches!(flaw, LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape)
}

fn is_depth(flaw: &JsonErrorType) -> bool {
    matches!(flaw, JsonErrorType::RecursionLimitExceeded)
}

fn fill_parts(parts: &mut Parts, json: &mut Jiter<'_>) -> Result<(), JiterError> {
    let start = start_of_value(json)?;
    let mut key = unless_null(json, Jiter::next_object)?.flatten();
    while let Some(name) = key {
        match name {
            "content" => parts.content = unless_null(json, skip)?,
            "structuredContent" => parts.structured = Some(skip(json)?),
            "_meta" => parts.meta = Some(skip(json)?),
            "isError" => parts.is_error = unless_null(json, Jiter::next_bool)? == Some(true),
            "resultType" => {
                let kind = unless_null(json, Jiter::next_str)?;
                parts.incomplete = kind.filter(|kind| *kind != "complete").map(str::to_owned);
            }
            _ => parts.has_others = json.next_skip().map(|()| true)?,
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

fn text<'j>(json: &mut Jiter<'j>) -> Result<(Range<usize>, &'j str), JiterError> {
    let range = skip(json)?;
    let text = str::from_utf8(json.slice_to_current(range.start)).unwrap_or_default();
    Ok((range, text))
}
