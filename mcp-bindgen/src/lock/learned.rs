//! What `call --learn` has found out about a server's outputs.

use std::collections::BTreeMap;

use mcp_bindgen_schema::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::{escape_hidden, fields, versioned};
use crate::project::MAX_FILE_BYTES;

/// `mcp-lock/learned/<server>.json`: output schemas inferred from real replies, by tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Learned {
    version: u64,
    /// Whatever else the user has put in the file.
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
    /// A JSON schema for each tool.
    pub tools: BTreeMap<String, Value>,
}

impl Default for Learned {
    fn default() -> Self {
        Self { version: 1, others: BTreeMap::new(), tools: BTreeMap::new() }
    }
}

impl Learned {
    /// Marks the schema of JSON that comes as text inside `{"result": "…"}`.
    pub const QUOTED: &str = "x-quoted-in-result";

    /// Reads the file's text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut json = versioned(text)?;
        json::canonicalize(&mut json);
        fields(&json)
    }

    /// The file's text, or why it couldn't be read again.
    pub fn render(mut self) -> Result<String, String> {
        self.tools.values_mut().for_each(Value::sort_all_objects);
        let json = serde_json::to_string_pretty(&self).map_err(|error| error.to_string())?;
        let text = escape_hidden(&json) + "\n";
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
        }
        Self::parse(&text).map(|_| text)
    }
}
