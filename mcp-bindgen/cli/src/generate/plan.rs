//! All that a run will write, worked out before any of it is.

use anyhow::Result;
use mcp_bindgen::internal::{
    Difference, Lock, Package, Server, relative_path, server_module, write_if_changed,
};

use crate::args::Generate;
use crate::changes::Changes;
use crate::context::Context;
use crate::runtime_copy;

#[derive(Default)]
pub struct Plan {
    pub servers: Vec<Server>,
    pub changes: Changes,
    pub failures: Vec<String>,
    /// The locks of the servers that were listed just now.
    fresh: Vec<Lock>,
    /// The modules of servers that failed and have no usable lock.
    spared: Vec<String>,
    /// Locked servers that the config no longer has.
    gone: Vec<String>,
}

impl Plan {
    /// Binds a fresh listing, or else leaves the server as it was.
    pub fn update(
        &mut self,
        context: &Context,
        name: &str,
        listing: Result<Lock, mcp_bindgen::Error>,
    ) {
        let relocked = listing.and_then(|mut lock| {
            let bound = context.project.relock(&mut lock, context.project.lock(name)?.as_ref())?;
            Ok((lock, bound))
        });
        match relocked {
            Ok((lock, (server, before))) => {
                before.inspect(|before| self.changes.add(before, &server));
                self.servers.push(server);
                self.fresh.push(lock);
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
    pub fn keep(&mut self, context: &Context, name: &str) {
        let project = &context.project;
        match project.required_lock(name).and_then(|lock| project.bind(&lock)) {
            Ok(server) => self.servers.push(server),
            Err(error) => {
                self.failures.push(error.to_string());
                let module = server_module(name, &project.options);
                if context.out.join("src").join(&module).join("mod.rs").exists() {
                    self.spared.push(module);
                }
            }
        }
    }

    pub fn find_gone(&mut self, context: &Context, configured: &[String]) {
        self.gone = context.project.locked_servers();
        // A file there that isn't a lock is someone else's.
        self.gone
            .retain(|server| !configured.contains(server) && context.project.lock(server).is_ok());
        self.gone.iter().for_each(|server| self.changes.add_gone(server));
    }

    /// Returns what to tell the user.
    pub fn write(&self, context: &Context, args: &Generate) -> Result<Vec<String>> {
        let (out, name) = (&context.out, Package::name(&context.out));
        let mut package = None;
        if !args.lock_only {
            let runtime = runtime_copy::dependency(context, args.runtime_path.as_deref(), out)?;
            let contents = context.package(out, &self.servers, runtime);
            let files = Package { spared: &self.spared, ..contents }.files(&name)?;
            package = Some((files.plan(out)?, files));
        }

        let mut locked = !self.gone.is_empty();
        // First, in case a server's new name differs from its old one only in case.
        for server in &self.gone {
            std::fs::remove_file(context.project.lock_path(server))?;
        }
        for lock in &self.fresh {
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
}

fn is_a_dependency(context: &Context, name: &str) -> bool {
    std::fs::read_to_string(context.project.root.join("Cargo.toml"))
        .is_ok_and(|manifest| manifest.contains(name))
}
