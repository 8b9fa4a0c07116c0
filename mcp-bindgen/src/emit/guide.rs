//! `AGENTS.md`: the loop that a coding agent follows, with a snippet that runs on these servers.

use super::methods::parameters;
use crate::docs::code;
use crate::model::{Body, Callable, Server};

const GUIDE: &str = include_str!("guide.md");

pub fn guide(servers: &[Server]) -> String {
    let line = |server: &Server| {
        format!(
            "- {}: {} tools, in `src/{}/`\n",
            code(&server.name),
            server.tools().count(),
            server.module
        )
    };
    let (before, after) = GUIDE.split_once("{snippet}\n").unwrap_or((GUIDE, ""));
    let before = before.replace("{servers}\n", &servers.iter().map(line).collect::<String>());
    format!("{before}{}{after}", snippet(servers))
}

/// A call that is safe to try and to print: a read-only listing. Failing that, the tools' names.
fn snippet(servers: &[Server]) -> String {
    let tools = servers.iter().flat_map(|server| server.tools().map(move |tool| (server, tool)));
    let mut safe = tools.filter(|(_, tool)| {
        tool.definition.hints().read_only
            && tool.module.starts_with("list")
            && !tool.definition.needs_legacy_task()
    });
    if let Some((server, tool)) = safe.find(|(server, tool)| needs_no_arguments(server, tool)) {
        let (module, arguments) = (&server.module, &server.types[tool.arguments].name);
        return format!(
            "let client = {module}::Client::new();\n\
             let reply = client.{}({module}::{arguments}::new()).await?;\n\
             println!(\"{{}}\", reply.value());\n",
            tool.module
        );
    }
    let Some(Server { module, .. }) = servers.first() else {
        return "println!(\"no servers\");\n".into();
    };
    format!(
        "let client = {module}::Client::new();\n\
         for tool in client.list_tools().await?.tools {{\n    \
         println!(\"{{}}\", tool.name());\n}}\n"
    )
}

fn needs_no_arguments(server: &Server, tool: &Callable) -> bool {
    let Body::Struct(fields) = &server.types[tool.arguments].body else { return false };
    parameters(server, fields).next().is_none()
}
