//! A server's bindings as data: every type decided, every name chosen, nothing left to fail.
//!
//! | Step | Job |
//! |---|---|
//! | `callables` | Picks the tools, prompts and templates, and normalises their schemas. |
//! | `hoist`, `branches`, `fingerprint` | Gives each object, enum and union a definition of its own. |
//! | `typify` | Decides the Rust type of each member, and boxes cycles. |
//! | `overrides` | Applies `mcp-bindgen.toml`. |
//! | `usage` | Finds who uses each type, and in which direction. |
//! | `naming` | Names everything. |

mod branches;
mod callables;
mod fingerprint;
mod hoist;
mod naming;
mod overrides;
mod typify;
mod usage;

use std::collections::BTreeMap;

use mcp_bindgen_schema::{Catalog, Definition};
use serde_json::Value;

use crate::Error;
use crate::docs::Docs;
use crate::lock::Lock;
use crate::names::{self, Record};
use crate::options::Options;

/// One server's bindings.
pub struct Server {
    /// Its name in the config.
    pub name: String,
    /// Its module's name.
    pub module: String,
    /// All that it lists, bound or not.
    pub catalog: Catalog,
    /// What can be called, tools first.
    pub callables: Vec<Callable>,
    /// What couldn't be typed or was left out. Each names the server.
    pub warnings: Vec<String>,
    pub(crate) types: Vec<TypeDef>,
    /// How many named types can lie inside each other.
    pub(crate) depth: usize,
    pub(crate) derives: Vec<String>,
    pub(crate) deserialize_inputs: bool,
    pub(crate) names: Record,
}

/// A tool, a prompt or a resource template.
pub struct Callable {
    /// Which of those.
    pub role: Role,
    /// As the server listed it.
    pub definition: Definition,
    /// The name of its method, its module and its file.
    pub module: String,
    /// Whether its output comes inside `{"result": …}`.
    pub wrapped: bool,
    pub(crate) arguments: TypeId,
    pub(crate) output: Option<Ty>,
    pub(crate) learned: bool,
    /// Whether its output comes as JSON text inside `{"result": "…"}`.
    pub(crate) quoted: bool,
    /// The types that it uses, its own and shared ones, in reading order.
    pub(crate) types: Vec<TypeId>,
}

/// A callable's name, without its types.
pub struct Entry {
    /// As the server listed it.
    pub definition: Definition,
    /// The name of its method.
    pub method: String,
}

/// What a [`Callable`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A tool.
    Tool,
    /// A prompt.
    Prompt,
    /// A resource template.
    Template,
}

/// An output schema that doesn't come from the server.
pub(crate) enum Output {
    /// From `mcp-bindgen.toml`. It wins over the server's.
    Given(Value),
    /// From `call --learn`. The server's wins over it.
    Learned(Value),
}

pub(crate) type TypeId = usize;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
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
pub(crate) struct TypeDef {
    pub name: String,
    pub docs: Docs,
    pub body: Body,
    /// The callables that use it. With more than one, it lives in `types.rs`.
    pub users: Vec<usize>,
    pub is_input: bool,
    pub is_output: bool,
    /// Whether the server's module re-exports it.
    pub exported: bool,
}

pub(crate) enum Body {
    Struct(Vec<Field>),
    Enum(Vec<Variant>),
    /// A string that has one possible value.
    Constant(String),
    Union(Vec<Branch>),
    /// A list or a map that contains itself, or is too large to repeat.
    Newtype(Ty),
}

