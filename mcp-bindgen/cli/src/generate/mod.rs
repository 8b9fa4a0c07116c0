//! `generate`: list, lock, and write the crate.

mod plan;
mod report;

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use mcp_bindgen::internal::{Lock, features_for, write_if_changed};
use mcp_bindgen_runtime::Client;

use self::plan::Plan;
use crate::args::Generate;
use crate::context::Context;
use crate::{FAILED, listing, output};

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
        for (server, listing) in servers.iter().zip(listings) {
            plan.update(&context, server, listing);
        }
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
        write_if_changed(path, &format!("{:#}\n", report::json(&plan)))?;
    }
    if args.json {
        output::json(&report::json(&plan))
    } else {
        output::print(report::summary(&plan) + &written.join("\n"))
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

/// A listing doesn't say how its server is reached or what is secret, but the config may.
fn saved_listing(context: &Context, server: &str, path: &Path) -> Result<Lock, mcp_bindgen::Error> {
    let mut lock = context.project.catalog(server, path)?;
    if let Ok(config) = mcp_bindgen_runtime::config::find(server, Some(&context.config_file)) {
        lock.features.extend(features_for(&config));
        Client::new(server, config).secrets().redact_catalog(&mut lock.catalog);
    }
    Ok(lock)
}
