//! What the lock knows a callable by.

use mcp_bindgen_schema::Definition;

use crate::model::Role;

pub fn callable_key(role: Role, definition: &Definition) -> String {
    match role {
        Role::Tool => format!("tool {}", definition.name()),
        Role::Prompt => format!("prompt {}", definition.name()),
        Role::Template => format!("template {}", definition.name()),
    }
}
