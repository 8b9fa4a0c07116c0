//! `add`, `import`, `login` and `logout`.

mod config_editor;
mod dialects;
mod editors;
mod secrets;

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{self, did_you_mean};
use serde_json::{Map, json};

use self::config_editor::ConfigEditor;
pub use self::editors::Editor;
use self::secrets::{Suspicion, Vault};
use crate::args::{Add, Import};
use crate::context::Context;
use crate::{FAILED, output};

pub fn add(context: &Context, args: Add) -> Result<u8> {
    let pairs = |words: &[String], separator: char| -> Result<Map<_, _>> {
        let pair = |word: &String| {
            let (name, value) = word
                .split_once(separator)
                .with_context(|| format!("expected NAME{separator}VALUE"))?;
            Ok((name.trim().to_owned(), value.trim_start().into()))
        };
        words.iter().map(pair).collect()
    };
    let mut entry = match (&args.url, args.command.split_first()) {
        (_, Some((command, rest))) => {
            json!({ "command": command, "args": rest, "env": pairs(&args.env, '=')? })
        }
        (Some(url), _)
            if ["http://", "https://", "${"].iter().any(|start| url.starts_with(start)) =>
        {
            json!({ "type": "http", "url": url, "headers": pairs(&args.header, ':')? })
        }
        _ => bail!("the URL must start with https:// or http://"),
    };

    let mut config = ConfigEditor::open(&context.config_file)?;
    if config.has(&args.name) {
        bail!(
            "{} has a server {:?} already; edit it there, or choose another name",
            context.show(&context.config_file),
            args.name
        );
    }
    let mut vault = Vault::new(Suspicion::ByName, config.text());
    vault.protect(&args.name, &mut entry);
    config.add(&args.name, &entry);
    config.save()?;
    output::print(format!(
        "added {} to {}\n{}",
        args.name,
        context.show(&context.config_file),
        next_steps(&vault)
    ))
}

pub fn import(context: &Context, args: &Import) -> Result<u8> {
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
        next_steps(&vault)
    )))?;
    Ok(status)
}

fn next_steps(vault: &Vault) -> String {
    let variables: String =
        vault.variables().map(|(name, what)| format!("  {name}: {what}\n")).collect();
    match variables.is_empty() {
        true => "Next, run `cargo mcp-bindgen generate`.".to_owned(),
        false => format!(
            "Secrets were replaced by variables. Set these, and run `cargo mcp-bindgen generate`:\n{variables}"
        ),
    }
}

pub async fn login(context: &Context, server: &str, no_browser: bool) -> Result<u8> {
    let (client, _) = internal::client_for(server, &context.config_file, &context.project.options)?;
    let client = client.on_login(move |url| async move {
        output::note(format!("To log in, open this page:\n  {url}"));
        if !no_browser && open::that_detached(&url).is_err() {
            output::note("no browser opened, so open it yourself");
        }
        Ok(())
    });
    client.login().await?;
    output::print(format!("logged in to {server}"))
}

pub async fn logout(context: &Context, server: &str) -> Result<u8> {
    let (client, _) = internal::client_for(server, &context.config_file, &context.project.options)?;
    let was = client.logout().await?;
    output::print(format!(
        "{} {server}",
        if was { "logged out of" } else { "was not logged in to" }
    ))
}
