//! Tells whether two tools use one definition unchanged.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use mcp_bindgen_schema::shape::{Document, Kind, Origin};

/// For each target of a document, the hash of its own text, and the targets that it refers to.
pub struct Fingerprints(Vec<(u64, Vec<usize>)>);

impl Fingerprints {
    /// `owner` sets the document's root apart from every other, however alike they are.
    pub fn new(document: &Document, owner: impl Hash) -> Self {
        let outlines = document.targets.iter().map(|target| {
            let (mut hasher, mut references) = (DefaultHasher::new(), Vec::new());
            (&target.origin, (target.origin == Origin::Root).then_some(&owner)).hash(&mut hasher);
            outline(&target.kind, &mut hasher, &mut references);
            (hasher.finish(), references)
        });
        Self(outlines.collect())
    }

    /// Equal for two targets that, with all that they refer to, say the same.
    pub fn of(&self, index: usize) -> u64 {
        let mut hasher = DefaultHasher::new();
        let mut order = vec![index];
        let mut numbers = HashMap::from([(index, 0)]);
        let mut next = 0;
        while let Some((hash, references)) = order.get(next).map(|&index| &self.0[index]) {
            hash.hash(&mut hasher);
            for &reference in references {
                let number = numbers.entry(reference).or_insert_with(|| {
                    order.push(reference);
                    order.len() - 1
                });
                number.hash(&mut hasher);
            }
            next += 1;
        }
        hasher.finish()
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
