//! `run`: compile a snippet against the bindings, and run it.

mod snippet;
mod unused;
mod workshop;

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result, bail};
use mcp_bindgen_schema::text;

use self::snippet::Snippet;
use self::workshop::Workshop;
use crate::args::Run;
use crate::context::Context;

pub async fn run(context: &Context, args: Run) -> Result<u8> {
    let snippet = if args.file == Path::new("-") {
        let source = io::read_to_string(io::stdin()).context("can't read stdin")?;
        Snippet::new("<stdin>", source.trim_start_matches('\u{feff}'))
    } else {
        let name = args.file.display().to_string();
        Snippet::new(&name, &text::read(&args.file).with_context(|| format!("can't read {name}"))?)
    };
    let workshop = Workshop::prepare(context)?;
    let mut program = workshop.compile(&snippet)?;
    program.args(&args.arguments).env(mcp_bindgen_runtime::__private::NOTES_VARIABLE, "1");

    let Some(limit) = args.timeout else { return hand_over(program) };
    let mut running =
        tokio::process::Command::from(program).spawn().context("can't start the snippet")?;
    drop(workshop);
    if let Ok(status) = tokio::time::timeout(limit, running.wait()).await {
        return Ok(exit_status(status?));
    }
    // Its servers' watchdogs see it go, and end them.
    running.kill().await?;
    bail!("the snippet was ended after {limit:?}; calls that were in flight may have run")
}

/// Becomes the snippet, so that whatever ends this process ends that.
#[cfg(unix)]
fn hand_over(mut program: Command) -> Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(&mut program)).context("can't start the snippet")
}

#[cfg(not(unix))]
fn hand_over(mut program: Command) -> Result<u8> {
    Ok(exit_status(program.status().context("can't start the snippet")?))
}

fn exit_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(crate::FAILED)
}
