//! Lists what a server offers, every page of it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mcp_bindgen_schema::Catalog;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::request::Request;
use crate::{Client, Error, ErrorKind, call};

const MAX_PAGES: usize = 10_000;
/// For all pages together, unless one message may be larger.
const MAX_BYTES: usize = 64 << 20;
const METHOD_NOT_FOUND: &str = "-32601";

impl Client {
    /// Lists the server's tools.
    pub async fn list_tools(&self) -> Result<Catalog, Error> {
        Ok(self.list_tools_with_ttl().await?.0)
    }

    /// The tools, and how long the server says that they stay fresh.
    pub(crate) async fn list_tools_with_ttl(&self) -> Result<(Catalog, Option<Duration>), Error> {
        let (tools, ttl) = self.pages_with_ttl("tools/list", "tools").await?;
        Ok((self.catalog_of(tools, Vec::new(), Vec::new()), ttl))
    }

    /// Lists the server's tools, prompts and resource templates.
    pub async fn catalog(&self) -> Result<Catalog, Error> {
        let tools = self.pages("tools/list", "tools").await;
        let offered = self.pool.latest().map(|c| c.capabilities.clone()).unwrap_or_default();
        let tools = match tools {
            Err(e) if e.code() == Some(METHOD_NOT_FOUND) && offered["tools"].is_null() => {
                Vec::new()
            }
            tools => tools?,
        };

        // The inner error leaves the list unknown, and the rest of the catalog usable.
        let extra = async |capability: &str, method, key| {
            if offered[capability].is_null() {
                return Ok(Ok(Vec::new()));
            }
            match self.pages(method, key).await {
                Err(error) if !matches!(error.kind(), ErrorKind::Rpc | ErrorKind::Protocol) => {
                    Err(error)
                }
                listed => Ok(listed.map_err(|error| (method, error))),
            }
        };
        let (prompts, templates) = tokio::try_join!(
            extra("prompts", "prompts/list", "prompts"),
            extra("resources", "resources/templates/list", "resourceTemplates"),
        )?;
        let unlisted = (prompts.is_err(), templates.is_err());
        let mut warnings = Vec::new();
        let [prompts, templates] = [prompts, templates].map(|listed| {
            listed.unwrap_or_else(|(method, error)| {
                // Many servers advertise resources and have no templates to list.
                if error.code() != Some(METHOD_NOT_FOUND) {
                    warnings.push(format!("{method} was refused: {}", error.message()));
                }
                Vec::new()
            })
        });
        let mut catalog = self.catalog_of(tools, prompts, templates);
        (catalog.unlisted.prompts, catalog.unlisted.resource_templates) = unlisted;
        catalog.warnings.extend(warnings);
        Ok(catalog)
    }

    fn catalog_of(&self, tools: Vec<Value>, prompts: Vec<Value>, templates: Vec<Value>) -> Catalog {
        let mut catalog = Catalog::from_lists(tools, prompts, templates);
        if self.pool.latest().is_some_and(|connection| connection.mirrors_headers()) {
            catalog.tools.retain(|tool| {
                let Err(problem) = tool.header_arguments() else { return true };
                catalog.warnings.push(format!("tool {:?} is left out: {problem}", tool.name()));
                false
            });
        }
        catalog
    }

    /// The entries under `key` on every page. One that can't be read becomes null.
    pub(crate) async fn pages(&self, method: &'static str, key: &str) -> Result<Vec<Value>, Error> {
        Ok(self.pages_with_ttl(method, key).await?.0)
    }

    /// With the shortest `ttlMs` of any page. One that is negative or no number counts as 0.
    async fn pages_with_ttl(
        &self,
        method: &'static str,
        key: &str,
    ) -> Result<(Vec<Value>, Option<Duration>), Error> {
        let mut ttl = None;
        let broken = |problem: String| {
            self.pool.redact(Error::ran(ErrorKind::Protocol, format!("{method} {problem}")), None)
        };
        let limit = self.pool.config().map_or(0, |config| config.message_limit()).max(MAX_BYTES);
        // As text until the end, which takes a fraction of the memory.
        let (mut entries, mut bytes) = (Vec::<Box<RawValue>>::new(), 0);
        let mut cursors = HashSet::new();
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let reply = call::run(self, Request::read(method, "", params), None).await?;
            bytes += reply.raw().len();
            if bytes > limit {
                return Err(broken(format!("has over {limit} bytes; raise \"maxMessageBytes\"")));
            }
            let page: HashMap<String, &RawValue> =
                serde_json::from_str(reply.raw()).unwrap_or_default();
            let listed = page.get(key).and_then(|list| serde_json::from_str(list.get()).ok());
            let listed: Option<Vec<&RawValue>> =
                listed.ok_or_else(|| broken(format!("gave no {key:?} list")))?;
            let parse = |entry: &RawValue| crate::reply::decode(entry.get()).unwrap_or_default();
            entries.extend(listed.into_iter().flatten().map(RawValue::to_owned));
            let millis = page.get("ttlMs").map(|ms| parse(ms)).filter(|ms: &Value| !ms.is_null());
            let own = millis.map(|ms| Duration::from_millis(ms.as_f64().unwrap_or(0.0) as u64));
            ttl = ttl.into_iter().chain(own).min();

            let cursor = match page.get("nextCursor").map(|cursor| parse(cursor)) {
                None | Some(Value::Null) => {
                    return Ok((entries.iter().map(|e| parse(e)).collect(), ttl));
                }
                Some(cursor) => cursor,
            };
            if !cursors.insert(cursor.to_string()) {
                return Err(broken(format!("repeats the cursor {cursor}, so it would never end")));
            }
            params = json!({ "cursor": cursor });
        }
        Err(broken(format!("has over {MAX_PAGES} pages")))
    }
}
