//! What `call --learn` has found out about a server's outputs.

use std::collections::BTreeMap;

use mcp_bindgen_schema::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::{escape_hidden, fields, versioned};

const VERSION: u64 = 1;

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
        Self { version: VERSION, others: BTreeMap::new(), tools: BTreeMap::new() }
    }
}

impl Learned {
    /// Marks the schema of JSON that comes as text inside `{"result": "…"}`.
    pub const QUOTED: &str = "x-quoted-in-result";

    /// Reads the file's text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut json = versioned(text, VERSION)?;
        json::canonicalize(&mut json);
        fields(&json)
    }

    /// The file's text.
    pub fn render(mut self) -> String {
        self.tools.values_mut().for_each(Value::sort_all_objects);
        escape_hidden(&serde_json::to_string_pretty(&self).unwrap_or_default()) + "\n"
    }
}
