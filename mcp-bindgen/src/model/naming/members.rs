//! Names fields, setters and variants, and fixes the order of `new`'s parameters.

use crate::model::{Body, Branch, Field, Presence, Ty, TypeDef, UNRECOGNIZED, Variant};
use crate::names::{self, Allocator, Applicant, Memory, Record};

pub fn name_members(def: &mut TypeDef, key: &str, memory: &Memory, record: &mut Record) {
    let (applicants, slots): (Vec<_>, Vec<_>) = match &mut def.body {
        Body::Struct(fields) => {
            name_fields(fields, key, memory, record);
            if def.is_input {
                name_setters(fields, key, memory, record);
            }
            return;
        }
        Body::Enum(variants) => (variants.iter_mut())
            .map(|Variant { wire, name, .. }| {
                let exact = !wire.contains(char::is_uppercase);
                (Applicant::new(format!("{key} = {wire}"), names::variant(wire), exact), name)
            })
            .unzip(),
        Body::Union(branches) => (branches.iter_mut())
            .map(|Branch { key: branch, name, .. }| {
                (Applicant::new(format!("{key} | {branch}"), name.clone(), false), name)
            })
            .unzip(),
        Body::Constant(_) | Body::Newtype(_) => return,
    };
    let names = Allocator::new(memory, &[UNRECOGNIZED]).name_all(&applicants, record);
    slots.into_iter().zip(names).for_each(|(slot, name)| *slot = name);
}

/// A field that the options have renamed keeps that name, if it is the first to ask for it.
fn name_fields(fields: &mut [Field], key: &str, memory: &Memory, record: &mut Record) {
    let mut allocator = Allocator::new(memory, &[]);
    let needs_name =
        |field: &&mut Field| field.name.is_empty() || !allocator.take(&field.name, &[0]);
    let unnamed: Vec<&mut Field> = fields.iter_mut().filter(needs_name).collect();
    let applicant = |field: &&mut Field| match field.presence {
        Presence::Others => {
            let wishes = vec!["extra".into(), "other_keys".into()];
            Applicant { key: format!("{key} ~"), wishes, exact: false }
        }
        _ => {
            let name = names::field(&field.wire);
            let exact = name.trim_start_matches("r#") == field.wire;
            Applicant::new(format!("{key} . {}", field.wire), name, exact)
        }
    };
    let names = allocator.name_all(&Vec::from_iter(unnamed.iter().map(applicant)), record);
    unnamed.into_iter().zip(names).for_each(|(field, name)| field.name = name);
}

fn name_setters(fields: &mut [Field], key: &str, memory: &Memory, record: &mut Record) {
    let (mut applicants, mut slots) = (Vec::new(), Vec::new());
    for field in fields.iter_mut().filter(|field| field.presence != Presence::Required) {
        let bare = field.name.trim_start_matches("r#");
        let reserved = names::RESERVED_FOR_SETTERS.contains(&bare);
        let name = if reserved { format!("with_{bare}") } else { field.name.clone() };
        applicants.push(Applicant::new(format!("{key} set {}", field.name), name, !reserved));
        slots.push(&mut field.setter);
        if matches!(field.ty, Ty::Option(_)) && !field.null_is_default {
            let name = format!("{}_null", bare.trim_end_matches('_'));
            applicants.push(Applicant::new(format!("{key} null {}", field.name), name, false));
            slots.push(&mut field.null_setter);
        }
    }
    let names = Allocator::new(memory, names::RESERVED_FOR_SETTERS).name_all(&applicants, record);
    slots.into_iter().zip(names).for_each(|(slot, name)| *slot = Some(name));
}

/// Required fields keep the order that they had, and new ones go last.
pub fn order_parameters(def: &mut TypeDef, keys: &[String], memory: &Memory, record: &mut Record) {
    let (Body::Struct(fields), true) = (&mut def.body, def.is_input) else { return };
    let count = fields.iter().take_while(|field| field.presence == Presence::Required).count();
    let required = &mut fields[..count];
    let wires =
        |fields: &[Field]| fields.iter().map(|field| field.wire.clone()).collect::<Vec<_>>();
    let listed = wires(required);
    if let Some(earlier) = keys.iter().find_map(|key| memory.orders.get(key)) {
        required.sort_by_key(|field| {
            earlier.iter().position(|wire| *wire == field.wire).unwrap_or(usize::MAX)
        });
    }
    let order = wires(required);
    if order != listed {
        record.pins.orders.extend(keys.iter().map(|key| (key.clone(), order.clone())));
    }
    record.all.orders.extend(keys.iter().map(|key| (key.clone(), order.clone())));
}
