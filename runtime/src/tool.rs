//! What generated code tells the runtime about a server and its tools.

use std::borrow::Cow;

use mcp_bindgen_schema::{Definition, HeaderArgument, Hints};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The arguments of one tool of the server whose generated client is `B`.
pub trait Tool<B>: Serialize + Sized + Send + Sync + 'static {
    /// What the output schema describes, or `()` where there is none.
    type Output: DeserializeOwned + Send + 'static;
    /// How the tool is called.
    const SPEC: &'static Spec;

    /// Reads the arguments from JSON. Only an implementation that is written by hand may lack this.
    #[cfg(feature = "from-json")]
    #[doc(hidden)]
    fn from_json(_json: &str) -> Result<Self, serde_json::Error> {
        Err(serde::de::Error::custom(format_args!(
            "the arguments of {:?} can't be read from JSON; declare them with `mcp::tool!`",
            Self::SPEC.name
        )))
    }
}

/// A tool's name, and what its definition says about calling it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spec {
    pub(crate) name: &'static str,
    pub(crate) hints: Hints,
    pub(crate) packaging: Packaging,
    pub(crate) learned: bool,
    pub(crate) legacy_task: bool,
    pub(crate) headers: &'static [(&'static str, &'static str)],
}

/// What is around a tool's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packaging {
    Bare,
    Wrapped,
    Quoted,
}

impl Spec {
    /// A tool that may do anything.
    pub const fn new(name: &'static str) -> Self {
        let (hints, packaging) = (Hints::UNKNOWN, Packaging::Bare);
        Self { name, hints, packaging, learned: false, legacy_task: false, headers: &[] }
    }

    /// The tool's name on the wire.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// It changes nothing.
    pub const fn read_only(mut self) -> Self {
        self.hints.read_only = true;
        self.non_destructive()
    }

    /// Repeating a call has no further effect.
    pub const fn idempotent(mut self) -> Self {
        self.hints.idempotent = true;
        self
    }

    /// It only adds: it deletes and overwrites nothing.
    pub const fn non_destructive(mut self) -> Self {
        self.hints.destructive = false;
        self
    }

    /// It may delete or overwrite, as any tool may that doesn't say otherwise.
    pub const fn destructive(mut self) -> Self {
        self.hints.destructive = true;
        self
    }

    /// Its output comes inside `{"result": …}`.
    pub const fn wrapped(mut self) -> Self {
        self.packaging = Packaging::Wrapped;
        self
    }

    /// Its output comes as JSON text inside `{"result": "…"}`.
    pub const fn quoted(mut self) -> Self {
        self.packaging = Packaging::Quoted;
        self
    }

    /// Its output type was learned from replies, and the server doesn't promise it.
    pub const fn learned(mut self) -> Self {
        self.learned = true;
        self
    }

    /// It runs only as a task of protocol 2025-11-25, which this client doesn't speak.
    pub const fn legacy_task(mut self) -> Self {
        self.legacy_task = true;
        self
    }

    /// Its `x-mcp-header` arguments: each header's name, and a JSON pointer to its value.
    pub const fn headers(mut self, headers: &'static [(&'static str, &'static str)]) -> Self {
        self.headers = headers;
        self
    }
}

/// The same facts as a [`Spec`], from generated code or from a listing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Callee {
    pub name: Cow<'static, str>,
    pub hints: Hints,
    pub legacy_task: bool,
    pub headers: Vec<HeaderArgument>,
}

impl From<&Spec> for Callee {
    fn from(spec: &Spec) -> Self {
        let headers = spec.headers.iter().map(|(name, at)| HeaderArgument::new(name, at)).collect();
        Self { name: spec.name.into(), hints: spec.hints, legacy_task: spec.legacy_task, headers }
    }
}

impl From<&Definition> for Callee {
    fn from(tool: &Definition) -> Self {
        Self {
            name: tool.name().to_owned().into(),
            hints: tool.hints(),
            legacy_task: tool.needs_legacy_task(),
            headers: tool.header_arguments().unwrap_or_default(),
        }
    }
}
