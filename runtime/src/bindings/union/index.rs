//! Narrows a wide union down to the few branches that a value could fit.

use std::collections::{BTreeMap, HashMap};

use super::branch::Branch;
use super::pattern::{Pattern, spelling};
use crate::bindings::buffer::{Node, Token};

/// How far into a branch, and at how many of its places, constants are looked for.
const MAX_DEPTH: usize = 4;
const MAX_PLACES: usize = 256;

/// Each branch is filed once, under the constant or required key that the fewest others share.
#[derive(Default)]
pub struct Index {
    by_constant: BTreeMap<Path, Constants>,
    by_key: HashMap<&'static str, Vec<usize>>,
    unfiled: Vec<usize>,
}

type Path = Vec<Step>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Step {
    Key(&'static str),
    Item(usize),
}

/// The branches that are filed under one path.
#[derive(Default)]
struct Constants {
    by_value: HashMap<&'static str, Vec<usize>>,
    /// Any of them may do where the path leads to no scalar.
    all: Vec<usize>,
}

/// Something that every value of a branch has.
enum Feature {
    Key(&'static str),
    Constant(Path, &'static [&'static str]),
}

impl Feature {
    fn entries(&self) -> Vec<(Option<&Path>, &'static str)> {
        match self {
            Self::Key(key) => vec![(None, key)],
            Self::Constant(path, values) => values.iter().map(|it| (Some(path), *it)).collect(),
        }
    }
}

impl Index {
    pub fn new(branches: &'static [Branch]) -> Self {
        let all: Vec<Vec<Feature>> = branches.iter().map(features).collect();
        let mut counts = HashMap::<_, usize>::new();
        for entry in all.iter().flatten().flat_map(Feature::entries) {
            *counts.entry(entry).or_default() += 1;
        }
        let sharers = |feature: &&Feature| feature.entries().iter().map(|it| counts[it]).max();

        let mut index = Self::default();
        for (branch, features) in all.iter().enumerate() {
            match features.iter().min_by_key(sharers) {
                Some(Feature::Key(key)) => index.by_key.entry(key).or_default().push(branch),
                Some(Feature::Constant(path, values)) => {
                    let constants = index.by_constant.entry(path.clone()).or_default();
                    constants.all.push(branch);
                    for value in *values {
                        constants.by_value.entry(value).or_default().push(branch);
                    }
                }
                None => index.unfiled.push(branch),
            }
        }
        index
    }

    /// In the union's order.
    pub fn candidates(&self, node: Node<'_>) -> Vec<usize> {
        let mut found = self.unfiled.clone();
        if !self.by_key.is_empty() {
            found.extend(node.members().filter_map(|(key, _)| self.by_key.get(key)).flatten());
        }
        for (path, constants) in &self.by_constant {
            let branches = match scalar_at(node, path) {
                Some(tag) => constants.by_value.get(&*spelling(tag)),
                None => Some(&constants.all),
            };
            found.extend(branches.into_iter().flatten());
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn scalar_at<'a>(node: Node<'a>, path: &[Step]) -> Option<Node<'a>> {
    let end = path.iter().try_fold(node, |node, step| match (step, node.token()) {
        (Step::Key(wanted), Token::Object { .. }) => {
            node.members().find_map(|(key, value)| (key == *wanted).then_some(value))
        }
        (Step::Item(index), Token::Array { .. }) => node.children().nth(*index),
        _ => None,
    })?;
    matches!(end.token(), Token::Bool(_) | Token::Number(_) | Token::String(_)).then_some(end)
}

/// Keys come first, since they are the quicker to look up.
fn features(branch: &'static Branch) -> Vec<Feature> {
    let mut features = Vec::new();
    let roots = branch.tags.iter().chain(&branch.whole);
    let mut places = Vec::from_iter(roots.map(|root| (Path::new(), root)));
    let mut next = 0;
    while let Some((path, pattern)) = places.get(next).cloned() {
        next += 1;
        let inside: Vec<(Step, &Pattern)> = match resolve(pattern) {
            Pattern::Strings(values) | Pattern::Values(values) => {
                features.push(Feature::Constant(path, values));
                continue;
            }
            Pattern::Enum(values) if branch.tags.is_none() => {
                features.push(Feature::Constant(path, values));
                continue;
            }
            Pattern::Object(fields, _) => {
                // A tag may be left out where the whole branch is described.
                let is_binding = branch.whole.as_ref().is_none_or(|it| std::ptr::eq(it, pattern));
                let needed = fields.iter().filter(|field| {
                    is_binding
                        && path.is_empty()
                        && field.required
                        && !matches!(field.pattern, Pattern::Nullable(_))
                });
                features.extend(needed.map(|field| Feature::Key(field.key)));
                fields.iter().map(|field| (Step::Key(field.key), &field.pattern)).collect()
            }
            Pattern::List(item) => vec![(Step::Item(0), item)],
            Pattern::Tuple(items) => (0..).map(Step::Item).zip(*items).collect(),
            _ => continue,
        };
        if path.len() < MAX_DEPTH && places.len() < MAX_PLACES {
            let descend = |(step, pattern)| ([&path[..], &[step]].concat(), pattern);
            places.extend(inside.into_iter().map(descend));
        }
    }
    features
}

fn resolve(pattern: &'static Pattern) -> &'static Pattern {
    match pattern {
        Pattern::Type(named) => resolve(named()),
        Pattern::Nullable(inner) | Pattern::Except(inner, _) => resolve(inner),
        other => other,
    }
}
