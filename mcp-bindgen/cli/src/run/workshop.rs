//! A project's folder in the user's cache, where its snippets are built.
//!
//! Cargo builds the bindings there when the lock changes. A snippet then takes one call of rustc.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context as _, Result, bail};
use etcetera::BaseStrategy;
use mcp_bindgen::internal::write_if_changed;
use serde_json::Value;

use super::snippet::{Snippet, USER_FILE};
use crate::context::Context;
use crate::{output, runtime_copy};

/// The crates that a snippet can name.
const CRATES: [&str; 7] = [
    "snippet_support",
    "mcp_servers",
    "mcp_bindgen_runtime",
    "futures",
    "serde",
    "serde_json",
    "tokio",
];

/// The source of `snippet_support`.
const SUPPORT: [(&str, &str); 5] = [
    ("lib.rs", include_str!("support/lib.rs")),
    ("last.rs", include_str!("support/last.rs")),
    ("nested.rs", include_str!("support/nested.rs")),
    ("printed.rs", include_str!("../call/printed.rs")),
    ("unused.rs", include_str!("support/unused.rs")),
];

/// How many compiled snippets are kept.
const KEPT: usize = 32;

pub struct Workshop {
    folder: PathBuf,
    build: Build,
    /// Shared with other runs, and it keeps the libraries from being rebuilt under them.
    _lock: File,
}

/// What Cargo last built.
#[derive(Hash, serde::Serialize, serde::Deserialize)]
struct Build {
    /// The hash of all that it was built from.
    stamp: u64,
    rustc: PathBuf,
    libraries: BTreeMap<String, PathBuf>,
}

impl Workshop {
    pub fn prepare(context: &Context) -> Result<Self> {
        let cache = etcetera::choose_base_strategy()?.cache_dir().join("mcp-bindgen");
        let id = format!("{:016x}", hash(&(&context.project.root, &context.config_file)));
        let folder = cache.join("run").join(&id);
        let inputs = inputs(context)?;
        fs::create_dir_all(&folder)
            .with_context(|| format!("can't create {}", folder.display()))?;
        let lock = File::create(folder.join("lock"))?;
        let saved = folder.join("build.json");
        let current = || {
            let build: Build = serde_json::from_slice(&fs::read(&saved).ok()?).ok()?;
            (build.stamp == stamp(inputs, &build.rustc, &build.libraries)).then_some(build)
        };

        lock.lock_shared()?;
        if let Some(build) = current() {
            return Ok(Self { folder, build, _lock: lock });
        }
        lock.unlock()?;
        lock.lock()?;
        let build = match current() {
            Some(build) => build,
            None => {
                write_crates(context, &folder, &id)?;
                let target = std::env::var_os("CARGO_TARGET_DIR")
                    .map_or(cache.join("target"), PathBuf::from);
                let (rustc, libraries) =
                    (find_rustc(&folder)?, cargo_build(&folder, &std::path::absolute(target)?)?);
                Build { stamp: stamp(inputs, &rustc, &libraries), rustc, libraries }
            }
        };
        write_if_changed(&saved, &serde_json::to_string(&build)?)?;
        lock.unlock()?;
        lock.lock_shared()?;
        Ok(Self { folder, build, _lock: lock })
    }

