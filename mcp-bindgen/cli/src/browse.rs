//! `list` and `show`.

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{
    Callable, Entry, Server, did_you_mean, server_module, shared_file, tool_file,
};
use serde_json::{Value, json};

use crate::context::Context;
use crate::render::{Render, ToJson};

/// What is bound, by server.
pub struct Index(pub Vec<ServerIndex>);

pub struct ServerIndex {
    pub server: String,
    pub module: String,
    pub entries: Vec<Entry>,
}

/// A file of the generated crate.
pub struct SourceFile {
    pub server: String,
    /// From the crate's folder.
    pub path: String,
    pub source: String,
}

/// The names that every locked server binds, or `only` one.
pub fn list(context: &Context, only: Option<&str>) -> Result<Index> {
    let servers = match only {
        Some(name) => vec![context.locked_server(name)?],
        None => context.locked_servers()?,
    };
    let project = &context.project;
    let index = |server: String| {
        let entries = project.index(&project.required_lock(&server)?)?;
        Ok(ServerIndex { module: server_module(&server, &project.options), server, entries })
    };
    servers.into_iter().map(index).collect::<Result<_>>().map(Index)
}

/// A tool's file, or with `types` the server's shared types.
pub fn show(context: &Context, server: &str, tool: &str) -> Result<SourceFile> {
    let lock = context.project.required_lock(&context.locked_server(server)?)?;
    let server = context.project.bind(&lock)?;
    let wants_types = tool == "types";
    let types = if wants_types { shared_file(&server) } else { None };
    let (path, source) = match (types, find(&server, tool)) {
        (Some(types), _) => (format!("src/{}/types.rs", server.module), types),
        (None, Ok(callable)) => (server.file_of(callable), tool_file(&server, callable)),
        (None, Err(_)) if wants_types => bail!("{} has no shared types", server.name),
        (None, Err(error)) => return Err(error),
    };
    Ok(SourceFile { server: server.name, path, source })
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

impl Render for Index {
    fn to_text(&self) -> String {
        let line = |index: &ServerIndex| {
            let methods = Vec::from_iter(index.entries.iter().map(|entry| entry.method.as_str()));
            format!("{}: {}\n", index.module, methods.join(" "))
        };
        self.0.iter().map(line).collect()
    }
}

impl ToJson for Index {
    fn to_json(&self) -> Value {
        let names =
            |entries: &[Entry]| Value::from_iter(entries.iter().map(|e| e.definition.name()));
        self.0.iter().map(|index| (&index.server, names(&index.entries))).collect()
    }
}

impl Render for SourceFile {
    fn to_text(&self) -> String {
        self.source.clone()
    }
}

impl ToJson for SourceFile {
    fn to_json(&self) -> Value {
        json!({ "server": self.server, "file": self.path, "source": self.source })
    }
}
