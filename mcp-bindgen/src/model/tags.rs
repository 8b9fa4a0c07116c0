//! Decides how little the decoder can be told about each branch of a union.
//!
//! A branch that its JSON type or one key tells from all others needs only its tags. Any other is
//! described in whole, and so is every type inside it.

use std::collections::{BTreeMap, HashMap};

use mcp_bindgen_schema::shape::{Document, Kind, Object, Shape};
use serde_json::Value;

use super::{Body, Branch, Key, Pattern, Rest, TypeDef, TypeId};

/// For each of a union's branches, what no other allows. A scalar needs nothing beyond its type.
pub fn find(document: &Document, shapes: &[&Shape]) -> Vec<Option<Pattern>> {
    let kinds: Vec<&Kind> = shapes.iter().map(|shape| document.resolve(&shape.kind)).collect();
    let count = |test: fn(&Kind) -> bool| kinds.iter().filter(|kind| test(kind)).count();
    let arrays = count(|kind| matches!(kind, Kind::List(_) | Kind::Tuple(_) | Kind::Union(_)));
    let objects = count(|kind| matches!(kind, Kind::Object(_) | Kind::Map(_) | Kind::Union(_)));

    // How many branches limit a key to literals, and how many allow each of those.
    let mut census = HashMap::<&String, (usize, HashMap<Value, usize>)>::new();
    for kind in &kinds {
        let Kind::Object(object) = kind else { continue };
        for (key, values) in limited_keys(document, object) {
            let (branches, counts) = census.entry(key).or_default();
            *branches += 1;
            values.into_iter().for_each(|value| *counts.entry(value).or_default() += 1);
        }
    }

    let tags = kinds.iter().map(|kind| match kind {
        Kind::List(_) | Kind::Tuple(_) if arrays == 1 => Some(Pattern::List(Box::default())),
        Kind::Object(_) | Kind::Map(_) if objects == 1 => {
            Some(Pattern::Object(BTreeMap::new(), Rest::Dropped))
        }
        Kind::Object(object) => {
            let own = limited_keys(document, object).filter(|(key, values)| {
                let (branches, counts) = &census[key];
                *branches == objects && values.iter().all(|value| counts[value] == 1)
            });
            let (key, values) =
                own.min_by_key(|(key, values)| (!object.requires(key), values.len()))?;
            let tag = Key { required: true, pattern: Pattern::constants(values) };
            Some(Pattern::Object([(key.clone(), tag)].into(), Rest::Dropped))
        }
        _ => None,
    });
    tags.collect()
}

fn limited_keys<'a>(
    document: &'a Document,
    object: &'a Object,
) -> impl Iterator<Item = (&'a String, Vec<Value>)> {
    let fields = object.fields.iter().filter(|(_, field)| !field.nullable);
    fields.filter_map(|(key, field)| Some((key, document.literals(field)?)))
}

/// Marks the branches and types that the decoder needs described in whole.
pub fn describe(types: &mut [TypeDef]) {
    let has_constants = with_constants(types);
    let mut open = Vec::new();
    for id in 0..types.len() {
        let is_used = types[id].is_output || types[id].is_input;
        let mut body = std::mem::take(&mut types[id].body);
        if is_used && let Body::Union(branches) = &mut body {
            for branch in branches {
                match sufficient_tags(branch, types, &has_constants) {
                    Some(tags) => branch.tags = Some(tags),
                    None => open.extend(describe_branch(branch)),
                }
            }
        }
        types[id].body = body;
    }
    while let Some(id) = open.pop() {
        let def = &mut types[id];
        if def.users.is_empty() || std::mem::replace(&mut def.is_described, true) {
            continue;
        }
        open.extend(def.pattern.named());
        if let Body::Union(branches) = &mut def.body {
            open.extend(branches.iter_mut().flat_map(describe_branch));
        }
    }
}

fn describe_branch(branch: &mut Branch) -> Vec<TypeId> {
    branch.is_described = true;
    branch.pattern.named()
}

/// `branch`'s tags and its other constants, if every value has the tags and no constant lies deeper.
fn sufficient_tags(branch: &Branch, types: &[TypeDef], has_constants: &[bool]) -> Option<Pattern> {
    let tags = branch.tags.as_ref()?;
    let pattern = match &branch.pattern {
        Pattern::Named(id) => &types[*id].pattern,
        pattern => pattern,
    };
    if pattern.named().into_iter().any(|id| has_constants[id]) {
        return None;
    }
    let (Pattern::Object(keys, rest), Pattern::Object(tags, _)) = (pattern, tags) else {
        return (!pattern.has_constant()).then(|| tags.clone());
    };
    let mut tags = tags.clone();
    if tags.keys().any(|tag| !keys[tag].required)
        || matches!(rest, Rest::Kept(values) if values.has_constant())
    {
        return None;
    }
    for (name, key) in keys.iter().filter(|(_, key)| key.pattern.has_constant()) {
        key.pattern.named().is_empty().then(|| tags.insert(name.clone(), key.clone()))?;
    }
    Some(Pattern::Object(tags, Rest::Dropped))
}

/// For each type, whether it holds a constant. Enums and unions judge their own values.
fn with_constants(types: &[TypeDef]) -> Vec<bool> {
    let mut holders = vec![Vec::new(); types.len()];
    for (id, def) in types.iter().enumerate() {
        def.pattern.named().into_iter().for_each(|inner| holders[inner].push(id));
    }
    let mut found = vec![false; types.len()];
    let mut open = Vec::from_iter((0..types.len()).filter(|&id| types[id].pattern.has_constant()));
    while let Some(id) = open.pop() {
        if !std::mem::replace(&mut found[id], true) {
            open.extend(&holders[id]);
        }
    }
    found
}
