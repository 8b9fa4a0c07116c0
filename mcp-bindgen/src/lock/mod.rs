//! The files in `mcp-lock/`.

mod format;
mod learned;

use std::collections::{BTreeMap, BTreeSet};

use mcp_bindgen_schema::{Catalog, Definition, json};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::format::parse_json;
use self::format::{fields, render, versioned};
pub use self::learned::Learned;
use crate::names::Memory;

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
        let json = versioned(text)?;
        let header: Header = fields(&json)?;
        Ok(Self {
            server: header.server,
            features: header.features,
            capabilities: header.client_capabilities,
            catalog: Catalog::from_json(json)?,
            pins: Memory { names: header.names, orders: header.argument_order },
        })
    }

    /// Reads a lock, or any saved listing, as the lock of `server`.
    pub fn parse_catalog(server: &str, text: &str) -> Result<Self, String> {
        let json = parse_json(text)?;
        if json["version"].is_u64() && json["server"].is_string() {
            return Ok(Self { server: server.to_owned(), ..Self::parse(text)? });
        }
        if json["nextCursor"].is_string() || json["result"]["nextCursor"].is_string() {
            let advice = r#"join the pages' "tools" and remove "nextCursor""#;
            return Err(format!("it is one page of a longer listing; {advice}"));
        }
        Ok(Self::new(server, Catalog::from_json(json)?))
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
