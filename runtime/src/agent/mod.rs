//! For the author of an agent: tools to hand to a model, and replies to hand back.

mod names;
mod renderer;
mod toolbox;

pub use self::renderer::Renderer;
pub use self::toolbox::{Inventory, ToolDefinition, Toolbox};
