//! Compiles one snippet, with one call of rustc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use cargo_metadata::diagnostic::Diagnostic;

use super::libraries::Libraries;
use super::snippet::{Snippet, USER_FILE};

/// What rustc said.
#[derive(Default)]
pub struct Diagnostics {
    /// Their spans have the snippet's own name and lines.
    pub messages: Vec<Diagnostic>,
    /// All of it as rustc would print it, with any lines that are no diagnostic.
    pub rendered: String,
}

impl Diagnostics {
    fn parse(stderr: &str) -> Self {
        let mut all = Self::default();
        for line in stderr.split_inclusive('\n') {
            let message = serde_json::from_str::<Diagnostic>(line).ok();
            all.rendered += message.as_ref().and_then(|m| m.rendered.as_deref()).unwrap_or(line);
            all.messages.extend(message);
        }
        all
    }
}

/// The compiler itself: rustup's proxy would cost each run its own start-up.
pub fn find(folder: &Path) -> Result<PathBuf> {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let printed = Command::new(rustc).args(["--print", "sysroot"]).current_dir(folder).output();
    let sysroot = String::from_utf8(printed.context("can't start rustc; install Rust")?.stdout)?;
    Ok(Path::new(sysroot.trim()).join(format!("bin/rustc{}", std::env::consts::EXE_SUFFIX)))
}

/// Compiles `snippet` in the empty `folder`. Returns the program, unless it has errors.
pub fn compile(
    rustc: &Path,
    libraries: &Libraries,
    snippet: &Snippet,
    folder: &Path,
    colours: bool,
) -> Result<(Option<PathBuf>, Diagnostics)> {
    for (name, text) in &snippet.files {
        fs::write(folder.join(name), text)?;
    }
    let program = format!("snippet{}", std::env::consts::EXE_SUFFIX);
    let mut rustc = Command::new(rustc);
    rustc.current_dir(folder).arg(snippet.files[0].0).args(["-o", &program]);
    rustc.args(["--edition=2024", "--crate-name=snippet", "-Cstrip=symbols"]);
    rustc.arg("--error-format=json").args(colours.then_some("--json=diagnostic-rendered-ansi"));
    // A call that isn't awaited, or whose `Result` is dropped, would fail in silence.
    rustc.args(["-Aunused", "-Dunused_must_use"]);
    rustc.arg(format!("--remap-path-prefix={USER_FILE}={}", snippet.name.replace('=', "_")));
    for (name, path) in libraries {
        rustc.arg(format!("--extern={name}={}", path.display()));
    }
    let dependencies = libraries.get("tokio").and_then(|path| path.parent());
    rustc.args(dependencies.map(|folder| format!("-Ldependency={}", folder.display())));

    let output = rustc.output().context("can't start rustc")?;
    let diagnostics = Diagnostics::parse(&String::from_utf8_lossy(&output.stderr));
    Ok((output.status.success().then(|| folder.join(program)), diagnostics))
}
