//! Puts servers into `.mcp.json`.

mod add;
mod config_editor;
mod dialects;
mod editors;
mod import;
mod telltales;
mod vault;

pub use self::add::add;
pub use self::editors::Editor;
pub use self::import::import;
