//! Tells whether two tools use one definition unchanged.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use mcp_bindgen_schema::shape::{Document, Kind, Origin};

use super::components::strongly_connected;

/// For each target of a document, a hash of what it and all that it refers to say.
pub struct Fingerprints(Vec<u64>);

impl Fingerprints {
    /// `owner` sets the document's root apart from every other, however alike they are.
    pub fn new(document: &Document, owner: impl Hash) -> Self {
        let outlines = document.targets.iter().map(|target| {
            let (mut hasher, mut references) = (DefaultHasher::new(), Vec::new());
            (&target.origin, (target.origin == Origin::Root).then_some(&owner)).hash(&mut hasher);
            outline(&target.kind, &mut hasher, &mut references);
            (hasher.finish(), references)
        });
        let (outlines, references): (Vec<u64>, Vec<Vec<usize>>) = outlines.unzip();

        // Targets that contain each other are hashed together, from one that any tool would pick.
        let mut done = vec![None; outlines.len()];
        for component in strongly_connected(&references) {
            let rank =
                |&&at: &&usize| (document.targets[at].origin == Origin::Inline, outlines[at]);
            let mut order = Vec::from_iter(component.iter().min_by_key(rank).copied());
            let mut numbers: HashMap<usize, usize> = order.iter().copied().zip(0..).collect();
            let (mut hasher, mut next) = (DefaultHasher::new(), 0);
            while let Some(&index) = order.get(next) {
                outlines[index].hash(&mut hasher);
                for &reference in &references[index] {
                    let number = || {
                        *numbers.entry(reference).or_insert_with(|| {
                            order.push(reference);
                            order.len() - 1
                        })
                    };
                    done[reference].ok_or_else(number).hash(&mut hasher);
                }
                next += 1;
            }
            for (number, index) in order.into_iter().enumerate() {
                let mut hasher = hasher.clone();
                number.hash(&mut hasher);
                done[index] = Some(hasher.finish());
            }
        }
        Self(done.into_iter().flatten().collect())
    }

    /// Equal for two targets that, with all that they refer to, say the same.
    pub fn of(&self, index: usize) -> u64 {
        self.0[index]
    }
}

/// Hashes all of `kind` but its order and where its references lead, and lists those.
fn outline(kind: &Kind, hasher: &mut DefaultHasher, references: &mut Vec<usize>) {
    std::mem::discriminant(kind).hash(hasher);
    match kind {
        Kind::Ref(index) => references.push(*index),
        Kind::Enum(choices) => {
            BTreeSet::from_iter(choices.iter().map(|c| (&c.value, &c.description))).hash(hasher)
        }
        Kind::Object(object) => {
            (Vec::from_iter(object.fields.keys()), BTreeSet::from_iter(&object.required))
                .hash(hasher)
        }
        _ => {}
    }
    let children = kind.children();
    children.len().hash(hasher);
    for child in children {
        (child.nullable, &child.notes).hash(hasher);
        outline(&child.kind, hasher, references);
    }
}
