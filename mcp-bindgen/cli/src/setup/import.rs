//! `import`: the servers that editors and other agents have.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use mcp_bindgen::internal::did_you_mean;

use super::config_editor::ConfigEditor;
use super::dialects;
use super::editors::Places;
use super::placeholders::Placeholders;
use super::restrictions::{self, Restriction};
use crate::args::Import;
use crate::context::Context;
use crate::{FAILED, output};

pub fn import(context: &Context, args: &Import) -> Result<u8> {
    let _lock = context.lock_files()?;
    let mut config = ConfigEditor::open(&context.config_file)?;
    let mut placeholders = Placeholders::new(&config.text());
    let (mut seen, mut added, mut status) = (Vec::new(), String::new(), 0);
    let places = Places::new(&context.project.root)?;
    let sources = places.sources(&args.from);
    let mut caveats = BTreeSet::new();
    for source in &sources {
        let settings = restrictions::Settings::read(source, &sources, &places);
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
                    if let Some(restriction) = settings.restriction(&name, &entry) {
                        translated.entry["disabled"] = true.into();
                        output::warning(explain(&name, &restriction));
                    }
                    caveats.extend(restrictions::caveat(source.editor));
                    placeholders.needs(translated.variables);
                    placeholders.replace_secrets(&name, &mut translated.entry);
                    config.add(&name, &translated.entry);
                    added += &format!("  {name}, from {from}\n");
                }
            }
        }
    }
    caveats.iter().for_each(output::warning);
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
        placeholders.next_steps()
    )))?;
    Ok(status)
}

fn explain(server: &str, restriction: &Restriction) -> String {
    match restriction {
        Restriction::Server(why) => format!("{server} is added as disabled: {why}"),
        Restriction::Tools(setting) => format!(
            "{server} is added as disabled: {setting} switches some of its tools off, and that \
             is not carried over; choose the tools to bind with `only` or `except` under \
             [servers.{server}] in mcp-bindgen.toml, and then remove \"disabled\""
        ),
    }
}
