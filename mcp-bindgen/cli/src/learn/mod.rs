//! `call --learn` and `forget`: output schemas that come from replies.

mod infer;
mod keys;
mod place;
mod schema;
mod widen;

use anyhow::{Result, bail};
use mcp_bindgen::internal::{Learned, Lock, did_you_mean};
use mcp_bindgen_runtime::{Client, Reply};
use serde_json::{Value, json};

use self::infer::unseen;
use self::widen::widen;
use crate::context::Context;
use crate::output;

/// Widens what is known of `tool`'s output to fit `reply`.
pub fn learn(
    context: &Context,
    lock: Option<&Lock>,
    client: &Client,
    tool: &str,
    reply: &Reply,
) -> Result<u8> {
    let server = client.server_name();
    let changed = edit(context, server, |learned| {
        let schema = schema_after(learned.tools.remove(tool), reply, client)?;
        learned.tools.insert(tool.to_owned(), schema);
        Ok(())
    })
    .map_err(|error| error.context("the call ran, but nothing was learned"))?;

    let path = context.show(&context.project.learned_path(server));
    output::note(match changed {
        _ if lock.is_some_and(|lock| is_overruled(context, lock, tool)) => format!(
            "learned into {path}, but the tool has an output schema already, and that wins; to \
             replace it, give `output-schema` in mcp-bindgen.toml"
        ),
        true => format!("learned into {path}; `cargo mcp-bindgen generate` types the output"),
        false => "this reply taught nothing new".to_owned(),
    });
    Ok(0)
}

/// Drops what was learned about a tool.
pub fn forget(context: &Context, server: &str, tool: &str) -> Result<u8> {
    let server = &context.project.locked_as(server).unwrap_or_else(|| server.to_owned());
    let lock = context.project.lock(server)?;
    let locked = lock.as_ref().map(|lock| crate::call::find_tool(context, lock, tool));
    let tool = locked.transpose()?.flatten().map_or(tool, |definition| definition.name());
    edit(context, server, |learned| {
        if learned.tools.remove(tool).is_none() {
            let others = did_you_mean(tool, learned.tools.keys().map(String::as_str));
            bail!("nothing was learned about {tool:?} of {server:?}{others}");
        }
        Ok(())
    })?;
    output::note(format!(
        "forgot {server}.{tool}'s output; `cargo mcp-bindgen generate --offline` drops its type"
    ));
    Ok(0)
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
    if learned == before {
        return Ok(false);
    }
    let project = &context.project;
    let file = project.learned_file(server, learned)?;
    let Some(earlier) = project.lock(server)? else { return Ok(file.write()?) };
    // A field or a type that is new must not take the name of one that callers use.
    let mut lock = earlier.clone();
    project.pin_names(&mut lock, &earlier)?;
    file.write()?;
    if project.relock(&mut lock, None).is_ok() && lock != earlier {
        project.lock_file(&lock)?.write()?;
    }
    Ok(true)
}

/// Finds the JSON that the bindings would decode, and widens `earlier` to fit it.
fn schema_after(earlier: Option<Value>, reply: &Reply, client: &Client) -> Result<Value> {
    let structured = reply.structured();
    let is_structured = structured.is_some();
    let data = structured.or_else(|| compound(reply.text()));
    // Python servers wrap whatever isn't an object, which is often JSON made into a string.
    let result = data.as_ref().and_then(lone_result);
    let quoted = result.and_then(Value::as_str).map(compound);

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
fn compound(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|json: &Value| json.is_object() || json.is_array())
}

fn lone_result(data: &Value) -> Option<&Value> {
    data.as_object().filter(|members| members.len() == 1)?.get("result")
}

fn is_overruled(context: &Context, lock: &Lock, tool: &str) -> bool {
    let bound = context.project.bind(lock);
    bound.is_ok_and(|server| server.tool(tool).is_some_and(|tool| !tool.learned))
}
