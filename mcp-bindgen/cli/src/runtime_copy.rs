//! Where a generated crate finds the runtime.
//!
//! The runtime isn't on a registry, and a checkout may be gone once the command is installed. So
//! the command carries the runtime's source, and unpacks it in the user's data folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use etcetera::BaseStrategy;
use include_dir::Dir;
use mcp_bindgen::internal::relative_path;
use toml::Table;

use crate::context::Context;

/// The dependency on the runtime, for a crate in `folder`.
pub fn dependency(context: &Context, chosen: Option<&Path>, folder: &Path) -> Result<Table> {
    let mut source =
        context.project.options.runtime.clone().filter(|_| chosen.is_none()).unwrap_or_default();
    let configured =
        source.get("path").and_then(|path| Some(context.project.root.join(path.as_str()?)));
    if let Some(runtime) = chosen.map(Path::to_owned).or(configured) {
        if !runtime.join("Cargo.toml").is_file() {
            bail!(
                "{} has no Cargo.toml; name the `runtime` folder of mcp-bindgen",
                runtime.display()
            );
        }
        // Relative, where the two can be committed together.
        let mut path = relative_path(folder, &runtime);
        if folder.ancestors().count() <= path.matches("../").count() + 1 {
            path = std::path::absolute(runtime)?.display().to_string();
        }
        source.insert("path".into(), path.into());
    } else if source.is_empty() {
        source.insert("path".into(), unpack()?.display().to_string().into());
    }
    Ok(source)
}

fn unpack() -> Result<PathBuf> {
    let packages = [
        ("runtime", &mcp_bindgen_runtime::__private::SOURCE),
        ("schema", &mcp_bindgen_schema::SOURCE),
    ];
    let mut hasher = DefaultHasher::new();
    for (_, (manifest, source)) in packages {
        manifest.hash(&mut hasher);
        hash_files(source, &mut hasher);
    }
    let copies = etcetera::choose_base_strategy()?.data_dir().join("mcp-bindgen");
    let copy = copies.join(format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish()));

    let write = || -> Result<()> {
        std::fs::create_dir_all(&copies)?;
        let staging = tempfile::tempdir_in(&copies)?;
        for (name, (manifest, source)) in packages {
            let folder = staging.path().join(name);
            std::fs::create_dir_all(folder.join("src"))?;
            source.extract(folder.join("src"))?;
            std::fs::write(folder.join("Cargo.toml"), with_sibling_paths(manifest)?)?;
        }
        // Fails only if another run got there first, or if the copy is still missing below.
        let moved = std::fs::rename(staging.path(), &copy);
        Ok(if copy.exists() { Ok(()) } else { moved }?)
    };
    if !copy.exists() {
        write().with_context(|| {
            format!("can't unpack the runtime in {}; use --runtime-path", copy.display())
        })?;
    }
    Ok(copy.join("runtime"))
}

fn hash_files(folder: &Dir<'_>, hasher: &mut DefaultHasher) {
    folder.files().for_each(|file| (file.path(), file.contents()).hash(hasher));
    folder.dirs().for_each(|inner| hash_files(inner, hasher));
}

/// `cargo package` turns a path dependency into one on a registry.
fn with_sibling_paths(manifest: &str) -> Result<String> {
    let mut manifest: Table = manifest.parse()?;
    let schema = manifest
        .get_mut("dependencies")
        .and_then(|all| all.get_mut("mcp-bindgen-schema")?.as_table_mut());
    if let Some(schema) = schema {
        schema.insert("path".into(), "../schema".into());
    }
    Ok(manifest.to_string())
}
