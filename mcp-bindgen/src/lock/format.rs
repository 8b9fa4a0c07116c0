//! The JSON that every file in `mcp-lock/` is: versioned, sorted and fit for review.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub fn parse_json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        deep if deep.starts_with("recursion limit") => {
            format!("its JSON nests over 128 levels deep, at line {}", error.line())
        }
        _ if text.lines().any(|line| line.starts_with("<<<<<<<")) => {
            "it has a merge conflict".into()
        }
        other => format!("it is not JSON: {other}"),
    })
}

/// The JSON of a file of any version up to `latest`.
pub fn versioned(text: &str, latest: u64) -> Result<Value, String> {
    let json = parse_json(text)?;
    match json["version"].as_u64() {
        Some(version) if (1..=latest).contains(&version) => Ok(json),
        Some(other) => {
            Err(format!("its format version is {other}, which needs a newer mcp-bindgen"))
        }
        None => Err("it has no format version, so mcp-bindgen didn't write it".into()),
    }
}

pub fn fields<T: DeserializeOwned>(json: &Value) -> Result<T, String> {
    T::deserialize(json).map_err(|error| error.to_string())
}

/// The members in the order given, after the version, and without the empty ones.
pub fn render(version: u64, members: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let mut text = format!("{{\n  \"version\": {version}");
    for (key, mut value) in members {
        if key == "tools" || ![json!(null), json!(false), json!([]), json!({})].contains(&value) {
            value.sort_all_objects();
            text += &format!(",\n  \"{key}\": {}", format!("{value:#}").replace('\n', "\n  "));
        }
    }
    escape_hidden(&text) + "\n}\n"
}

/// A reviewer of the lock's diff must see all that an agent would.
pub fn escape_hidden(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if mcp_bindgen_schema::text::is_hidden(c) {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
