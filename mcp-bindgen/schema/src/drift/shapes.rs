//! Walks two versions of a schema side by side.

use std::collections::{BTreeSet, HashSet};

use super::change::Findings;
use super::rules;
use crate::json::order_blind_default;
use crate::shape::{Choice, Document, Kind, Notes, Object, Shape};

/// Old inputs must still be accepted; new outputs must still be understood.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

pub fn compare(side: Side, old: &Document, new: &Document, found: &mut Findings) {
    Walk { side, old, new, found, seen: HashSet::new() }.shape("", &old.root, &new.root);
}

struct Walk<'a> {
    side: Side,
    old: &'a Document,
    new: &'a Document,
    found: &'a mut Findings,
    /// Pairs already compared, so that a shared definition is reported once and recursion ends.
    seen: HashSet<(*const Kind, *const Kind)>,
}

impl<'a> Walk<'a> {
    fn report(&mut self, breaking: bool, path: &str, what: &str) {
        let subject = match (self.side, path) {
            (Side::Input, "") => "the input".to_owned(),
            (Side::Output, "") => "the output".to_owned(),
            (Side::Input, _) => format!("{path:?}"),
            (Side::Output, _) => format!("output {path:?}"),
        };
        self.found.add(breaking, format!("{subject} {what}"));
    }

    fn narrower(&mut self, path: &str, what: &str) {
        self.report(self.side == Side::Input, path, what);
    }

    fn wider(&mut self, path: &str, what: &str) {
        self.report(self.side == Side::Output, path, what);
    }

    fn shape(&mut self, path: &str, old: &'a Shape, new: &'a Shape) {
        self.notes(path, &old.notes, &new.notes);
        match (old.nullable, new.nullable) {
            (true, false) if new.kind != Kind::Any => self.narrower(path, "can no longer be null"),
            (false, true) if old.kind != Kind::Any => self.wider(path, "can now be null"),
            _ => {}
        }
        // Where only one side is a union, the other's rules belong beside one of its branches.
        let is_union = |document: &Document, shape: &Shape| {
            matches!(document.resolve(&shape.kind), Kind::Union(_))
        };
        if is_union(self.old, old) == is_union(self.new, new) {
            self.rules(path, &old.notes, &new.notes);
        }
        self.kind(path, old, new);
    }

    fn notes(&mut self, path: &str, old: &Notes, new: &Notes) {
        if old.description != new.description {
            self.report(false, path, "has another description");
        }
        if old.default.as_ref().map(order_blind_default)
            != new.default.as_ref().map(order_blind_default)
        {
            match &new.default {
                Some(default) => self.report(false, path, &format!("now defaults to {default}")),
                None => self.report(false, path, "no longer has a default"),
            }
        }
        if old.deprecated != new.deprecated {
            let when = if new.deprecated { "now" } else { "no longer" };
            self.report(false, path, &format!("is {when} deprecated"));
        }
    }

    fn rules(&mut self, path: &str, old: &Notes, new: &Notes) {
        for rule in rules::compare(old, new) {
            self.report(rule.stricter && self.side == Side::Input, path, &rule.what);
        }
    }

