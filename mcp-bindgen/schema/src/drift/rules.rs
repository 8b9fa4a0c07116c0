//! Compares the rules that only a server enforces: bounds, patterns and formats.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::shape::Notes;

pub struct RuleChange {
    /// Whether a value that was allowed may now be refused.
    pub stricter: bool,
    pub what: String,
}

pub fn compare(old: &Notes, new: &Notes) -> Vec<RuleChange> {
    let keywords: BTreeSet<&str> =
        old.constraints.keys().chain(new.constraints.keys()).copied().collect();
    let mut changes = Vec::new();
    for keyword in keywords {
        let (was, is) = (old.constraints.get(keyword), new.constraints.get(keyword));
        let what = match (was, is) {
            (Some(was), Some(is)) if covers(was, is) && covers(is, was) => continue,
            (Some(was), Some(is)) => format!("has {keyword} {is}, was {was}"),
            (None, Some(is)) => format!("now has {keyword} {is}"),
            (_, None) => format!("no longer has {keyword}"),
        };
        let stricter = is.is_some_and(|is| is_stricter(keyword, old, is));
        changes.push(RuleChange { stricter, what });
    }

    for field in new.sometimes_required.symmetric_difference(&old.sometimes_required) {
        let stricter = new.sometimes_required.contains(field);
        let what =
            format!("{} requires {field:?}", if stricter { "now sometimes" } else { "no longer" });
        changes.push(RuleChange { stricter, what });
    }

    let sets = |notes: &Notes| -> BTreeSet<BTreeSet<String>> {
        notes.requires_one_of.iter().map(|set| set.iter().cloned().collect()).collect()
    };
    let (was, is) = (sets(old), sets(new));
    if was != is {
        let still_enough = |set: &BTreeSet<String>| is.iter().any(|needed| needed.is_subset(set));
        let stricter = !is.is_empty() && (was.is_empty() || !was.iter().all(still_enough));
        changes.push(RuleChange { stricter, what: "needs other combinations of fields".into() });
    }
    changes
}

fn is_stricter(keyword: &str, old: &Notes, is: &Value) -> bool {
    let was = |keyword| old.constraints.get(keyword);
    let both = |keyword| Some((was(keyword)?.as_f64()?, is.as_f64()?));
    let lower = |keyword| both(keyword).is_some_and(|(was, is)| is <= was);
    let higher = |keyword| both(keyword).is_some_and(|(was, is)| is >= was);
    let as_loose = match keyword {
        "examples" => true,
        "not" => was(keyword).is_some_and(|was| covers(was, is)),
        "minimum" => lower("minimum") || lower("exclusiveMinimum"),
        "maximum" => higher("maximum") || higher("exclusiveMaximum"),
        "minLength" | "minItems" | "minProperties" => *is == 0 || lower(keyword),
        "exclusiveMinimum" => lower(keyword),
        "maxLength" | "maxItems" | "maxProperties" | "exclusiveMaximum" => higher(keyword),
        "multipleOf" => {
            both(keyword).is_some_and(|(was, is)| (was / is - (was / is).round()).abs() < 1e-9)
        }
        "format" => {
            was(keyword)
                .and_then(integer_range)
                .zip(integer_range(is))
                .is_some_and(|(was, is)| is.0 <= was.0 && was.1 <= is.1)
                || was(keyword).is_some_and(|was| was == "float" && is == "double")
        }
        _ => was(keyword).is_some_and(|was| covers(is, was)),
    };
    !as_loose
}

/// Whether `outer` equals `inner` or, where both are lists, holds all that `inner` does.
fn covers(outer: &Value, inner: &Value) -> bool {
    match (outer, inner) {
        (Value::Array(outer), Value::Array(inner)) => inner.iter().all(|v| outer.contains(v)),
        _ => outer == inner,
    }
}

/// The bounds that a format such as `uint32` stands for.
fn integer_range(format: &Value) -> Option<(i128, i128)> {
    let (sign, bits) = format.as_str()?.split_once("int")?;
    let bits = if bits.is_empty() {
        64
    } else {
        bits.parse().ok().filter(|bits| (1..=64).contains(bits))?
    };
    Some(if sign == "u" {
        (0, (1 << bits) - 1)
    } else {
        (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    })
}
