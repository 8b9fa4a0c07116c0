//! The bound tools' descriptions and schemas, which a toolbox offers to a model.

use mcp_bindgen_schema::text;
use serde_json::json;

use crate::model::Server;

/// Its name, beside the server's `mod.rs`.
pub const FILE: &str = "definitions.jsonl";

/// A line of JSON for each tool.
pub fn lines(server: &Server) -> String {
    let mut lines = String::new();
    for tool in server.tools().map(|tool| &tool.definition) {
        // In alphabetical order, so that serde_json's `preserve_order` changes nothing.
        let line = json!({
            "description": text::visible(tool.description()),
            "inputSchema": tool.input_schema(),
            "name": tool.name(),
        });
        // People and agents read the generated files, so nothing in them may be invisible.
        for c in line.to_string().chars() {
            if text::is_hidden(c) {
                lines.extend(c.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")));
            } else {
                lines.push(c);
            }
        }
        lines.push('\n');
    }
    lines
}
