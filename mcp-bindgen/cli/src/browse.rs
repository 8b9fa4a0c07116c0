//! `list` and `show`.

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{
    Callable, Entry, Server, did_you_mean, server_module, shared_file, tool_file,
};
use serde_json::{Value, json};

use crate::context::Context;
use crate::output;

pub fn list(context: &Context, only: Option<&str>, as_json: bool) -> Result<u8> {
    let servers = match only {
        Some(name) => vec![context.locked_server(name)?],
        None => context.locked_servers()?,
    };
    let mut all = Vec::new();
    for server in servers {
        let index = context.project.index(&context.project.required_lock(&server)?)?;
        all.push((server, index));
    }
    if as_json {
        let names =
            |index: &[Entry]| Value::from_iter(index.iter().map(|entry| entry.definition.name()));
        return output::json(&all.iter().map(|(server, index)| (server, names(index))).collect());
    }
    let line = |(server, index): &(String, Vec<Entry>)| {
        let methods: Vec<&str> = index.iter().map(|entry| entry.method.as_str()).collect();
        format!("{}: {}\n", server_module(server, &context.project.options), methods.join(" "))
    };
    output::print(all.iter().map(line).collect::<String>())
}

pub fn show(context: &Context, server: &str, tool: &str, as_json: bool) -> Result<u8> {
    let lock = context.project.required_lock(&context.locked_server(server)?)?;
    let server = context.project.bind(&lock)?;
    let wants_types = tool == "types";
    let types = if wants_types { shared_file(&server) } else { None };
    let (file, source) = match (types, find(&server, tool)) {
        (Some(types), _) => (format!("src/{}/types.rs", server.module), types),
        (None, Ok(callable)) => (server.file_of(callable), tool_file(&server, callable)),
        (None, Err(_)) if wants_types => bail!("{} has no shared types", server.name),
        (None, Err(error)) => return Err(error),
    };
    match as_json {
        true => output::json(&json!({ "server": server.name, "file": file, "source": source })),
        false => output::print(source),
    }
}

fn find<'a>(server: &'a Server, name: &str) -> Result<&'a Callable> {
    let all = || server.callables.iter();
    let found =
        all().find(|c| c.module == name).or_else(|| all().find(|c| c.definition.name() == name));
    found.with_context(|| {
        format!(
            "{} has no tool {name:?}{}",
            server.name,
            did_you_mean(name, all().map(|c| c.module.as_str()))
        )
    })
}
