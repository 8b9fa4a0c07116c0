//! Merges alternatives into as few branches as will hold them all.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::shape::{Choice, Document, Kind, Notes, Object, Rest, Shape};

/// The shape of the values that any of `alternatives` allows.
pub fn merge(alternatives: Vec<Shape>) -> Shape {
    let nullable = alternatives.iter().any(|shape| shape.nullable);
    let mut branches = Vec::new();
    for shape in alternatives {
        match shape.kind {
            Kind::Any => return shape,
            Kind::Never => {}
            Kind::Union(inner) => branches.extend(inner),
            _ => branches.push(Shape { nullable: false, ..shape }),
        }
    }
    if branches.len() > 1 {
        merge_enums(&mut branches);
        merge_scalars(&mut branches);
        let mut seen = HashSet::new();
        branches.retain(|branch| seen.insert(branch.kind.clone()));
    }
    let shape = match branches.len() {
        0 => Kind::Never.into(),
        1 => branches.remove(0),
        _ => Kind::Union(branches).into(),
    };
    Shape { nullable, ..shape }
}

/// Makes one enum of several. Beside a free string, its values are only examples.
fn merge_enums(branches: &mut Vec<Shape>) {
    let is_enum = |branch: &Shape| matches!(branch.kind, Kind::Enum(_));
    let Some(first) = branches.iter().position(is_enum) else { return };
    let mut seen = HashSet::new();
    let mut choices = Vec::new();
    for branch in branches.extract_if(.., |branch| is_enum(branch)) {
        let Kind::Enum(mut own) = branch.kind else { continue };
        if let [Choice { description: description @ None, .. }] = &mut own[..] {
            *description = branch.notes.description.or(branch.notes.title);
        }
        choices.extend(own.into_iter().filter(|choice| seen.insert(choice.value.clone())));
    }
    match branches.iter_mut().find(|branch| branch.kind == Kind::String) {
        Some(free) => {
            let examples = choices.into_iter().map(|choice| choice.value).collect();
            free.notes.constraints.insert("examples", examples);
        }
        None => branches.insert(first, Kind::Enum(choices).into()),
    }
}

/// Leaves one branch each for strings, numbers and booleans, with the rules that they share.
fn merge_scalars(branches: &mut [Shape]) {
    if branches.iter().any(|branch| branch.kind == Kind::Number) {
        let integers = branches.iter_mut().filter(|branch| branch.kind == Kind::Integer);
        integers.for_each(|branch| branch.kind = Kind::Number);
    }
    for kind in [Kind::String, Kind::Number, Kind::Integer, Kind::Boolean] {
        let mut alike = branches.iter_mut().filter(|branch| branch.kind == kind);
        let Some(kept) = alike.next() else { continue };
        for other in alike {
            kept.notes.constraints.retain(|keyword, value| {
                match (value, other.notes.constraints.get(keyword)) {
                    (Value::Array(values), Some(Value::Array(more))) => {
                        values.extend(more.iter().cloned());
                        true
                    }
                    (value, theirs) => *keyword == "examples" || theirs == Some(value),
                }
            });
        }
    }
}

/// Fills the gaps in `notes` from `inner`.
pub fn fill_notes(notes: &mut Notes, inner: Notes) {
    notes.description = notes.description.take().or(inner.description);
    notes.default = notes.default.take().or(inner.default);
    for (keyword, value) in inner.constraints {
        notes.constraints.entry(keyword).or_insert(value);
    }
}

/// One object that can hold any of the objects among `branches`.
pub fn join_objects(document: &Document, branches: &[Shape]) -> Object {
    let mut fields = BTreeMap::<&String, Vec<Shape>>::new();
    let mut required: Option<Vec<String>> = None;
    let mut rests = Vec::new();
    for branch in branches {
        match document.resolve(&branch.kind) {
            Kind::Object(object) => {
                for (name, shape) in &object.fields {
                    fields.entry(name).or_default().push(shape.clone());
                }
                let so_far = required.get_or_insert_with(|| object.required.clone());
                so_far.retain(|name| object.requires(name));
                rests.extend(object.rest.shape().cloned());
            }
            Kind::Map(values) => {
                required = Some(Vec::new());
                rests.push((**values).clone());
            }
            _ => {}
        }
    }
    Object {
        fields: fields.into_iter().map(|(name, all)| (name.clone(), merge(all))).collect(),
        required: required.unwrap_or_default(),
        rest: if rests.is_empty() { Rest::Closed } else { Rest::Open(Box::new(merge(rests))) },
    }
}
