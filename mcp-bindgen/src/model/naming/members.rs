//! Names fields, setters and variants.

use crate::model::{Body, Branch, Field, Presence, Ty, TypeDef, UNRECOGNIZED, Variant};
use crate::names::{self, Allocator, Applicant, Memory, Namespace, Record};

/// `keys` are the type's positions.
pub fn name_members(def: &mut TypeDef, keys: &[String], memory: &Memory, record: &mut Record) {
    let members = namespaces(keys, "");
    let (applicants, slots): (Vec<_>, Vec<_>) = match &mut def.body {
        Body::Struct(fields) => {
            name_fields(fields, &members, memory, record);
            if def.is_input {
                name_setters(fields, &namespaces(keys, " setters"), memory, record);
            }
            return;
        }
        Body::Enum(variants) => (variants.iter_mut())
            .map(|Variant { wire, name, .. }| {
                let exact = !wire.contains(char::is_uppercase);
                (Applicant::new(format!("= {wire}"), names::variant(wire), exact), name)
            })
            .unzip(),
        Body::Union(branches) => (branches.iter_mut())
            .map(|Branch { key: branch, name, .. }| {
                (Applicant::new(format!("| {branch}"), name.clone(), false), name)
            })
            .unzip(),
        Body::Constant(_) | Body::Newtype(_) => return,
    };
    let names = Allocator::new(memory, &[UNRECOGNIZED]).name_all(&applicants, &members, record);
    slots.into_iter().zip(names).for_each(|(slot, name)| *slot = name);
}

fn namespaces(keys: &[String], suffix: &str) -> Vec<Namespace> {
    let namespace = |key| Namespace { name: format!("{key}{suffix}"), prefix: format!("{key} ") };
    keys.iter().map(namespace).collect()
}

/// A field that the options have renamed keeps that name, if it is the first to ask for it.
fn name_fields(fields: &mut [Field], within: &[Namespace], memory: &Memory, record: &mut Record) {
    let mut allocator = Allocator::new(memory, &[]);
    let needs_name =
        |field: &&mut Field| field.name.is_empty() || !allocator.take(&field.name, &[0]);
    let unnamed: Vec<&mut Field> = fields.iter_mut().filter(needs_name).collect();
    let applicant = |field: &&mut Field| match field.presence {
        Presence::Others => {
            let wishes = vec!["extra".into(), "other_keys".into()];
            Applicant { key: "~".into(), wishes, exact: false }
        }
        _ => {
            let name = names::field(&field.wire);
            let exact = name.trim_start_matches("r#") == field.wire;
            Applicant::new(format!(". {}", field.wire), name, exact)
        }
    };
    let names = allocator.name_all(&Vec::from_iter(unnamed.iter().map(applicant)), within, record);
    unnamed.into_iter().zip(names).for_each(|(field, name)| field.name = name);
}

fn name_setters(fields: &mut [Field], within: &[Namespace], memory: &Memory, record: &mut Record) {
    let (mut applicants, mut slots) = (Vec::new(), Vec::new());
    for field in fields.iter_mut().filter(|field| field.presence != Presence::Required) {
        let bare = field.name.trim_start_matches("r#");
        let reserved = names::RESERVED_FOR_SETTERS.contains(&bare);
        let name = if reserved { format!("with_{bare}") } else { field.name.clone() };
        applicants.push(Applicant::new(format!("set {}", field.name), name, !reserved));
        slots.push(&mut field.setter);
        if matches!(field.ty, Ty::Option(_)) && !field.null_is_default {
            let name = format!("{}_null", bare.trim_end_matches('_'));
            applicants.push(Applicant::new(format!("null {}", field.name), name, false));
            slots.push(&mut field.null_setter);
        }
    }
    let names =
        Allocator::new(memory, names::RESERVED_FOR_SETTERS).name_all(&applicants, within, record);
    slots.into_iter().zip(names).for_each(|(slot, name)| *slot = Some(name));
}
