//! The files in `mcp-lock/`.

use std::collections::{BTreeMap, BTreeSet};

use mcp_bindgen_schema::{Catalog, Definition, json};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::names::Memory;

const VERSION: u64 = 1;

/// `mcp-lock/<server>.json`: what a server listed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lock {
    /// The server's name in the config.
    pub server: String,
    /// The runtime's features that reaching the server takes.
    pub features: BTreeSet<String>,
    /// What the client declared when it listed the server. Null for a saved listing.
    pub capabilities: Value,
    /// The listing.
    pub catalog: Catalog,
    /// The names and argument orders that the catalog alone wouldn't give.
    pub(crate) pins: Memory,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Header {
    server: String,
    features: BTreeSet<String>,
    client_capabilities: Value,
    names: BTreeMap<String, String>,
    argument_order: BTreeMap<String, Vec<String>>,
}

impl Lock {
    /// A lock with nothing pinned.
    pub fn new(server: &str, catalog: Catalog) -> Self {
        Self { server: server.to_owned(), catalog, ..Self::default() }
    }

    /// Reads a lock.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::from_json(versioned(text)?)
    }

    /// Reads a lock, or any saved listing, as the lock of `server`.
    pub fn parse_catalog(server: &str, text: &str) -> Result<Self, String> {
        let json = parse_json(text)?;
        if json["version"].is_u64() && json["server"].is_string() {
            return Ok(Self { server: server.to_owned(), ..Self::parse(text)? });
        }
        if json["nextCursor"].is_string() || json["result"]["nextCursor"].is_string() {
            return Err(
                "it is one page of a longer listing; join the pages' \"tools\" and remove \
                        \"nextCursor\""
                    .into(),
            );
        }
        Ok(Self::new(server, Catalog::from_json(json)?))
    }

    fn from_json(json: Value) -> Result<Self, String> {
        let header: Header = fields(&json)?;
        Ok(Self {
            server: header.server,
            features: header.features,
            capabilities: header.client_capabilities,
            catalog: Catalog::from_json(json)?,
            pins: Memory { names: header.names, orders: header.argument_order },
        })
    }

    /// Keeps `earlier`'s text for each entry that differs from it in order alone, and returns
    /// whether the two are then the same.
    pub(crate) fn settle(&mut self, earlier: &Catalog) -> bool {
        let Catalog { tools, prompts, resource_templates, .. } = &mut self.catalog;
        let lists = [
            (tools, &earlier.tools),
            (prompts, &earlier.prompts),
            (resource_templates, &earlier.resource_templates),
        ];
        let mut same = true;
        for (entries, before) in lists {
            for entry in entries.iter_mut() {
                if let Some(old) = Definition::find(before, entry.name())
                    && old != entry
                    && json::order_blind(old.json()) == json::order_blind(entry.json())
                {
                    *entry = old.clone();
                }
            }
            same &= entries == before;
        }
        same
    }

    /// The file's text.
    pub fn render(&self) -> String {
        let list = |entries: &[Definition]| entries.iter().map(|e| e.json().clone()).collect();
        render([
            ("server", json!(self.server)),
            ("features", json!(self.features)),
            ("clientCapabilities", self.capabilities.clone()),
            ("names", json!(self.pins.names)),
            ("argumentOrder", json!(self.pins.orders)),
            ("tools", list(&self.catalog.tools)),
            ("prompts", list(&self.catalog.prompts)),
            ("resourceTemplates", list(&self.catalog.resource_templates)),
        ])
    }
}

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
        let mut json = versioned(text)?;
        json::canonicalize(&mut json);
        fields(&json)
    }

    /// The file's text.
    pub fn render(&self) -> String {
        render([("tools", json!(self.tools))])
    }
}

pub(crate) fn parse_json(text: &str) -> Result<Value, String> {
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

fn versioned(text: &str) -> Result<Value, String> {
    let json = parse_json(text)?;
    match json["version"].as_u64() {
        Some(VERSION) => Ok(json),
        Some(other) => {
            Err(format!("its format version is {other}, which needs a newer mcp-bindgen"))
        }
        None => Err("it has no format version, so mcp-bindgen didn't write it".into()),
    }
}

fn fields<T: DeserializeOwned>(json: &Value) -> Result<T, String> {
    T::deserialize(json).map_err(|error| error.to_string())
}

/// The members in the order given, after the version, and without the empty ones.
fn render(members: impl IntoIterator<Item = (&'static str, Value)>) -> String {
    let mut text = format!("{{\n  \"version\": {VERSION}");
    for (key, mut value) in members {
        if key == "tools" || ![json!(null), json!([]), json!({})].contains(&value) {
            value.sort_all_objects();
            text += &format!(",\n  \"{key}\": {}", format!("{value:#}").replace('\n', "\n  "));
        }
    }
    escape_hidden(&text) + "\n}\n"
}

/// A reviewer of the lock's diff must see all that an agent would.
fn escape_hidden(json: &str) -> String {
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
