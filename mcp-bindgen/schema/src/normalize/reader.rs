//! Turns conjunctions into shapes: reads each reference's target once.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::conjunction::{Conjunction, Key};
use super::dialect::Types;
use super::limits::{Copies, MAX_DEPTH, MAX_EXPANSION};
use super::refs::{self, Address, Links};
use super::unions;
use crate::shape::{Choice, Document, Kind, Notes, Origin, Shape, Target, Warning};

/// The most nodes that a list or a map may have and still be written out wherever it is used.
const MAX_INLINED: usize = 8;

/// Finding a pointer is a search of the whole schema, and nobody reads further than this.
const MAX_WARNINGS: usize = 100;

pub struct Reader<'a> {
    root: &'a Value,
    pub links: Links<'a>,
    targets: Vec<Target>,
    known: HashMap<Key, Known>,
    /// Whether a union, limited to some types, allows null.
    pub nullable: HashMap<(Key, Types), bool>,
    warnings: Vec<Warning>,
    warned: HashSet<Address>,
    budget: Option<usize>,
    pub copies: Copies,
    /// Whether the branches at the root will be joined into one object.
    joins_root: bool,
    depth: usize,
    /// The greatest depth reached, through known targets too.
    deepest: usize,
}

enum Known {
    Reading { index: usize, recursive: bool },
    Read { kind: Kind, height: usize },
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self {
            root,
            links: Links::new(root),
            targets: Vec::new(),
            known: HashMap::new(),
            nullable: HashMap::new(),
            warnings: Vec::new(),
            warned: HashSet::new(),
            budget: Some(MAX_EXPANSION),
            copies: Copies::new(root),
            joins_root: false,
            depth: 0,
            deepest: 0,
        }
    }

    pub fn joining_root(self) -> Self {
        Self { joins_root: true, ..self }
    }

    pub fn is_at_joined_root(&self) -> bool {
        self.joins_root && self.depth == 1
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget.is_none()
    }

    pub fn finish(mut self) -> Document {
        let root = self.read(&[self.root]);
        Document { root, targets: self.targets, warnings: self.warnings }
    }

    /// The shape of the values that meet all of `schemas`.
    pub fn read(&mut self, schemas: &[&'a Value]) -> Shape {
        let Some(&place) = schemas.first() else { return Shape::default() };
        let all = self.gather(schemas.iter().copied());
        if self.depth >= MAX_DEPTH {
            self.warn_too_deep(place);
            return Shape { notes: all.notes, ..Shape::default() };
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        self.copies.count(place);
        let mut shape =
            if all.undecided.is_empty() { self.alternative(&all) } else { self.union(place, &all) };
        self.depth -= 1;

        if shape.kind == Kind::Any {
            shape.nullable = false;
        }
        // Once the budget is spent, rules go unread, so a union may lack the branch that is needed.
        if self.is_exhausted() && !all.undecided.is_empty() {
            return Shape { notes: all.notes, ..Shape::default() };
        }
        shape
    }

    /// The shape of a conjunction with nothing left to decide.
    pub fn alternative(&mut self, all: &Conjunction<'a>) -> Shape {
        let mut shape = self.once_per_target(all, |reader| {
            let types = all.non_null_types();
            if types == Types::ALL {
                return Shape::default();
            }
            let each = [Types::STRING, Types::NUMBER, Types::BOOLEAN, Types::ARRAY, Types::OBJECT];
            let present = each.into_iter().filter(|&one| types.has(one));
            unions::merge(present.map(|one| reader.of_type(all, one & types)).collect())
        });
        // Of a target that was read before, only the kind is kept.
        if !matches!(shape.kind, Kind::Union(_))
            && let Some(mut values) = all.literals()
        {
            values.retain(|value| !value.is_null());
            let all_are = |test: fn(&Value) -> bool| values.iter().copied().all(test);
            if !values.is_empty() && (all_are(Value::is_array) || all_are(Value::is_object)) {
                shape.notes.constraints.insert("enum", values.into_iter().cloned().collect());
            }
        }
        shape.nullable = all.allows_null();
        shape
    }

    fn of_type(&mut self, all: &Conjunction<'a>, only: Types) -> Shape {
        let literals = all.literals().map(|mut values| {
            let mut seen = HashSet::new();
            values.retain(|value| Types::of(value).has(only) && seen.insert(*value));
            values
        });
        let kind = match (only, &literals) {
            (_, Some(values)) if values.is_empty() => Kind::Never,
            (Types::STRING, Some(values)) => {
                let values = values.iter().filter_map(|value| value.as_str());
                let choice = |value: &str| Choice { value: value.to_owned(), description: None };
                return Kind::Enum(values.map(choice).collect()).into();
            }
            (Types::STRING, None) => Kind::String,
            (Types::BOOLEAN, _) => Kind::Boolean,
            (Types::ARRAY, _) => self.array(all),
            (Types::OBJECT, _) => self.object(all),
            _ if only.has(Types::FRACTION) => Kind::Number,
            _ => Kind::Integer,
        };
        let mut shape = Shape::from(kind);
        if let Some(values) = literals {
            shape.notes.constraints.insert("enum", values.into_iter().cloned().collect());
        }
        shape
    }

    /// Runs `build`, unless `all` came through a reference and has been seen before.
    pub fn once_per_target(
        &mut self,
        all: &Conjunction<'a>,
        build: impl FnOnce(&mut Self) -> Shape,
    ) -> Shape {
        let compound = all.types.has(Types::STRING | Types::ARRAY | Types::OBJECT);
        let mut shape = match all.via.first() {
            Some(&place) if compound => self.target(all, place, build),
            _ => build(self),
        };
        let found = std::mem::replace(&mut shape.notes, all.notes.clone());
        unions::fill_notes(&mut shape.notes, found);
        shape
    }

    fn target(
        &mut self,
        all: &Conjunction<'a>,
        place: &'a Value,
        build: impl FnOnce(&mut Self) -> Shape,
    ) -> Shape {
        let key = all.key();
        match self.known.get_mut(&key) {
            Some(Known::Reading { index, recursive }) => {
                *recursive = true;
                return Kind::Ref(*index).into();
            }
            Some(Known::Read { kind, height }) if self.depth + *height <= MAX_DEPTH => {
                self.deepest = self.deepest.max(self.depth + *height);
                return kind.clone().into();
            }
            Some(Known::Read { .. }) => {
                self.warn_too_deep(place);
                return Shape::default();
            }
            None => {}
        }

        let index = self.targets.len();
        let found = self.origin(all, &key);
        let is_merged = found.is_none();
        let (origin, notes) = found.unwrap_or((Origin::Inline, Notes::default()));
        self.targets.push(Target { origin, kind: Kind::Any, notes });
        self.known.insert(key.clone(), Known::Reading { index, recursive: false });
        let outer_deepest = std::mem::replace(&mut self.deepest, self.depth);
        let mut shape = build(self);
        let height = self.deepest - self.depth;
        self.deepest = self.deepest.max(outer_deepest);

        let recursive = matches!(self.known[&key], Known::Reading { recursive: true, .. });
        // A narrowed enum is nobody's definition, and a union can merge it with its neighbours.
        let narrowed_enum = is_merged && matches!(shape.kind, Kind::Enum(_));
        if recursive || inline_size(&shape.kind) > MAX_INLINED && !narrowed_enum {
            // A union can shrink to one branch, which may be a reference itself.
            self.targets[index].kind = match std::mem::replace(&mut shape.kind, Kind::Ref(index)) {
                Kind::Ref(other) => self.targets[other].kind.clone(),
                kind => kind,
            };
        }
        self.known.insert(key, Known::Read { kind: shape.kind.clone(), height });
        shape
    }

    /// The target passed through that says all that `all` does, by preference one with a name.
    fn origin(&mut self, all: &Conjunction<'a>, key: &Key) -> Option<(Origin, Notes)> {
        let mut found = None;
        for &schema in &all.via {
            let alone = self.gather([schema]);
            match self.links.origin_of(schema).filter(|_| alone.key() == *key) {
                Some(Origin::Inline) => found = Some((Origin::Inline, Notes::default())),
                Some(origin) => return Some((origin.clone(), alone.notes)),
                None => {}
            }
        }
        found
    }

    /// Counts one subschema against [`MAX_EXPANSION`]; false once that is used up.
    pub fn spend(&mut self, schema: &Value) -> bool {
        if self.budget == Some(0) {
            self.warn(schema, &format!("the schema expands to over {MAX_EXPANSION} subschemas"));
        }
        self.budget = self.budget.and_then(|left| left.checked_sub(1));
        self.budget.is_some()
    }

    pub fn warn_too_deep(&mut self, schema: &Value) {
        self.warn(schema, &format!("it nests over {MAX_DEPTH} levels deep"));
    }

    pub fn warn(&mut self, schema: &Value, problem: &str) {
        if self.warnings.len() < MAX_WARNINGS && self.warned.insert(schema) {
            let pointer = refs::pointer_to(self.root, schema).unwrap_or_default();
            self.warnings.push(Warning { pointer, problem: problem.to_owned() });
        }
    }
}

/// How many nodes a copy of `kind` takes. What needs a Rust name is never copied.
fn inline_size(kind: &Kind) -> usize {
    match kind {
        Kind::Enum(_) | Kind::Object(_) | Kind::Union(_) => MAX_INLINED + 1,
        _ => 1 + kind.children().iter().map(|child| inline_size(&child.kind)).sum::<usize>(),
    }
}
