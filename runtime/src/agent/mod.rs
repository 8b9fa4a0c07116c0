//! For the author of an agent: tools to hand to a model, and replies to hand back.

mod internals;
mod inventory;
mod listing;
mod names;
mod part;
mod renderer;
mod server;
mod toolbox;

pub use self::inventory::{Inventory, ToolDefinition};
pub use self::part::Part;
pub use self::renderer::Renderer;
pub use self::toolbox::Toolbox;