    fn kind(&mut self, path: &str, was: &'a Shape, is: &'a Shape) {
        let (old, new) = (self.old.resolve(&was.kind), self.new.resolve(&is.kind));
        if !self.seen.insert((old, new)) {
            return;
        }
        let retyped = || format!("is now {}, was {}", describe(new), describe(old));
        match (old, new) {
            (Kind::Object(old), Kind::Object(new)) => self.object(path, old, new),
            (Kind::Enum(old), Kind::Enum(new)) => self.choices(path, old, new),
            (Kind::List(old), Kind::List(new)) => self.shape(&format!("{path}[]"), old, new),
            (Kind::Map(old), Kind::Map(new)) => self.shape(&join(path, "*"), old, new),
            (Kind::Tuple(old), Kind::Tuple(new)) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.shape(&format!("{path}[{index}]"), old, new);
                }
            }
            (Kind::Any, Kind::Any) | (Kind::Never, Kind::Never) => {}
            (Kind::Any, _) | (_, Kind::Never) => self.narrower(path, &retyped()),
            (_, Kind::Any) | (Kind::Never, _) => self.wider(path, &retyped()),
            (Kind::Union(_), _) | (_, Kind::Union(_)) => self.union(path, was, is),
            (Kind::Map(values), Kind::Object(_)) if values.kind == Kind::Any => {
                self.narrower(path, &retyped())
            }
            (Kind::Number, Kind::Integer) | (Kind::String, Kind::Enum(_)) => {
                self.narrower(path, &retyped());
            }
            (Kind::Integer, Kind::Number) => self.wider(path, &retyped()),
            (Kind::Enum(_), Kind::String) => self.report(false, path, &retyped()),
            _ if old == new => {}
            _ => self.report(true, path, &retyped()),
        }
    }

    fn object(&mut self, path: &str, old: &'a Object, new: &'a Object) {
        for (name, was) in &old.fields {
            let path = join(path, name);
            let Some(is) = new.fields.get(name) else {
                self.report(true, &path, "is gone");
                continue;
            };
            match (old.requires(name), new.requires(name)) {
                (false, true) => self.narrower(&path, "is now required"),
                (true, false) => self.wider(&path, "is now optional"),
                _ => {}
            }
            self.shape(&path, was, is);
        }
        for name in new.fields.keys().filter(|name| !old.fields.contains_key(*name)) {
            if new.requires(name) {
                self.narrower(&join(path, name), "is new and required");
            } else {
                self.report(false, &join(path, name), "is new");
            }
        }
        match (old.rest.shape(), new.rest.shape()) {
            (Some(old), Some(new)) => self.shape(&join(path, "*"), old, new),
            (Some(_), None) => self.narrower(path, "no longer takes other keys"),
            (None, Some(_)) => self.report(false, path, "now takes other keys"),
            (None, None) => {}
        }
    }

    fn choices(&mut self, path: &str, old: &[Choice], new: &[Choice]) {
        let [was, is] =
            [old, new].map(|all| all.iter().map(|c| c.value.as_str()).collect::<BTreeSet<_>>());
        for value in was.difference(&is) {
            self.narrower(path, &format!("can no longer be {value:?}"));
        }
        for choice in
            new.iter().filter(|choice| was.contains(&*choice.value) && !old.contains(choice))
        {
            self.report(false, path, &format!("has another description of {:?}", choice.value));
        }
        for value in is.difference(&was) {
            self.report(false, path, &format!("can now be {value:?}"));
        }
    }

    /// Pairs each branch that may be sent with the closest one that may be received.
    fn union(&mut self, path: &str, old: &'a Shape, new: &'a Shape) {
        let (was, is) = (branches(self.old, old), branches(self.new, new));
        let likeness = |o: usize, n: usize| likeness((self.old, was[o].0), (self.new, is[n].0));
        let pairs: Vec<(usize, usize)> = match self.side {
            Side::Input => (0..was.len())
                .filter_map(|o| Some((o, best(is.len(), |n| likeness(o, n))?)))
                .collect(),
            Side::Output => (0..is.len())
                .filter_map(|n| Some((best(was.len(), |o| likeness(o, n))?, n)))
                .collect(),
        };
        for &(o, n) in &pairs {
            if was.len() > 1 && is.len() > 1 {
                self.notes(path, &was[o].1.notes, &is[n].1.notes);
            }
            self.rules(path, &was[o].1.notes, &is[n].1.notes);
            self.kind(path, was[o].1, is[n].1);
        }
        for o in (0..was.len()).filter(|&o| pairs.iter().all(|pair| pair.0 != o)) {
            self.narrower(path, &format!("can no longer be {}", describe(was[o].0)));
        }
        for n in (0..is.len()).filter(|&n| pairs.iter().all(|pair| pair.1 != n)) {
            // An output that was a union already has a variant for branches that it doesn't know.
            let breaking = self.side == Side::Output && was.len() == 1;
            self.report(breaking, path, &format!("can now be {}", describe(is[n].0)));
        }
    }
}

fn branches<'a>(document: &'a Document, shape: &'a Shape) -> Vec<(&'a Kind, &'a Shape)> {
    match document.resolve(&shape.kind) {
        Kind::Union(all) => {
            all.iter().map(|branch| (document.resolve(&branch.kind), branch)).collect()
        }
        other => vec![(other, shape)],
    }
}

fn best(count: usize, score: impl Fn(usize) -> Option<i64>) -> Option<usize> {
    (0..count).filter_map(|index| Some((score(index)?, index))).max().map(|(_, index)| index)
}

/// How alike two branches are, or `None` if one can't be a version of the other.
fn likeness((before, old): (&Document, &Kind), (after, new): (&Document, &Kind)) -> Option<i64> {
    let exact = i64::from(old == new);
    let inner = |old: &Shape, new: &Shape| {
        let (old, new) = (before.resolve(&old.kind), after.resolve(&new.kind));
        i64::from(old == new) + i64::from(describe(old) == describe(new))
    };
    match (old, new) {
        (Kind::Object(old), Kind::Object(new)) => {
            let mut score = -((old.fields.len() + new.fields.len()) as i64);
            for (name, was) in &old.fields {
                let Some(is) = new.fields.get(name) else { continue };
                if let (Some(was), Some(is)) = (before.literals(was), after.literals(is))
                    && !was.iter().any(|value| is.contains(value))
                {
                    return None;
                }
                score += 4 + inner(was, is) + i64::from(old.requires(name) == new.requires(name));
            }
            (score > 0 || old.fields.keys().any(|name| new.fields.contains_key(name)) || exact > 0)
                .then_some(score + exact)
        }
        (Kind::List(old), Kind::List(new)) | (Kind::Map(old), Kind::Map(new)) => {
            Some(exact + inner(old, new))
        }
        (Kind::Integer | Kind::Number, Kind::Integer | Kind::Number)
        | (Kind::String | Kind::Enum(_), Kind::String | Kind::Enum(_)) => Some(exact),
        _ => (describe(old) == describe(new)).then_some(exact),
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Any => "any value".into(),
        Kind::Never => "nothing".into(),
        Kind::Boolean => "a boolean".into(),
        Kind::Integer => "an integer".into(),
        Kind::Number => "a number".into(),
        Kind::String => "a string".into(),
        Kind::Enum(_) => "one of some listed strings".into(),
        Kind::List(_) => "a list".into(),
        Kind::Tuple(items) => format!("a tuple of {}", items.len()),
        Kind::Map(_) => "a map".into(),
        Kind::Object(object) if object.required.is_empty() => "an object".into(),
        Kind::Object(object) => {
            format!("an object with {:?}", object.required.iter().collect::<BTreeSet<_>>())
        }
        Kind::Union(_) | Kind::Ref(_) => "one of several types".into(),
    }
}
