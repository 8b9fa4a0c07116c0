//! What a tool answered.

mod content;
mod raw;

use std::any::TypeId;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use self::content::{Binary, Content, Resource, ResourceLink};
use self::raw::Mismatch;
pub(crate) use self::raw::{Origin, RawReply, decode, value_or_text};
use crate::bindings::de::Strict;
use crate::tool::Packaging;
use crate::{Error, ErrorKind, Tool};

const DECLARED_ADVICE: &str =
    "; run `cargo mcp-bindgen check` to see whether the server has changed";
const LEARNED_ADVICE: &str = "; the type was learned from earlier replies, so widen it with `cargo \
                              mcp-bindgen call SERVER TOOL … --learn`, which makes a call, or by \
                              editing mcp-lock/learned/, or drop it with `cargo mcp-bindgen forget \
                              SERVER TOOL`; then run `cargo mcp-bindgen generate --offline`";

/// A tool's answer. It derefs to the typed output `T`, and keeps everything else that came.
#[derive(Clone)]
pub struct Reply<T = ()> {
    output: T,
    pub(crate) raw: Arc<RawReply>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wrapper<T> {
    result: T,
}

impl Reply {
    pub(crate) fn new(raw: RawReply) -> Self {
        Self { output: (), raw: Arc::new(raw) }
    }

    /// Says whose reply this is, for the errors that reading it may give.
    pub(crate) fn set_origin(&mut self, origin: Origin) {
        if let Some(raw) = Arc::get_mut(&mut self.raw) {
            raw.origin = Some(origin);
        }
    }

    /// Decodes the output that the tool's schema promised.
    pub(crate) fn typed<B, T: Tool<B>>(&self) -> Result<Reply<T::Output>, Error> {
        // The `const` keeps a second decoder for every tool out of the user's build.
        let output = if TypeId::of::<T::Output>() == TypeId::of::<()>() {
            decode("null")
        } else if const { matches!(T::SPEC.packaging, Packaging::Wrapped) } {
            self.unwrapped()
        } else {
            self.unquoted(T::SPEC.packaging).map_or_else(|| self.data(), |json| decode(&json))
        };
        let advice = if T::SPEC.learned { LEARNED_ADVICE } else { DECLARED_ADVICE };
        let Strict(output) = output.map_err(|mismatch| self.undecodable(&mismatch, advice))?;
        Ok(Reply { output, raw: Arc::clone(&self.raw) })
    }

    /// In text, a server may leave the wrapper out, and the quotes around a string too.
    fn unwrapped<T: DeserializeOwned>(&self) -> Result<T, Mismatch> {
        #[derive(Deserialize)]
        struct Tolerant<T> {
            result: T,
        }

        match self.raw.is_object().then(|| decode(self.raw.data())) {
            Some(Ok(Tolerant { result })) => Ok(result),
            Some(Err(mismatch)) if self.raw.structured().is_some() => Err(mismatch),
            _ => self.data(),
        }
    }

    fn unquoted(&self, packaging: Packaging) -> Option<String> {
        let may_be_quoted = packaging == Packaging::Quoted && self.raw.is_object();
        let wrapper = may_be_quoted.then(|| decode::<Wrapper<String>>(self.raw.data()))?;
        Some(wrapper.ok()?.result)
    }
}

impl<T> Reply<T> {
    /// The text blocks, exactly as sent, joined by newlines.
    pub fn text(&self) -> &str {
        self.raw.text()
    }

    /// The structured content, else the text as JSON, else the text. A lone `result` wrapper is
    /// removed.
    pub fn value(&self) -> Value {
        self.json().unwrap_or_else(|_| match self.structured() {
            Some(Value::Object(mut lone)) if lone.len() == 1 && lone.contains_key("result") => {
                lone["result"].take()
            }
            structured => structured.unwrap_or_else(|| self.text().into()),
        })
    }

    /// [`Reply::value`], as a type of your own.
    pub fn json<U: DeserializeOwned>(&self) -> Result<U, Error> {
        if self.raw.is_object()
            && let Ok(Wrapper { result }) = serde_json::from_str(self.raw.data())
        {
            return Ok(result);
        }
        self.data().map_err(|mismatch| self.undecodable(&mismatch, ""))
    }

    /// The structured content, if there is any, as it was sent.
    pub fn structured(&self) -> Option<Value> {
        self.raw.structured().map(|json| self.raw.value_of(json))
    }

    /// Every content block, in order.
    pub fn content(&self) -> Vec<Content> {
        self.raw.content()
    }

    /// The result's `_meta`.
    pub fn meta(&self) -> Map<String, Value> {
        self.raw.meta()
    }

    /// The whole `result`, as the JSON text that the server sent.
    pub fn raw(&self) -> &str {
        self.raw.result()
    }

    /// The typed output alone.
    pub fn into_inner(self) -> T {
        self.output
    }

    fn data<U: DeserializeOwned>(&self) -> Result<U, Mismatch> {
        decode(self.raw.data()).or_else(|mismatch| match self.raw.structured() {
            Some(_) => Err(mismatch),
            None => serde_json::from_str(&Value::from(self.text()).to_string()).or(Err(mismatch)),
        })
    }

    fn undecodable(&self, mismatch: &Mismatch, advice: &str) -> Error {
        let source = match self.raw.structured() {
            Some(_) => "the reply",
            None => "the reply has no structured content, and its text",
        };
        let error =
            Error::ran(ErrorKind::Decode, format!("{source} doesn't fit {mismatch}{advice}"))
                .with_reply(Reply { output: (), raw: Arc::clone(&self.raw) });
        match &self.raw.origin {
            Some(origin) => error.redact(&origin.server, Some(&origin.tool), &origin.secrets),
            None => error,
        }
    }
}

impl<T> Deref for Reply<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.output
    }
}

impl<T> DerefMut for Reply<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.output
    }
}

impl<T> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = match &self.raw.origin {
            Some(origin) => origin.secrets.redact(self.raw()),
            None => self.raw().to_owned(),
        };
        write!(f, "Reply({shown})")
    }
}
