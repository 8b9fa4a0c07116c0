//! `call --learn` and `forget`: output schemas that come from replies.

mod infer;
mod keys;
mod place;
mod schema;
mod widen;

use anyhow::{Result, bail};
use mcp_bindgen::internal::{Learned, Lock, did_you_mean};
use mcp_bindgen_runtime::{Client, Definition, Reply};
use serde_json::{Value, json};

use self::infer::unseen;
use self::widen::widen;
use crate::context::Context;
use crate::render::Note;

/// What came of learning from a reply. Each path is the file's, as the user would type it.
pub enum Learning {
    Saved {
        path: String,
    },
    /// It is saved, but the tool has an output schema already, and that wins.
    Overridden {
        path: String,
    },
    NothingNew,
}

impl Learning {
    pub fn note(&self) -> Note {
        Note::Info(match self {
            Self::Saved { path } => {
                format!("learned into {path}; `cargo mcp-bindgen generate` types the output")
            }
            Self::Overridden { path } => format!(
                "learned into {path}, but the tool has an output schema already, and that wins; to \
                 replace it, give `output-schema` in mcp-bindgen.toml"
            ),
            Self::NothingNew => "this reply taught nothing new".to_owned(),
        })
    }
}

/// The tool whose learned output was dropped.
pub struct Forgotten {
    pub server: String,
    pub tool: String,
}

impl Forgotten {
    pub fn note(&self) -> Note {
        let Self { server, tool } = self;
        Note::Info(format!(
            "forgot {server}.{tool}'s output; `cargo mcp-bindgen generate --offline` drops its type"
        ))
    }
}

/// Widens what is known of `tool`'s output to fit `reply`.
pub(crate) fn learn(
    context: &Context,
    lock: Option<&Lock>,
    client: &Client,
    tool: &str,
    reply: &Reply,
) -> Result<Learning> {
    let server = client.server_name();
    let changed = edit(context, server, |learned| {
        let schema = schema_after(learned.tools.remove(tool), reply, client)?;
        learned.tools.insert(tool.to_owned(), schema);
        Ok(())
    })
    .map_err(|error| error.context("the call ran, but nothing was learned"))?;

    let path = context.display_path(&context.project.learned_path(server));
    Ok(match changed {
        _ if lock.is_some_and(|lock| is_overridden(context, lock, tool)) => {
            Learning::Overridden { path }
        }
        true => Learning::Saved { path },
        false => Learning::NothingNew,
    })
}

/// Drops what was learned about a tool.
pub fn forget(context: &Context, server: &str, tool: &str) -> Result<Forgotten> {
    let server = &context.server_name(server);
    let lock = context.project.lock(server)?;
    let tool = context.locked_tool(lock.as_ref(), tool)?.map_or(tool, Definition::name);
    edit(context, server, |learned| {
        if learned.tools.remove(tool).is_none() {
            let others = did_you_mean(tool, learned.tools.keys().map(String::as_str));
            bail!("nothing was learned about {tool:?} of {server:?}{others}");
        }
        Ok(())
    })?;
    Ok(Forgotten { server: server.clone(), tool: tool.to_owned() })
}

/// Reads, changes and writes a server's file while no other command can. Says if it changed.
fn edit(
    context: &Context,
    server: &str,
    change: impl FnOnce(&mut Learned) -> Result<()>,
) -> Result<bool> {
    let _lock = context.lock_files()?;
    let before = context.project.learned(server)?;
    let mut learned = before.clone();
    change(&mut learned)?;
    Ok(learned != before && context.project.save_learned(server, learned)?)
}

/// Finds the JSON that the bindings would decode, and widens `earlier` to fit it.
fn schema_after(earlier: Option<Value>, reply: &Reply, client: &Client) -> Result<Value> {
    let structured = reply.structured();
    let is_structured = structured.is_some();
    let data = structured.or_else(|| parse_container(reply.text()));
    // Python servers wrap whatever isn't an object, which is often JSON made into a string.
    let result = data.as_ref().and_then(lone_result);
    let quoted = result.and_then(Value::as_str).map(parse_container);

    let schema = earlier.unwrap_or_else(|| match quoted {
        Some(Some(_)) if is_structured => {
            let mut schema = unseen();
            schema[Learned::QUOTED] = true.into();
            schema
        }
        _ if is_structured && result.is_some() => json!({
            "type": ["object"],
            "properties": { "result": unseen() },
            "required": ["result"],
        }),
        _ => unseen(),
    });
    let Some(mut data) = quoted.filter(|_| schema[Learned::QUOTED] == true).unwrap_or(data) else {
        bail!("its reply is plain text, or JSON that nests over 128 levels deep");
    };
    drop_secret_keys(&mut data, client);
    Ok(widen(schema, &data))
}

/// Values stay as they are: none is stored, and a placeholder would change a number's type.
fn drop_secret_keys(value: &mut Value, client: &Client) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| drop_secret_keys(item, client)),
        Value::Object(members) => members.retain(|key, member| {
            drop_secret_keys(member, client);
            let mut alone = json!({ key: null });
            client.redact(&mut alone);
            alone.get(key).is_some()
        }),
        _ => {}
    }
}

/// The object or the list that `text` is the JSON of.
fn parse_container(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|json: &Value| json.is_object() || json.is_array())
}

fn lone_result(data: &Value) -> Option<&Value> {
    data.as_object().filter(|members| members.len() == 1)?.get("result")
}

fn is_overridden(context: &Context, lock: &Lock, tool: &str) -> bool {
    let bound = context.project.bind(lock);
    bound.is_ok_and(|server| server.tool(tool).is_some_and(|tool| !tool.learned))
}
