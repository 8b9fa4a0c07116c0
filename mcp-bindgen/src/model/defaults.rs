//! Finds the types that implement `Default`.
//!
//! An input does if it has nothing to fill in. An output does wherever it can, so that a test that
//! builds one with `..Default::default()` survives a new field.

use super::{Body, Presence, Ty, TypeDef, TypeId};

pub fn mark(types: &mut [TypeDef]) {
    let mut known = vec![None; types.len()];
    for id in 0..types.len() {
        types[id].has_default = of_named(types, &mut known, id);
    }
}

fn of_named(types: &[TypeDef], known: &mut [Option<bool>], id: TypeId) -> bool {
    if let Some(answer) = known[id] {
        return answer;
    }
    // A type that requires itself has no finite value.
    known[id] = Some(false);
    let def = &types[id];
    let answer = match &def.body {
        Body::Constant(_) => true,
        Body::Struct(fields) if def.is_output => (fields.iter())
            .all(|field| field.presence != Presence::Required || of(types, known, &field.ty)),
        Body::Struct(fields) => !fields.iter().any(|field| field.is_parameter(types)),
        Body::Newtype(inner) => def.is_output && of(types, known, inner),
        // Theirs is `Unrecognized`.
        Body::Enum(_) | Body::Union(_) => def.is_output,
    };
    *known[id].insert(answer)
}

fn of(types: &[TypeDef], known: &mut [Option<bool>], ty: &Ty) -> bool {
    match ty {
        Ty::Custom(_) => false,
        Ty::Named(id) => of_named(types, known, *id),
        Ty::Box(_) | Ty::Tuple(_) => ty.children().iter().all(|inner| of(types, known, inner)),
        _ => true,
    }
}
