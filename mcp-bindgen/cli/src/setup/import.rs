//! `import`: the servers that editors and other agents have.

use anyhow::{Result, bail};
use mcp_bindgen::internal::did_you_mean;

use super::config_editor::ConfigEditor;
use super::vault::{Suspicion, Vault};
use super::{dialects, editors};
use crate::args::Import;
use crate::context::Context;
use crate::{FAILED, output};

pub fn import(context: &Context, args: &Import) -> Result<u8> {
    let _lock = context.lock_files()?;
    let mut config = ConfigEditor::open(&context.config_file)?;
    let mut vault = Vault::new(Suspicion::ByLook, config.text());
    let (mut seen, mut added, mut status) = (Vec::new(), String::new(), 0);
    for source in editors::sources(&context.project.root, &args.from)? {
        let servers = source.servers().unwrap_or_else(|error| {
            output::error(format_args!("{error:#}"));
            status = FAILED;
            Vec::new()
        });
        let from = source.path.display();
        for (name, entry) in servers {
            seen.push(name.clone());
            if !args.servers.is_empty() && !args.servers.contains(&name) {
                continue;
            }
            match dialects::translate(source.editor, &entry) {
                _ if config.has(&name) => output::note(format!(
                    "skipped {name} in {from}: the project has one of that name"
                )),
                Err(why) => output::note(format!("skipped {name} in {from}: {why}")),
                Ok(mut translated) => {
                    translated
                        .notes
                        .iter()
                        .for_each(|note| output::warning(format!("{name}: {note}")));
                    vault.needs(translated.variables);
                    vault.protect(&name, &mut translated.entry);
                    config.add(&name, &translated.entry);
                    added += &format!("  {name}, from {from}\n");
                }
            }
        }
    }
    if let Some(missing) = args.servers.iter().find(|wanted| !seen.contains(wanted)) {
        bail!(
            "no program has a server {missing:?}{}",
            did_you_mean(missing, seen.iter().map(String::as_str))
        );
    }
    if added.is_empty() {
        output::print("found no servers to add")?;
        return Ok(status);
    }
    if !args.dry_run {
        config.save()?;
    }
    let (verb, file) =
        (if args.dry_run { "would add" } else { "added" }, context.show(&context.config_file));
    output::print(mcp_bindgen_schema::text::visible(&format!(
        "{verb} to {file}:\n{added}{}",
        vault.next_steps()
    )))?;
    Ok(status)
}
