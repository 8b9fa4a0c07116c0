//! `generate`: list, lock, and write the crate.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{
    Difference, Lock, Package, Role, Server, relative_path, server_module, type_paths,
    write_if_changed,
};
use mcp_bindgen_schema::drift::Severity;
use serde_json::{Value, json};

use crate::args::Generate;
use crate::changes::Changes;
use crate::context::{Contents, Context};
use crate::{FAILED, listing, output, runtime_copy};

/// All that a run will write, worked out before any of it is.
#[derive(Default)]
struct Plan {
    servers: Vec<Server>,
    /// Each server's lock, and whether it is fresh.
    locks: Vec<Lock>,
    fresh: Vec<bool>,
    /// The modules of servers that failed and have no usable lock.
    spared: Vec<String>,
    /// Locked servers that the config no longer has.
    gone: Vec<String>,
    changes: Changes,
    failures: Vec<String>,
}

pub async fn generate(context: Context, args: Generate) -> Result<u8> {
    let mut plan = Plan::default();
    let mut closing = None;
    if args.offline {
        let servers = context.locked_servers()?;
        context.check_server_tables(&servers)?;
        servers.iter().for_each(|server| plan.keep(&context, server));
    } else if args.catalog.is_empty() {
        let servers = context.configured_servers()?;
        context.check_server_tables(&servers)?;
        check_case(&servers)?;
        let (listings, started) = listing::list(&context, &servers).await;
        closing = Some(started);
        servers
            .iter()
            .zip(listings)
            .for_each(|(server, listing)| plan.update(&context, server, listing));
        plan.find_gone(&context, &servers);
    } else {
        let servers = args.catalog.iter().map(|path| stem(path)).collect::<Result<Vec<_>>>()?;
        context.check_server_tables(&[&servers[..], &context.project.locked_servers()].concat())?;
        check_case(&servers)?;
        for (server, path) in servers.iter().zip(&args.catalog) {
            plan.update(&context, server, saved_listing(&context, server, path));
        }
    }

    let written =
        if plan.servers.is_empty() { Ok(Vec::new()) } else { plan.write(&context, &args) };
    if let Some(closing) = closing {
        closing.finish().await;
    }
    plan.servers.iter().flat_map(|server| &server.warnings).for_each(output::warning);
    plan.failures.iter().for_each(output::error);
    let written = written?;
    if let Some(path) = &args.report {
        write_if_changed(path, &format!("{:#}\n", plan.report()))?;
    }
    if args.json {
        output::json(&plan.report())
    } else {
        output::print(plan.summary() + &written.join("\n"))
    }?;
    Ok(if plan.failures.is_empty() { 0 } else { FAILED })
}

fn stem(path: &Path) -> Result<String> {
    let stem = path.file_stem().and_then(|stem| stem.to_str());
    stem.map(str::to_owned)
        .with_context(|| format!("{} has no name to call a server by", path.display()))
}

/// Their locks would be one file on macOS and Windows.
fn check_case(servers: &[String]) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    for server in servers {
        if let Some(other) = seen.insert(server.to_lowercase(), server) {
            bail!("the servers {other:?} and {server:?} would share a lock; rename one");
        }
    }
    Ok(())
}

/// A listing doesn't say how its server is reached, but the config may.
fn saved_listing(context: &Context, server: &str, path: &Path) -> Result<Lock, mcp_bindgen::Error> {
    let mut lock = context.project.catalog(server, path)?;
    if let Ok(config) = mcp_bindgen_runtime::config::find(server, Some(&context.config_file)) {
        lock.features.extend(config.url.map(|_| "http".to_owned()));
        lock.features.extend(config.oauth.map(|_| "oauth".to_owned()));
    }
    Ok(lock)
}

impl Plan {
    /// Binds a fresh listing, or else leaves the server as it was.
    fn update(&mut self, context: &Context, name: &str, listing: Result<Lock, mcp_bindgen::Error>) {
        let relocked = listing.and_then(|mut lock| {
            let bound = context.project.relock(&mut lock, context.project.lock(name)?.as_ref())?;
            Ok((lock, bound))
        });
        match relocked {
            Ok((lock, (server, before))) => {
                before.inspect(|before| self.changes.add(before, &server));
                self.add(server, lock, true);
            }
            Err(error) => {
                self.failures.push(error.to_string());
                let told = self.failures.len();
                self.keep(context, name);
                self.failures.truncate(told);
            }
        }
    }