    /// The command that runs `snippet`, which is compiled unless it has been before.
    pub fn compile(&self, snippet: &Snippet) -> Result<Command> {
        let programs = self.folder.join("programs");
        let name =
            format!("{:016x}{}", hash(&(&self.build, snippet)), std::env::consts::EXE_SUFFIX);
        let program = programs.join(&name);
        if program.exists() {
            return Ok(Command::new(program));
        }

        fs::create_dir_all(&programs)?;
        let scratch = tempfile::tempdir_in(&self.folder)?;
        for (name, text) in &snippet.files {
            fs::write(scratch.path().join(name), text)?;
        }
        let mut rustc = Command::new(&self.build.rustc);
        rustc.current_dir(scratch.path()).arg(snippet.files[0].0).args(["-o", &name]);
        rustc.args(["--edition=2024", "--crate-name=snippet", "-Cstrip=symbols"]);
        // A call that isn't awaited, or whose `Result` is dropped, would fail in silence.
        rustc.args(["-Aunused", "-Dunused_must_use"]);
        rustc.arg(format!("--remap-path-prefix={USER_FILE}={}", snippet.name.replace('=', "_")));
        for (name, path) in &self.build.libraries {
            rustc.arg(format!("--extern={name}={}", path.display()));
        }
        let dependencies = self.build.libraries.get("tokio").and_then(|path| path.parent());
        rustc.args(dependencies.map(|folder| format!("-Ldependency={}", folder.display())));
        if !rustc.status().context("can't start rustc")?.success() {
            bail!(
                "{} doesn't compile; `cargo mcp-bindgen show SERVER TOOL` prints a tool's types",
                snippet.name
            );
        }
        forget_oldest(&programs);
        fs::rename(scratch.path().join(name), &program)?;
        Ok(Command::new(program))
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// The hash of this command, and of the files that the bindings come from.
fn inputs(context: &Context) -> Result<u64> {
    let files = context
        .project
        .sources(&context.locked_servers()?)
        .into_iter()
        .map(|path| (fs::read(&path).ok(), path));
    Ok(hash(&(files.collect::<Vec<_>>(), modified(&std::env::current_exe()?))))
}

fn stamp(inputs: u64, rustc: &Path, libraries: &BTreeMap<String, PathBuf>) -> u64 {
    hash(&(
        inputs,
        modified(rustc),
        libraries.values().map(|path| modified(path)).collect::<Vec<_>>(),
    ))
}

/// Packages are named after the project, since all projects share one target folder.
fn write_crates(context: &Context, folder: &Path, id: &str) -> Result<()> {
    let (_, servers) = context.bind_locked()?;
    let bindings = folder.join("bindings");
    let runtime = runtime_copy::dependency(context, None, &bindings)?;
    let files =
        context.package(&bindings, &servers, runtime).files(&format!("mcp-servers-{id}"))?;
    files.apply(&bindings, &files.plan(&bindings)?)?;

    let manifest = format!(
        r#"[package]
name = "snippet-support-{id}"
edition = "2024"

[workspace]

[dependencies]
futures = "0.3"
mcp-servers = {{ package = "mcp-servers-{id}", path = "bindings", features = ["agent", "blocking", "resources"] }}
serde = {{ version = "1", features = ["derive"] }}
serde_json = "1"
tokio = {{ version = "1", features = ["fs", "macros", "rt-multi-thread", "time"] }}

[profile.dev]
debug = false
"#
    );
    write_if_changed(&folder.join("Cargo.toml"), &manifest)?;
    for (name, text) in SUPPORT {
        write_if_changed(&folder.join("src").join(name), text)?;
    }
    Ok(())
}

/// The compiler itself: rustup's proxy would cost each run its own start-up.
fn find_rustc(folder: &Path) -> Result<PathBuf> {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let printed = Command::new(rustc).args(["--print", "sysroot"]).current_dir(folder).output();
    let sysroot = String::from_utf8(printed.context("can't start rustc; install Rust")?.stdout)?;
    Ok(Path::new(sysroot.trim()).join(format!("bin/rustc{}", std::env::consts::EXE_SUFFIX)))
}

fn cargo_build(folder: &Path, target: &Path) -> Result<BTreeMap<String, PathBuf>> {
    output::note("compiling the bindings; later runs reuse them");
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--message-format=json-render-diagnostics", "--target-dir"]).arg(target);
    cargo.args((!std::io::IsTerminal::is_terminal(&std::io::stderr())).then_some("--quiet"));
    let built = cargo.current_dir(folder).stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let built = built.context("can't start cargo; install Rust")?;
    if !built.status.success() {
        bail!("the bindings in {} didn't build", folder.display());
    }

    let mut libraries = BTreeMap::new();
    for message in
        serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().flatten()
    {
        let built = message["target"]["name"].as_str().unwrap_or_default();
        let is_ours = |name: &&str| {
            built == *name || built.strip_prefix(name).is_some_and(|id| id.len() == 17)
        };
        let mut files =
            message["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let (Some(name), Some(file)) =
            (CRATES.into_iter().find(is_ours), files.find(|f| f.ends_with(".rlib")))
        {
            libraries.insert(name.to_owned(), file.into());
        }
    }
    Ok(libraries)
}

fn forget_oldest(programs: &Path) {
    let mut all: Vec<PathBuf> =
        fs::read_dir(programs).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort_by_cached_key(|path| std::cmp::Reverse(modified(path)));
    for old in all.iter().skip(KEPT) {
        _ = fs::remove_file(old);
    }
}
