//! Patterns, in the syntax of the runtime's `pattern!`.

use proc_macro2::Literal;

use super::print;
use super::types::is_readable;
use crate::model::{Body, Key, Pattern, Rest, Server, TypeDef};

/// The line that describes a struct or a newtype, if a union needs one.
pub fn declaration(server: &Server, def: &TypeDef) -> Option<String> {
    let is_needed = def.is_described && matches!(def.body, Body::Struct(_) | Body::Newtype(_));
    let input = if is_readable(server, def) { "" } else { "input " };
    let start = format!("mcp::pattern!({input}{} = ", def.name);
    is_needed.then(|| after(server, &start, &def.pattern) + ");\n")
}

/// `start` and then `pattern`, which takes several lines if it is a long object.
pub fn after(server: &Server, start: &str, pattern: &Pattern) -> String {
    let one_line = format!("{start}{}", text(server, pattern));
    match pattern {
        Pattern::Object(..) if one_line.len() > print::WIDTH => {
            let (open, members) = (format!("{start}{{"), members(server, pattern));
            if members.is_empty() { one_line } else { print::filled(&open, &members, "}") }
        }
        _ => one_line,
    }
}

pub fn text(server: &Server, pattern: &Pattern) -> String {
    let inner = |pattern| text(server, pattern);
    match pattern {
        Pattern::Any => "Value".into(),
        Pattern::Scalar(name) => (*name).into(),
        Pattern::Named(id) => server.types[*id].name.clone(),
        Pattern::Strings(all) => match &Vec::from_iter(all.iter().map(|it| quoted(it)))[..] {
            [only] => only.clone(),
            several => format!("({})", several.join(" | ")),
        },
        Pattern::Values(all) => {
            let is_literal =
                |json: &str| json.parse::<i32>().is_ok() || json.parse::<bool>().is_ok();
            let each = all.iter().map(|it| if is_literal(it) { it.clone() } else { quoted(it) });
            format!("(= {})", Vec::from_iter(each).join(" | "))
        }
        Pattern::Except(allowed, excluded) => {
            format!("({} but {})", inner(allowed), inner(excluded))
        }
        Pattern::Nullable(pattern) => format!("({} or null)", inner(pattern)),
        Pattern::List(item) => format!("[{} ..]", inner(item)),
        Pattern::Tuple(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(inner)).join(", "))
        }
        Pattern::Object(..) => match &members(server, pattern)[..] {
            [] => "{}".into(),
            members => format!("{{ {} }}", members.join(", ")),
        },
    }
}

fn members(server: &Server, object: &Pattern) -> Vec<String> {
    let Pattern::Object(keys, rest) = object else { return Vec::new() };
    let keys = keys.iter().map(|(key, Key { required, pattern })| {
        format!("{}{} {}", quoted(key), if *required { ':' } else { '?' }, text(server, pattern))
    });
    let rest = match rest {
        Rest::Dropped => None,
        Rest::Forbidden => Some(".. !".into()),
        Rest::Kept(values) => Some(format!(".. {}", text(server, values))),
    };
    keys.chain(rest).collect()
}

fn quoted(text: &str) -> String {
    Literal::string(text).to_string()
}
