//! Multiplies out `anyOf` and `oneOf`, unless the result would be out of proportion to the schema.

use std::collections::HashSet;

use serde_json::Value;

use super::conjunction::Conjunction;
use super::dialect::Types;
use super::limits::MAX_COMBINATIONS;
use super::reader::Reader;
use super::refs::Address;
use super::unions;
use crate::shape::{Notes, Shape};

impl<'a> Reader<'a> {
    /// The shape of a conjunction that has branches to pick from. `place` is where it stands.
    pub fn union(&mut self, place: &'a Value, all: &Conjunction<'a>) -> Shape {
        // Branches that are joined are written once, however many they are.
        let joined = self.is_at_joined_root();
        let surplus = if joined { usize::MAX } else { MAX_COMBINATIONS };
        let mut shape = self.once_per_target(all, |reader| {
            let Some(alternatives) = reader.multiply_out(all, surplus) else {
                let problem = format!("its unions multiply to over {surplus} further branches");
                reader.warn(place, &problem);
                return Shape::default();
            };
            reader.note_null(all, &alternatives);
            reader.merged(place, &alternatives, joined)
        });
        shape.nullable = all.null_added || self.allows_null(all, surplus);
        shape
    }

    /// Worked out once for a union, since each branch of a wide one may refer to it.
    fn allows_null(&mut self, all: &Conjunction<'a>, surplus: usize) -> bool {
        self.nullable.get(&(all.key(), all.types)).copied().unwrap_or_else(|| {
            let alternatives = self.multiply_out(all, surplus).unwrap_or_default();
            self.note_null(all, &alternatives)
        })
    }

    fn note_null(&mut self, all: &Conjunction<'a>, alternatives: &[Conjunction<'a>]) -> bool {
        let nullable = alternatives.iter().any(Conjunction::allows_null);
        // A null that was added outside the union says nothing of its other uses.
        if !all.null_added {
            self.nullable.insert((all.key(), all.types), nullable);
        }
        nullable
    }

    fn merged(&mut self, place: &Value, alternatives: &[Conjunction<'a>], joined: bool) -> Shape {
        let before = self.copies.made;
        let mut shapes = Vec::new();
        for one in alternatives {
            shapes.push(self.alternative(one));
            if joined {
                self.copies.made = before;
            } else if self.copies.made > self.copies.allowed.max(before) {
                let allowed = self.copies.allowed;
                self.warn(place, &format!("its branches repeat over {allowed} subschemas"));
                self.copies.made = before;
                return Shape::default();
            }
        }
        unions::merge(shapes)
    }

    /// One conjunction for each way to pick a branch from every undecided list, unless those ways
    /// outnumber the branches by over `surplus`.
    pub fn multiply_out(
        &mut self,
        all: &Conjunction<'a>,
        surplus: usize,
    ) -> Option<Vec<Conjunction<'a>>> {
        let mut finished = Vec::new();
        let (mut ways, mut branches) = (HashSet::new(), HashSet::<Address>::new());
        let mut open =
            vec![Conjunction { via: Vec::new(), notes: Notes::default(), ..all.clone() }];
        while let Some(mut next) = open.pop() {
            let Some(list) = next.undecided.pop() else {
                ways.insert(next.key());
                if ways.len() > surplus.saturating_add(branches.len()) {
                    return None;
                }
                finished.push(next);
                continue;
            };
            next.decided.push(list);
            next.via.clear();
            next.notes = Notes::default();
            for branch in list.as_array().into_iter().flatten().rev() {
                if self.is_exhausted() {
                    return Some(vec![Conjunction::default()]);
                }
                branches.insert(branch);
                let mut picked = next.clone();
                self.add(&mut picked, branch, &mut Vec::new());
                if picked.types != Types::NONE {
                    open.push(picked);
                }
            }
        }
        Some(finished)
    }
}
