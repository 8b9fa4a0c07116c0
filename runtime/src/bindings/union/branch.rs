//! One branch of a union.

use super::distance::Distance;
use super::pattern::Pattern;
use crate::bindings::buffer::Node;

/// What tells one branch from the others. It has at least one of the two.
pub struct Branch {
    /// What no other branch allows. A value that has it may hold unrecognized ones further in.
    pub tags: Option<Pattern>,
    /// All that the branch allows, where its tags don't settle the matter.
    pub whole: Option<Pattern>,
}

impl Branch {
    pub(super) fn is_tagged(&'static self, node: Node<'_>) -> bool {
        self.tags.as_ref().is_some_and(|tags| tags.distance(node).is_some())
    }

    pub(super) fn distance(&'static self, node: Node<'_>) -> Option<Distance> {
        match &self.whole {
            Some(whole) => {
                whole.distance(node).filter(|it| it.unrecognized == 0 || self.is_tagged(node))
            }
            None => self.tags.as_ref()?.distance(node).map(Distance::of_literals),
        }
    }
}
