//! What `call --learn` has found out about a server's outputs.

use std::collections::BTreeMap;

use mcp_bindgen_schema::json;
use serde::Deserialize;
use serde_json::{Value, json};

use super::format::{fields, render, versioned};

const VERSION: u64 = 1;

/// `mcp-lock/learned/<server>.json`: output schemas inferred from real replies, by tool.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Learned {
    /// A JSON schema for each tool.
    pub tools: BTreeMap<String, Value>,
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
    pub fn render(&self) -> String {
        render(VERSION, [("tools", json!(self.tools))])
    }
}
