//! Where a server is and how to treat it: `.mcp.json` and files like it.

mod dotenv;
mod environment;
mod file;
mod limits;
mod resolve;
mod server;
mod variables;

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use self::file::Entry;
pub use self::file::{ConfigError, ConfigFile};
#[cfg(feature = "http")]
pub(crate) use self::resolve::Remote;
pub(crate) use self::resolve::{Endpoint, Launch};
pub use self::server::{Breaker, Lifecycle, OAuth, ServerConfig, Trust};

/// The variable that names a config file which wins over the project's and the user's.
pub const OVERRIDE_VARIABLE: &str = "MCP_BINDGEN_CONFIG";

/// The user's own config file, `mcp-bindgen/mcp.json` in their config folder.
pub fn user_file() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("mcp-bindgen/mcp.json"))
}

/// The entry for `server`: from the file in [`OVERRIDE_VARIABLE`], else from `project_file`, else
/// from [`user_file`]. The working directory plays no part.
pub fn find(server: &str, project_file: Option<&Path>) -> Result<ServerConfig, ConfigError> {
    if let Some((entry, project)) = look_up(server, project_file)? {
        return entry.config.map(|config| config.expanded(project));
    }
    let files = named_file().into_iter().chain(project_file.map(Path::to_owned)).chain(user_file());
    let places: Vec<String> = files.map(|path| file::tidy(&path).display().to_string()).collect();
    Err(ConfigError(format!(
        "no server named {server:?} in {}; add it there, or set {OVERRIDE_VARIABLE} to a config \
         file that has it",
        places.join(" or ")
    )))
}

/// `config`, from code, in the place of whatever entry [`find`] would give.
pub(crate) fn replace(
    server: &str,
    project_file: &Path,
    config: ServerConfig,
) -> Result<ServerConfig, ConfigError> {
    let trust = look_up(server, Some(project_file))?.map(|(entry, _)| entry.trust);
    let (trust, project) = (trust.unwrap_or_default(), existing_project(project_file));
    Ok(config.replacing(&ServerConfig { trust, project, ..ServerConfig::default() }))
}

/// The entry, and the folder that its paths count from.
fn look_up(
    server: &str,
    project_file: Option<&Path>,
) -> Result<Option<(Entry, PathBuf)>, ConfigError> {
    if let Some(path) = named_file()
        && let Some(entry) = ConfigFile::read(&path)?.into_entry(server)
    {
        return Ok(Some((entry, file::project_folder(&path))));
    }
    let usual = project_file.map(Path::to_owned).into_iter().chain(user_file());
    for path in usual.filter(|path| path.exists()) {
        if let Some(entry) = ConfigFile::read(&path)?.into_entry(server) {
            let project = project_file.and_then(existing_project);
            return Ok(Some((entry, project.unwrap_or_else(|| file::project_folder(&path)))));
        }
    }
    Ok(None)
}

fn named_file() -> Option<PathBuf> {
    std::env::var_os(OVERRIDE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// A program may run on a machine that lacks the project which it was compiled in.
fn existing_project(project_file: &Path) -> Option<PathBuf> {
    Some(file::project_folder(project_file)).filter(|folder| folder.is_dir())
}
