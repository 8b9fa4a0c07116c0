//! `call`: one call, with or without a lock.

mod learn;
mod pairs;

use std::io;

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{self, did_you_mean};
use mcp_bindgen_runtime::{Client, Content, Definition, ErrorKind, Reply};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::args::Call;
use crate::context::Context;
use crate::{FAILED, NO, output};

pub async fn call(context: &Context, mut args: Call) -> Result<u8> {
    let project = &context.project;
    args.server = project.locked_as(&args.server).unwrap_or(args.server);
    let (mut client, _) =
        internal::client_for(&args.server, &context.config_file, &project.options)?;
    if let Some(limit) = args.timeout {
        client = client.with_timeout(limit).with_startup_timeout(limit);
    }
    if args.approve {
        client = client.on_approval(|_| async { Ok(true) });
    }
    let status = call_with(context, &client, args).await;
    client.close().await;
    status
}

async fn call_with(context: &Context, client: &Client, args: Call) -> Result<u8> {
    let lock = context.project.lock(&args.server)?;
    let index =
        lock.as_ref().map(|lock| context.project.index(lock)).transpose()?.unwrap_or_default();
    let by_method = || {
        index.iter().find(|entry| entry.method == args.tool).map(|entry| entry.definition.name())
    };
    let locked = lock
        .as_ref()
        .and_then(|lock| lock.catalog.tool(&args.tool).or_else(|| lock.catalog.tool(by_method()?)));
    let tool = locked.map_or(&*args.tool, Definition::name);
    // Read first, so that a damaged file costs no call.
    let learned = args.learn.then(|| context.project.learned(&args.server)).transpose()?;

    let arguments = arguments(client, tool, locked, &args.arguments).await?;
    let result = match locked {
        Some(definition) => client.call_listed(definition, arguments).await,
        None => client.call_json(tool, arguments).await,
    };
    let error = match result {
        Ok(reply) => {
            print(&reply, args.json)?;
            return learned.map_or(Ok(0), |learned| {
                learn::save(context, lock.as_ref(), tool, learned, &reply, client)
            });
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
    let others = reply.content().iter().filter(|block| !matches!(block, Content::Text(_))).count();
    if others > 0 {
        output::note(format!(
            "the reply has {} besides text; --json prints all of it",
            output::count(others, "block")
        ));
    }
    match reply.structured().map(|_| reply.value()) {
        Some(Value::String(text)) => output::print(text),
        Some(value) => output::json(&value),
        None => output::print(reply.text()),
    }
}
