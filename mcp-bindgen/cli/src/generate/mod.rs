//! `generate`: list, lock, and write the crate.

mod plan;
mod report;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{Lock, features_for, write_if_changed};
use mcp_bindgen_runtime::Client;

use self::plan::Plan;
use crate::args::Generate;
use crate::configured::Configured;
use crate::context::Context;
use crate::{FAILED, listing, output};

pub async fn generate(context: Context, args: Generate) -> Result<u8> {
    if let Some(path) = &args.report {
        report::check_path(&context, &args, path)?;
    }
    let mut closing = None;
    let (names, listings) = if args.offline {
        context.check_server_tables(&context.locked_servers()?)?;
        (Vec::new(), Vec::new())
    } else if args.catalog.is_empty() {
        let configured = Configured::read(&context, args.personal)?;
        if !(args.prune && configured.has_file()) {
            configured.require_any(&context)?;
        }
        let names = configured.names();
        context.check_server_tables(&names)?;
        let (mut listings, started) = listing::list(&context, &names).await;
        closing = Some(started);
        for lock in listings.iter_mut().flatten() {
            lock.personal = configured.is_personal(&lock.server);
        }
        (names, listings)
    } else {
        let names = stems(&args.catalog)?;
        context.check_server_tables(&names)?;
        let saved = names.iter().zip(&args.catalog);
        let listings = saved.map(|(name, path)| saved_listing(&context, name, path)).collect();
        (names, listings)
    };

    let mut plan = Plan::default();
    let written = update_files(&context, &args, &mut plan, &names, listings);
    if let Some(closing) = closing {
        closing.finish().await;
    }
    plan.warnings().for_each(output::warning);
    plan.failures.iter().for_each(output::error);
    let written = written?;
    if let Some(path) = &args.report {
        write_if_changed(path, &format!("{:#}\n", report::json(&plan)))?;
    }
    if args.json {
        output::json(&report::json(&plan))
    } else {
        output::print(report::summary(&plan) + &written.join("\n"))
    }?;
    Ok(if plan.failures.is_empty() { 0 } else { FAILED })
}

/// Reads the locks and writes them and the crate, while no other command can.
fn update_files(
    context: &Context,
    args: &Generate,
    plan: &mut Plan,
    names: &[String],
    listings: Vec<Result<Lock, mcp_bindgen::Error>>,
) -> Result<Vec<String>> {
    let _lock = context.lock_files()?;
    if args.offline {
        context.locked_servers()?.iter().for_each(|server| plan.keep(context, server));
    } else {
        // Again, since a server may have been added and locked while these were being listed.
        let configured = args.catalog.is_empty().then(|| Configured::read(context, args.personal));
        plan.keep_others(context, names, configured.transpose()?.as_ref(), args.prune);
        plan.check_names(context, names)?;
    }
    for (name, listing) in names.iter().zip(listings) {
        plan.update(context, args, name, listing);
    }
    plan.servers.sort_by(|a, b| a.name.cmp(&b.name));
    plan.write(context, args)
}

/// The servers that saved listings stand for.
fn stems(paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for path in paths {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).map(str::to_owned);
        let name =
            stem.with_context(|| format!("{} has no name to call a server by", path.display()))?;
        if names.contains(&name) {
            bail!("two listings stand for the server {name:?}; rename {}", path.display());
        }
        names.push(name);
    }
    Ok(names)
}

/// A listing doesn't say how its server is reached or what is secret, but the config may.
fn saved_listing(context: &Context, server: &str, path: &Path) -> Result<Lock, mcp_bindgen::Error> {
    let mut lock = context.project.catalog(server, path)?;
    if let Ok(config) = mcp_bindgen_runtime::config::find(server, Some(&context.config_file)) {
        lock.features.extend(features_for(&config));
        Client::new(server, config).secrets().redact_catalog(&mut lock.catalog);
    }
    Ok(lock)
}