    /// Binds a server from its lock, or else leaves its files alone.
    fn keep(&mut self, context: &Context, name: &str) {
        let project = &context.project;
        match project.required_lock(name).and_then(|lock| Ok((project.bind(&lock)?, lock))) {
            Ok((server, lock)) => self.add(server, lock, false),
            Err(error) => {
                self.failures.push(error.to_string());
                let module = server_module(name, &project.options);
                if context.out.join("src").join(&module).join("mod.rs").exists() {
                    self.spared.push(module);
                }
            }
        }
    }

    fn add(&mut self, server: Server, lock: Lock, fresh: bool) {
        self.servers.push(server);
        self.locks.push(lock);
        self.fresh.push(fresh);
    }

    fn find_gone(&mut self, context: &Context, configured: &[String]) {
        self.gone = context.project.locked_servers();
        // A file there that isn't a lock is someone else's.
        self.gone
            .retain(|server| !configured.contains(server) && context.project.lock(server).is_ok());
        for server in &self.gone {
            self.changes.add_general(
                server,
                Severity::Breaking,
                "the server is no longer configured",
            );
        }
    }

    /// Returns what to tell the user.
    fn write(&self, context: &Context, args: &Generate) -> Result<Vec<String>> {
        let (out, name) = (&context.out, Package::name(&context.out));
        let mut package = None;
        if !args.lock_only {
            let runtime = runtime_copy::dependency(context, args.runtime_path.as_deref(), out)?;
            let contents = Contents {
                servers: &self.servers,
                locks: &self.locks,
                spared: &self.spared,
                runtime,
            };
            let files = context.package(&name, out, contents)?;
            package = Some((files.plan(out)?, files));
        }

        let mut locked = !self.gone.is_empty();
        // First, in case a server's new name differs from its old one only in case.
        for server in &self.gone {
            std::fs::remove_file(context.project.lock_path(server))?;
        }
        for (lock, _) in self.locks.iter().zip(&self.fresh).filter(|(_, fresh)| **fresh) {
            locked |= write_if_changed(&context.project.lock_path(&lock.server), &lock.render())?;
        }
        let mut wrote = Vec::from_iter(
            locked.then(|| context.show(&context.project.root.join("mcp-lock")) + "/"),
        );
        if let Some((differences, files)) = &package {
            files.apply(out, differences)?;
            wrote.extend(
                (!differences.is_empty()).then(|| format!("the crate {}/", context.show(out))),
            );
        }

        let mut lines = vec![if wrote.is_empty() {
            "  nothing changed".into()
        } else {
            format!("  wrote {}", wrote.join(" and "))
        }];
        let is_new = |(differences, _): &(Vec<Difference>, _)| {
            differences.contains(&Difference::Missing("Cargo.toml".into()))
        };
        if package
            .as_ref()
            .is_some_and(|package| is_new(package) || !is_a_dependency(context, &name))
        {
            let path = toml::Value::from(relative_path(&context.project.root, out));
            lines.push(format!(
                "\nTo use it, add this under [dependencies]:\n  {name} = {{ path = {path} }}"
            ));
        }
        Ok(lines)
    }

    fn summary(&self) -> String {
        let width =
            self.servers.iter().map(|server| server.name.chars().count()).max().unwrap_or(0);
        let line = |server: &Server| {
            let count =
                |role| server.callables.iter().filter(|callable| callable.role == role).count();
            let others =
                [(Role::Prompt, "prompt"), (Role::Template, "resource template")].into_iter();
            let others = others.filter(|(role, _)| count(*role) > 0);
            let others: String = others
                .map(|(role, noun)| format!(", {}", output::count(count(role), noun)))
                .collect();
            let tools = count(Role::Tool);
            format!(
                "  {:width$}  {tools:3} tool{}{others}\n",
                server.name,
                if tools == 1 { "" } else { "s" }
            )
        };
        self.changes.to_text() + &self.servers.iter().map(line).collect::<String>()
    }

    fn report(&self) -> Value {
        let tools = self.servers.iter().flat_map(|server| {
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
        let warnings: Vec<&String> =
            self.servers.iter().flat_map(|server| &server.warnings).collect();
        let (tools, changes) = (tools.collect::<Value>(), self.changes.to_json());
        json!({ "tools": tools, "warnings": warnings, "changes": changes, "errors": self.failures })
    }
}

fn is_a_dependency(context: &Context, name: &str) -> bool {
    std::fs::read_to_string(context.project.root.join("Cargo.toml"))
        .is_ok_and(|manifest| manifest.contains(name))
}
