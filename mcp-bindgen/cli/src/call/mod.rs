//! `call`: one call, with or without a lock.

mod pairs;
mod printed;

use std::io;

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{self, Lock, did_you_mean};
use mcp_bindgen_runtime::{Client, Content, Definition, ErrorKind, Reply, Value};
use serde_json::value::{RawValue, to_raw_value};

use crate::args::Call;
use crate::context::Context;
use crate::{FAILED, NO, learn, output};

pub async fn call(context: &Context, mut args: Call) -> Result<u8> {
    let project = &context.project;
    args.server = project.locked_as(&args.server).unwrap_or(args.server);
    let (mut client, _) =
        internal::client_for(&args.server, &context.config_file, &project.options)?;
    if let Some(limit) = args.timeout {
        client = client.with_timeout(limit).with_startup_timeout(limit);
    }
    client = client.on_restart(|restart| output::note(format_args!("note: {restart}")));
    if args.approve {
        client = client.on_approval(|_| async { Ok(true) });
    }
    let status = call_with(context, &client, args).await;
    client.close().await;
    status
}

async fn call_with(context: &Context, client: &Client, args: Call) -> Result<u8> {
    let lock = context.project.lock(&args.server)?;
    let locked = lock.as_ref().map(|lock| find_tool(context, lock, &args.tool));
    let locked = locked.transpose()?.flatten();
    let tool = locked.map_or(&*args.tool, Definition::name);
    if args.learn {
        // So that a damaged file costs no call.
        context.project.learned(&args.server)?;
    }

    let arguments = arguments(client, tool, locked, &args.arguments).await?;
    let result = match locked {
        Some(definition) => client.call_listed(definition, arguments).await,
        None => client.call_json(tool, arguments).await,
    };
    let error = match result {
        Ok(reply) => {
            print(&reply, args.json)?;
            return match args.learn {
                true => learn::learn(context, lock.as_ref(), client, tool, &reply),
                false => Ok(0),
            };
        }
        Err(error) => error,
    };

    output::error(&error);
    if let Some(reply) = error.reply().filter(|_| args.json) {
        output::print(reply.raw())?;
    }
    if error.kind() == ErrorKind::Denied {
        output::note("to approve this call, add --approve");
    } else if let Some(lock) = lock.as_ref().filter(|_| locked.is_none()) {
        let names = lock.catalog.tools.iter().map(Definition::name);
        output::note(format!("the lock has no tool {tool:?}{}", did_you_mean(tool, names)));
    }
    Ok(if error.kind() == ErrorKind::Tool { NO } else { FAILED })
}

/// The locked tool that has this name, or a method of this name.
pub fn find_tool<'a>(
    context: &Context,
    lock: &'a Lock,
    name: &str,
) -> Result<Option<&'a Definition>> {
    let index = context.project.index(lock)?;
    let by_method = || Some(index.iter().find(|entry| entry.method == name)?.definition.name());
    Ok(lock.catalog.tool(name).or_else(|| lock.catalog.tool(by_method()?)))
}

async fn arguments(
    client: &Client,
    tool: &str,
    locked: Option<&Definition>,
    words: &[String],
) -> Result<Box<RawValue>> {
    let json = match words {
        [] => "{}".to_owned(),
        [dash] if dash == "-" => io::read_to_string(io::stdin()).context("can't read stdin")?,
        [json] if json.trim_start().starts_with(['{', '[']) => json.clone(),
        pairs => {
            let listed = match locked {
                Some(_) => Default::default(),
                None => client.list_tools().await?,
            };
            let Some(definition) = locked.or(listed.tool(tool)) else {
                let names = listed.tools.iter().map(Definition::name);
                bail!("{} has no tool {tool:?}{}", client.server_name(), did_you_mean(tool, names));
            };
            return Ok(to_raw_value(&pairs::parse(definition.input_schema(), pairs)?)?);
        }
    };
    serde_json::from_str(json.trim_start_matches('\u{feff}')).context("the arguments are not JSON")
}

fn print(reply: &Reply, whole: bool) -> Result<u8> {
    if whole {
        return output::print(reply.raw());
    }
    let others = printed::other_blocks(reply);
    if others > 0 {
        output::note(format!(
            "the reply has {} besides text; --json prints all of it",
            output::count(others, "block")
        ));
    }
    output::print(printed::text(reply))
}
