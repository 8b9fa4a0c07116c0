//! Recognises the branches of a union in a later catalog.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The branches that a union has or had, by the keys that their names are pinned under.
pub type Branches = BTreeMap<String, Identity>;

/// What a branch is, wherever it stands among the others.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    /// Its tag, its title or its required keys. Other branches may have the same.
    pub label: String,
    /// A hash of its structure.
    pub outline: String,
    /// The constants that every value has, by path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<String, Value>,
    /// The constants under keys that may be left out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub optional_constants: BTreeMap<String, Value>,
}

impl Identity {
    /// Whether code written for `earlier` would send the same constants with this branch.
    fn agrees_with(&self, earlier: &Self) -> bool {
        let is_kept =
            |(path, value)| earlier.optional_constants.get(path).is_none_or(|v| v == value);
        self.constants == earlier.constants && self.optional_constants.iter().all(is_kept)
    }
}

/// For each of `branches`, its key in `known`. A branch that has changed keeps its key only if
/// nothing else could be meant.
pub fn recognize<'a>(branches: &[&Identity], known: &'a Branches) -> Vec<Option<&'a String>> {
    let mut by_outline = HashMap::<&String, Vec<(&String, &Identity)>>::new();
    for (key, old) in known {
        by_outline.entry(&old.outline).or_default().push((key, old));
    }
    let unchanged = |new: &&Identity| {
        let alike = by_outline.get_mut(&new.outline)?;
        let index = alike.iter().position(|(_, old)| new.agrees_with(old))?;
        Some(alike.remove(index).0)
    };
    let mut keys = Vec::from_iter(branches.iter().map(unchanged));
    let mut vacant: BTreeMap<&String, &Identity> = by_outline.into_values().flatten().collect();

    let tests: [fn(&Identity, &Identity) -> bool; 2] =
        [|new, old| new.label == old.label, |new, _| !new.constants.is_empty()];
    for is_alike in tests {
        let mut pairs = Vec::new();
        for (index, new) in branches.iter().enumerate().filter(|(index, _)| keys[*index].is_none())
        {
            let alike = vacant.iter().filter(|(_, old)| is_alike(new, old) && new.agrees_with(old));
            pairs.extend(alike.map(|(key, _)| (index, *key)));
        }
        let (mut of_branch, mut of_key) = (vec![0; keys.len()], HashMap::<_, usize>::new());
        for &(index, key) in &pairs {
            of_branch[index] += 1;
            *of_key.entry(key).or_default() += 1;
        }
        for (index, key) in pairs {
            if of_branch[index] == 1 && of_key[key] == 1 {
                keys[index] = Some(key);
                vacant.remove(key);
            }
        }
    }
    keys
}
