//! Where a subschema is, and what follows from that.

#[derive(Clone, Default)]
pub struct Place {
    pub pointer: String,
    pub role: Role,
    /// Another schema describes the same values, and a new field here might contradict it.
    pub is_shared: bool,
    /// The pointers that led here without a step into the value, which tell a cycle of `$ref`s.
    pub via: Vec<String>,
}

/// What a subschema's values are to the reply.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    /// The whole output.
    Output,
    #[default]
    Field,
    Item,
    /// A query's rows.
    Table,
    Row,
}

impl Place {
    /// The subschema at `path`, for what is inside these values.
    pub fn inside(&self, path: &str, role: Role) -> Self {
        Self { pointer: format!("{}/{path}", self.pointer), role, via: Vec::new(), ..*self }
    }

    /// The subschema at `pointer`, for the same values.
    pub fn beside(&self, pointer: String, is_shared: bool) -> Self {
        let via = self.via.iter().chain([&self.pointer]).cloned().collect();
        Self { pointer, via, is_shared: self.is_shared || is_shared, ..*self }
    }
}
