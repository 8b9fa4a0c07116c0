//! Errors, and the suggestions in them.

use std::fmt;
use std::path::Path;

/// Why bindings could not be generated: what failed, where, and what to do.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("can't {verb} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, because this is what a build script's `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The name that `wrong` is most likely a slip for.
pub fn closest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let contained = if wrong.len() > 2 && name.contains(&wrong) { 0.6 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&wrong, &name).max(contained)
    };
    let scored = names.into_iter().map(|name| (likeness(name), name));
    scored
        .filter(|(score, _)| *score >= 0.6)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, name)| name)
}

/// The end of an error about `wrong`: the closest name, or else the first few.
pub fn did_you_mean<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let names: Vec<&str> = names.into_iter().collect();
    if let Some(name) = closest(wrong, names.iter().copied()) {
        return format!("; did you mean {name:?}?");
    }
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    match names.len() {
        0 => String::new(),
        1..=SHOWN => format!("; the choices are {}", shown.join(", ")),
        _ => format!("; the choices include {}", shown.join(", ")),
    }
}
