//! Puts servers into `.mcp.json`.

mod add;
mod config_editor;
mod dialects;
mod editors;
mod import;
mod placeholders;
mod restrictions;
mod template;

pub use self::add::{Add, Added, add};
pub use self::editors::Editor;
pub use self::import::{Import, Imported, import};
