//! `add`: one server, from the command line.

use anyhow::{Context as _, Result, bail};
use serde_json::{Map, json};

use super::config_editor::ConfigEditor;
use super::placeholders::Placeholders;
use crate::args::Add;
use crate::context::Context;
use crate::output;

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

    let _lock = context.lock_files()?;
    let mut config = ConfigEditor::open(&context.config_file)?;
    if config.has(&args.name) {
        bail!(
            "{} has a server {:?} already; edit it there, or choose another name",
            context.show(&context.config_file),
            args.name
        );
    }
    let mut placeholders = Placeholders::new(&config.text());
    placeholders.replace_secrets(&args.name, &mut entry);
    config.add(&args.name, &entry);
    config.save()?;
    output::print(format!(
        "added {} to {}\n{}",
        args.name,
        context.show(&context.config_file),
        placeholders.next_steps()
    ))
}
