//! Finds which callables use each type and in which direction, and keeps types small.

use std::collections::HashSet;

use super::{Body, Server, Ty, TypeDef, TypeId, Variant, tags};
use crate::docs::Docs;

/// In words of memory. A type that holds two of the next, forty times over, would fit in none.
const MAX_UNBOXED: usize = 2048;

pub fn trace(server: &mut Server) {
    let Server { callables, types, depth, .. } = server;
    for (user, callable) in callables.iter_mut().enumerate() {
        let inputs = reachable(types, [callable.arguments], depth);
        let outputs = reachable(types, callable.output.iter().flat_map(Ty::named), depth);
        inputs.iter().for_each(|&id| types[id].is_input = true);
        outputs.iter().for_each(|&id| types[id].is_output = true);
        for id in inputs.into_iter().chain(outputs) {
            if types[id].users.last() != Some(&user) {
                types[id].users.push(user);
                callable.types.push(id);
            }
        }
    }

    open_output_constants(types);
    tags::describe(types);
    let mut sizes = vec![None; types.len()];
    for id in 0..types.len() {
        size_of_named(types, &mut sizes, id);
    }
}

/// An output must take a value that it doesn't know. A union's tag needn't: the union takes it.
fn open_output_constants(types: &mut [TypeDef]) {
    let inside =
        |def: &TypeDef| def.body.members().into_iter().flat_map(Ty::named).collect::<Vec<_>>();
    let branches = types.iter().filter(|def| matches!(def.body, Body::Union(_))).flat_map(inside);
    let tags: HashSet<TypeId> = branches.flat_map(|branch| inside(&types[branch])).collect();
    for (id, def) in types.iter_mut().enumerate() {
        if let Body::Constant(wire) = &def.body
            && def.is_output
            && !tags.contains(&id)
        {
            let only = Variant { wire: wire.clone(), name: String::new(), docs: Docs::default() };
            def.body = Body::Enum(vec![only]);
        }
    }
}

/// In reading order: each type, then those inside it.
fn reachable(
    types: &[TypeDef],
    roots: impl IntoIterator<Item = TypeId>,
    deepest: &mut usize,
) -> Vec<TypeId> {
    let mut order = Vec::new();
    let mut seen = HashSet::new();
    let mut open: Vec<(TypeId, usize)> = roots.into_iter().map(|id| (id, 1)).collect();
    open.reverse();
    while let Some((id, depth)) = open.pop() {
        if seen.insert(id) {
            order.push(id);
            *deepest = depth.max(*deepest);
            let inside: Vec<TypeId> =
                types[id].body.members().into_iter().flat_map(Ty::named).collect();
            open.extend(inside.into_iter().rev().map(|id| (id, depth + 1)));
        }
    }
    order
}

/// Every cycle has a box or a list in it by now, so this ends.
fn size_of_named(types: &mut [TypeDef], sizes: &mut [Option<usize>], id: TypeId) -> usize {
    if let Some(size) = sizes[id] {
        return size;
    }
    let mut body = std::mem::take(&mut types[id].body);
    let is_union = matches!(body, Body::Union(_));
    let members = body.members_mut().into_iter().map(|ty| size_of(types, sizes, ty));
    let size = 1 + if is_union { members.max().unwrap_or(0) } else { members.sum() };
    types[id].body = body;
    *sizes[id].insert(size)
}

fn size_of(types: &mut [TypeDef], sizes: &mut [Option<usize>], ty: &mut Ty) -> usize {
    match ty {
        Ty::Option(inner) => size_of(types, sizes, inner),
        Ty::Tuple(items) => items.iter_mut().map(|item| size_of(types, sizes, item)).sum(),
        Ty::Named(id) => match size_of_named(types, sizes, *id) {
            size if size <= MAX_UNBOXED => size,
            _ => {
                *ty = Ty::Box(Box::new(ty.clone()));
                1
            }
        },
        _ => 3,
    }
}
