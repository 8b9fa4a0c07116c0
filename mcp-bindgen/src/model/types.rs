//! The Rust types that schemas become.

use super::{Pattern, TypeId};
use crate::docs::Docs;
use crate::names::Identity;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Ty {
    #[default]
    Value,
    Bool,
    I64,
    U64,
    Number,
    String,
    Option(Box<Ty>),
    Vec(Box<Ty>),
    Map(Box<Ty>),
    Box(Box<Ty>),
    Tuple(Vec<Ty>),
    Named(TypeId),
    /// From `mcp-bindgen.toml`, known to parse.
    Custom(String),
}

#[derive(Default)]
pub struct TypeDef {
    pub name: String,
    pub docs: Docs,
    pub body: Body,
    /// The callables that use it. With more than one, it lives in `types.rs`.
    pub users: Vec<usize>,
    pub is_input: bool,
    pub is_output: bool,
    /// Whether it implements `Default`.
    pub has_default: bool,
    /// Whether the server's module re-exports it.
    pub exported: bool,
    /// The JSON that a struct or a newtype is decoded from.
    pub pattern: Pattern,
    /// Whether a union needs all that it allows to pick a branch.
    pub is_described: bool,
}

pub enum Body {
    Struct(Vec<Field>),
    Enum(Vec<Variant>),
    /// A string that has one possible value.
    Constant(String),
    Union(Vec<Branch>),
    /// A list or a map that contains itself, or is too large to repeat.
    Newtype(Ty),
}

#[derive(Default)]
pub struct Field {
    pub wire: String,
    pub name: String,
    pub docs: Docs,
    /// Without the `Option` that a missing key adds.
    pub ty: Ty,
    pub presence: Presence,
    /// Whether leaving it out means the same as null.
    pub null_is_default: bool,
    /// The methods that set it, and that set it to null.
    pub setter: Option<String>,
    pub null_setter: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Presence {
    Required,
    #[default]
    Optional,
    /// Not one key, but all those that the schema doesn't list.
    Others,
}

pub struct Variant {
    pub wire: String,
    pub name: String,
    pub docs: Docs,
}

pub struct Branch {
    /// What its names, and those inside it, are pinned under.
    pub key: String,
    pub identity: Identity,
    pub name: String,
    pub docs: Docs,
    pub ty: Ty,
    pub pattern: Pattern,
    /// What no other branch allows, if that is its JSON type or the value of one key.
    pub tags: Option<Pattern>,
    /// Whether the decoder needs `pattern`, because `tags` alone won't do.
    pub is_described: bool,
}

/// The variant for what a newer server may send.
pub const UNRECOGNIZED: &str = "Unrecognized";

impl Default for Body {
    fn default() -> Self {
        Self::Struct(Vec::new())
    }
}

impl Body {
    pub fn members(&self) -> Vec<&Ty> {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            Self::Union(branches) => branches.iter().map(|branch| &branch.ty).collect(),
            Self::Newtype(inner) => vec![inner],
            Self::Enum(_) | Self::Constant(_) => Vec::new(),
        }
    }

    pub fn members_mut(&mut self) -> Vec<&mut Ty> {
        match self {
            Self::Struct(fields) => fields.iter_mut().map(|field| &mut field.ty).collect(),
            Self::Union(branches) => branches.iter_mut().map(|branch| &mut branch.ty).collect(),
            Self::Newtype(inner) => vec![inner],
            Self::Enum(_) | Self::Constant(_) => Vec::new(),
        }
    }
}

impl Ty {
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Option(inner) | Self::Vec(inner) | Self::Map(inner) | Self::Box(inner) => {
                std::slice::from_ref(inner)
            }
            Self::Tuple(items) => items,
            _ => &[],
        }
    }

    /// This type and all those written inside it.
    pub fn walk(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children().iter().flat_map(Self::walk)).collect()
    }

    pub fn named(&self) -> impl Iterator<Item = TypeId> {
        self.walk()
            .into_iter()
            .filter_map(|ty| if let Self::Named(id) = ty { Some(*id) } else { None })
    }
}

impl Field {
    /// Whether `new` takes it: it is required, and has more than one possible value.
    pub fn is_parameter(&self, types: &[TypeDef]) -> bool {
        let is_constant =
            matches!(self.ty, Ty::Named(id) if matches!(types[id].body, Body::Constant(_)));
        self.presence == Presence::Required && !is_constant
    }

    /// Whether unset, null and a value are three different things to send.
    pub fn has_three_states(&self, of: &TypeDef) -> bool {
        let optional_and_nullable =
            self.presence == Presence::Optional && matches!(self.ty, Ty::Option(_));
        optional_and_nullable && of.is_input && !self.null_is_default
    }
}

impl TypeDef {
    pub fn is_shared(&self) -> bool {
        self.users.len() > 1
    }
}