#[derive(Default)]
pub(crate) struct Field {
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
pub(crate) enum Presence {
    Required,
    #[default]
    Optional,
    /// Not one key, but all those that the schema doesn't list.
    Others,
}

pub(crate) struct Variant {
    pub wire: String,
    pub name: String,
    pub docs: Docs,
}

pub(crate) struct Branch {
    /// What tells it from the others, whichever others there are.
    pub key: String,
    pub name: String,
    pub docs: Docs,
    pub ty: Ty,
    pub guard: Option<Guard>,
}

/// A quick test that a value must pass before a branch is tried on it.
pub(crate) enum Guard {
    Tagged(String, Vec<Value>),
    Having(Vec<String>),
    Among(Vec<String>),
}

/// The variant for what a newer server may send.
pub(crate) const UNRECOGNIZED: &str = "Unrecognized";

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

impl Server {
    /// The tool of this name, if it is bound.
    pub fn tool(&self, name: &str) -> Option<&Callable> {
        self.tools().find(|tool| tool.definition.name() == name)
    }

    /// The tools that are bound.
    pub fn tools(&self) -> impl Iterator<Item = &Callable> {
        self.callables.iter().filter(|callable| callable.role == Role::Tool)
    }

    /// The path of `callable`'s file in the generated crate.
    pub fn file_of(&self, callable: &Callable) -> String {
        format!("src/{}/{}.rs", self.module, callable.module)
    }
}

/// The one function behind every front end. Only a mistake in `options` makes it fail.
pub(crate) fn bind(
    lock: &Lock,
    options: &Options,
    outputs: &BTreeMap<String, Output>,
    only: Option<&[bool]>,
) -> Result<Server, Error> {
    let (server, mistakes) = build(lock, options, outputs, only);
    mistakes.into_iter().next().map_or(Ok(server), Err)
}

/// What [`bind`] would call each bound callable, at a fraction of its cost.
pub(crate) fn index(lock: &Lock, options: &Options) -> Result<Vec<Entry>, Error> {
    let own = options.server(&lock.server);
    let selected =
        options.select(&own, &lock.catalog.tools)?.into_iter().chain(std::iter::repeat(true));
    let named = naming::methods(lock, &own, &mut Record::default()).into_iter().zip(selected);
    let entry = |((definition, method), _): ((&Definition, _), _)| Entry {
        definition: definition.clone(),
        method,
    };
    Ok(named.filter(|(_, bound)| *bound).map(entry).collect())
}

/// [`bind`], passing over the options that match nothing.
pub(crate) fn bind_leniently(
    lock: &Lock,
    options: &Options,
    outputs: &BTreeMap<String, Output>,
) -> Server {
    build(lock, options, outputs, None).0
}

fn build(
    lock: &Lock,
    options: &Options,
    outputs: &BTreeMap<String, Output>,
    only: Option<&[bool]>,
) -> (Server, Vec<Error>) {
    let own = options.server(&lock.server);
    let tools = &lock.catalog.tools;
    let mut mistakes = Vec::new();
    let mut selected = options.select(&own, tools).unwrap_or_else(|mistake| {
        mistakes.push(mistake);
        vec![true; tools.len()]
    });
    selected.iter_mut().zip(only.unwrap_or_default()).for_each(|(bound, wanted)| *bound &= wanted);

    let mut warnings =
        lock.catalog.warnings.iter().map(|w| format!("{}: {w}", lock.server)).collect();
    let subjects = callables::normalize(lock, &selected, outputs, &mut warnings);
    let hoisted = hoist::hoist(&subjects);
    let (types, callables) = typify::decide(&subjects, hoisted.drafts, &hoisted.roots);

    let derives = options.derives.iter().chain(&own.derives).map(|d| d.get_ref().clone()).collect();
    let mut server = Server {
        name: lock.server.clone(),
        module: names::server_module(&lock.server, options),
        catalog: lock.catalog.clone(),
        callables,
        warnings,
        types,
        depth: 0,
        derives,
        deserialize_inputs: options.deserialize_inputs,
        names: Record::default(),
    };
    mistakes.extend(overrides::apply(&mut server, tools, options, &own));
    usage::trace(&mut server);
    naming::name_all(&mut server, &hoisted.places, lock, &own);
    mistakes.extend(overrides::check_renames(&server, options, &own));
    (server, mistakes)
}
