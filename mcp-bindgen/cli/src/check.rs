//! `check`: compare the servers with the lock, and the lock with the crate.

use anyhow::Result;
use mcp_bindgen::internal::{Lock, Package, Server};
use mcp_bindgen_schema::drift::Severity;
use mcp_bindgen_schema::text;
use serde_json::json;

use crate::args::Check;
use crate::changes::Changes;
use crate::configured::Configured;
use crate::context::Context;
use crate::{FAILED, NO, listing, output};

pub async fn check(context: &Context, args: Check) -> Result<u8> {
    let (locks, servers) = context.bind_locked()?;
    let mut changes = Changes::default();
    let mut failures = Vec::new();
    if !args.offline {
        failures = compare_servers(context, &locks, &servers, &mut changes).await?;
    }
    // A project that uses build.rs or the macro has no crate.
    let has_crate = context.out_was_chosen || context.out.exists();
    if has_crate {
        compare_crate(context, &servers, &mut changes)?;
    }

    failures.iter().for_each(output::error);
    let tolerated = if args.strict { None } else { Some(Severity::Api) };
    let status = match changes.worst() > tolerated {
        _ if !failures.is_empty() => FAILED,
        true => NO,
        false => 0,
    };
    match changes.worst() {
        _ if args.json => output::json(
            &json!({ "ok": status == 0, "changes": changes.to_json(), "errors": failures }),
        ),
        Some(_) => output::print(format!(
            "{}Run `cargo mcp-bindgen generate{}` to update the bindings.",
            changes.to_text(),
            if has_crate { "" } else { " --lock-only" }
        )),
        None if failures.is_empty() => output::print("No changes."),
        None => Ok(0),
    }?;
    Ok(status)
}

/// Returns an error for each server that couldn't be listed.
async fn compare_servers(
    context: &Context,
    locks: &[Lock],
    bound: &[Server],
    changes: &mut Changes,
) -> Result<Vec<String>> {
    let configured = Configured::read(context, false)?;
    configured.require_any(context)?;
    let (locked, unlocked): (Vec<_>, Vec<_>) = (configured.names().into_iter())
        .partition(|name| locks.iter().any(|lock| lock.server == *name));
    for name in unlocked {
        changes.add_general(&name, Severity::Harmless, "the server is new");
    }
    for lock in locks {
        if let Some(absence) = configured.absence(&lock.server) {
            changes.add_general(&lock.server, absence.severity(), absence);
        }
    }

    let (listings, closing) = listing::list(context, &locked).await;
    let mut failures = Vec::new();
    let earlier = locks.iter().zip(bound).filter(|(lock, _)| locked.contains(&lock.server));
    for ((lock, before), listing) in earlier.zip(listings) {
        if let Ok(listed) = &listing
            && listed.is_silent_about(lock)
        {
            let why = String::from_iter(listed.catalog.warnings.iter().map(|w| format!("; {w}")));
            let server = &lock.server;
            failures.push(format!("{server}: its prompts or templates can't be listed{why}"));
        }
        match listing.and_then(|listed| context.project.successor(listed, lock)) {
            Ok(Some(after)) => changes.add(before, &after),
            Ok(None) => {}
            Err(error) => failures.push(error.to_string()),
        }
    }
    closing.finish().await;
    Ok(failures)
}

fn compare_crate(context: &Context, servers: &[Server], changes: &mut Changes) -> Result<()> {
    // Where the runtime is may differ from one machine to the next.
    let manifest = text::read(&context.out.join("Cargo.toml"))
        .ok()
        .and_then(|text| text.parse::<toml::Table>().ok());
    let runtime = manifest
        .and_then(|m| m.get("dependencies")?.get("mcp-bindgen-runtime")?.as_table().cloned());
    let path = runtime.as_ref().and_then(|runtime| runtime.get("path")?.as_str());
    if let Some(path) = path.filter(|path| !context.out.join(path).exists()) {
        output::warning(format!(
            "the crate looks for its runtime in {path}, which this machine lacks; before you \
             build, run `cargo mcp-bindgen generate --offline`"
        ));
    }
    let package = context.package(&context.out, servers, runtime.unwrap_or_default());
    let files = package.files(&Package::name(&context.out))?;
    for difference in files.compare(&context.out) {
        changes.add_general(&context.show(&context.out), Severity::Breaking, difference);
    }
    Ok(())
}
