//! What `generate` tells people and programs that it bound.

use std::path::Path;

use anyhow::{Result, bail};
use mcp_bindgen::internal::{Role, Server, relative_path, type_paths};
use serde_json::{Value, json};

use super::Plan;
use crate::args::Generate;
use crate::context::Context;
use crate::output;

/// Fails if a report at `path` would replace a file that is read, or pass for one.
pub fn check_path(context: &Context, args: &Generate, path: &Path) -> Result<()> {
    let project = &context.project;
    let crate_files = ["src", "Cargo.toml", "AGENTS.md"].map(|name| context.out.join(name));
    let own = [project.lock_folder(), project.config_file(), context.config_file.clone()];
    let taken = [&own[..], &crate_files, &project.sources(&[]), &args.catalog].concat();
    if taken.iter().any(|place| !Path::new(&relative_path(place, path)).starts_with("..")) {
        bail!("mcp-bindgen reads {}; choose another place for the report", path.display());
    }
    Ok(())
}

pub fn summary(plan: &Plan) -> String {
    let width = plan.servers.iter().map(|server| server.name.chars().count()).max().unwrap_or(0);
    let line = |server: &Server| {
        let count = |role| server.callables.iter().filter(|callable| callable.role == role).count();
        let others = [(Role::Prompt, "prompt"), (Role::Template, "resource template")].into_iter();
        let others = others.filter(|(role, _)| count(*role) > 0);
        let others: String =
            others.map(|(role, noun)| format!(", {}", output::count(count(role), noun))).collect();
        let tools = count(Role::Tool);
        format!(
            "  {:width$}  {tools:3} tool{}{others}\n",
            server.name,
            if tools == 1 { "" } else { "s" }
        )
    };
    plan.changes.to_text() + &plan.servers.iter().map(line).collect::<String>()
}

pub fn json(plan: &Plan) -> Value {
    let tools = plan.servers.iter().flat_map(|server| {
        server.tools().map(move |tool| {
            let (input, output) = type_paths(server, tool);
            json!({
                "server": server.name,
                "name": tool.definition.name(),
                "method": tool.module,
                "file": server.file_of(tool),
                "input_type": input,
                "output_type": output,
                "unwraps": tool.wrapped.then_some("result"),
            })
        })
    });
    let warnings: Vec<&String> = plan.warnings().collect();
    let (tools, changes) = (tools.collect::<Value>(), plan.changes.to_json());
    json!({ "tools": tools, "warnings": warnings, "changes": changes, "errors": plan.failures })
}
