//! Where a server is and how to treat it: `.mcp.json` and files like it.

mod environment;
mod file;
mod resolve;
mod server;
mod variables;

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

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
    let named = std::env::var_os(OVERRIDE_VARIABLE).filter(|path| !path.is_empty());
    if let Some(path) = &named
        && let Some(entry) = ConfigFile::read(Path::new(path))?.server(server)
    {
        return entry;
    }
    let project_folder = project_file.map(file::project_folder).filter(|folder| folder.is_dir());
    let user_file = user_file();
    let usual: Vec<&Path> = project_file.into_iter().chain(user_file.as_deref()).collect();
    for path in usual.iter().filter(|path| path.exists()) {
        if let Some(entry) = ConfigFile::read(path)?.server(server) {
            return entry.map(|e| ServerConfig { project: project_folder.or(e.project), ..e });
        }
    }
    let places: Vec<String> = (named.iter().map(Path::new).chain(usual))
        .map(|path| file::tidy(path).display().to_string())
        .collect();
    Err(ConfigError(format!(
        "no server named {server:?} in {}; add it there, or set {OVERRIDE_VARIABLE} to a config \
         file that has it",
        places.join(" or ")
    )))
}
