//! `run`: compile a snippet against the bindings, and run it.

mod cache;
mod libraries;
mod rustc;
mod snippet;
mod unused;

use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
pub use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use tokio::process::Child;

use self::cache::BuildCache;
pub use self::rustc::Diagnostics;
pub use self::snippet::Snippet;
use crate::context::Context;

pub struct Compilation {
    /// An error if the snippet doesn't compile.
    pub program: Result<Program>,
    /// Empty if it had been compiled before.
    pub diagnostics: Diagnostics,
}

/// A compiled snippet.
pub struct Program {
    /// For the caller to give arguments and streams. Those of this process are the default.
    pub command: Command,
    /// Holds off a rebuild until the program has started.
    _cache: BuildCache,
}

/// Builds the bindings if they are stale, and then `snippet`. It blocks while the compilers run.
pub fn compile(context: &Context, snippet: &Snippet) -> Result<Compilation> {
    let cache = BuildCache::open(context)?;
    let (path, diagnostics) = cache.compile(snippet, context.reporter.is_terminal())?;
    let program = match path {
        Some(path) => {
            let mut command = Command::new(path);
            command.env(mcp_bindgen_runtime::__private::NOTES_VARIABLE, "1");
            Ok(Program { command, _cache: cache })
        }
        None => Err(anyhow!(
            "{} doesn't compile; `cargo mcp-bindgen show SERVER TOOL` prints a tool's types",
            snippet.name
        )),
    };
    Ok(Compilation { program, diagnostics })
}

impl Program {
    pub fn spawn(self) -> Result<Child> {
        tokio::process::Command::from(self.command).spawn().context("can't start the snippet")
    }
}

/// Waits for a snippet to end. After `limit` it is killed, and that is an error.
pub async fn wait(snippet: &mut Child, limit: Option<Duration>) -> Result<ExitStatus> {
    let Some(limit) = limit else { return Ok(snippet.wait().await?) };
    if let Ok(status) = tokio::time::timeout(limit, snippet.wait()).await {
        return Ok(status?);
    }
    // Its servers' watchdogs see it go, and end them.
    snippet.kill().await?;
    bail!("the snippet was ended after {limit:?}; calls that were in flight may have run")
}
