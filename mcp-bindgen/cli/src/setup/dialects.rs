//! Rewrites another program's entry as one of ours. Only keys that we know are carried over.

use heck::ToShoutySnakeCase;
use serde_json::{Map, Value, json};

use super::editors::Editor;

#[derive(Default)]
pub struct Translated {
    pub entry: Value,
    /// The variables that now stand for what only that program could fill in, and what each was.
    pub variables: Vec<(String, String)>,
    /// What was left behind.
    pub notes: Vec<String>,
}

/// Keys whose loss changes what the server can do, or may.
const NOT_CARRIED: [&str; 2] = ["headersHelper", "sandboxEnabled"];

pub fn translate(editor: Editor, theirs: &Value) -> Result<Translated, String> {
    let first = |keys: &[&str]| {
        keys.iter()
            .map(|key| &theirs[key])
            .find(|value| !value.is_null())
            .cloned()
            .unwrap_or_default()
    };
    let mut entry = match (first(&["httpUrl", "serverUrl", "url"]), &theirs["command"]) {
        (_, Value::String(command)) => {
            json!({ "command": command, "args": theirs["args"], "env": theirs["env"] })
        }
        (_, Value::Array(words)) if !words.is_empty() => {
            json!({ "command": words[0], "args": words[1..], "env": theirs["environment"] })
        }
        (_, Value::Object(old)) if old.contains_key("path") => {
            json!({ "command": old["path"], "args": old.get("args"), "env": old.get("env") })
        }
        _ if theirs["type"] == "sse" => return Err("it uses the legacy HTTP+SSE transport".into()),
        (Value::String(url), _) if url.starts_with(['h', '$', '{']) => {
            let headers = first(&["headers", "http_headers"]);
            json!({ "type": "http", "url": url, "headers": headers, "oauth": oauth(theirs) })
        }
        _ => return Err("it has neither a command nor an HTTP URL".into()),
    };
    for key in ["cwd", "envFile"] {
        entry[key] = theirs[key].clone();
    }
    if !matches!(theirs["trust"], Value::Null | Value::Bool(true)) && theirs["trust"] != "trusted" {
        entry["trust"] = "untrusted".into();
    }

    let mut translated = Translated::default();
    match editor {
        Editor::ClaudeCode | Editor::Gemini => entry["timeout"] = duration(&theirs["timeout"], 1.0),
        Editor::Opencode => entry["startupTimeout"] = duration(&theirs["timeout"], 1.0),
        _ => {}
    }
    rewrite_variables(editor, &mut entry, &mut translated.variables);
    if editor == Editor::Codex {
        add_codex_settings(theirs, &mut entry);
    }
    let left = NOT_CARRIED.into_iter().filter(|key| !theirs[key].is_null());
    translated.notes.extend(left.map(|key| format!("{key:?} is not carried over")));
    Ok(Translated { entry, ..translated })
}

/// With its unit, since programs differ on what a bare number means.
fn duration(count: &Value, milliseconds_each: f64) -> Value {
    let milliseconds = count.as_f64().map(|count| (count * milliseconds_each).round() as u64);
    match milliseconds {
        None | Some(0) => Value::Null,
        Some(whole) if whole % 1000 == 0 => format!("{}s", whole / 1000).into(),
        Some(other) => format!("{other}ms").into(),
    }
}

fn oauth(theirs: &Value) -> Value {
    let (oauth, auth) = (&theirs["oauth"], &theirs["auth"]);
    let known = [
        ("clientId", [&oauth["clientId"], &oauth["client_id"], &auth["CLIENT_ID"]]),
        ("clientSecret", [&oauth["clientSecret"], &oauth["client_secret"], &auth["CLIENT_SECRET"]]),
        (
            "scopes",
            [
                &oauth["scopes"],
                &auth["scopes"],
                if oauth["scope"].is_null() { &theirs["scopes"] } else { &oauth["scope"] },
            ],
        ),
        ("callbackPort", [&oauth["callbackPort"], &oauth["callback_port"], &Value::Null]),
    ];
    let found = known.into_iter().filter_map(|(key, values)| {
        Some((key.to_owned(), values.into_iter().find(|v| !v.is_null())?.clone()))
    });
    found.collect::<Map<_, _>>().into()
}

/// Codex expands nothing, and has keys that name variables instead.
fn add_codex_settings(theirs: &Value, entry: &mut Value) {
    let mut set = |table: &str, key: &str, value: String| {
        if !entry[table].is_object() {
            entry[table] = json!({});
        }
        entry[table][key] = value.into();
    };
    let passed = theirs["env_vars"].as_array().into_iter().flatten();
    for name in passed.filter_map(|variable| variable.as_str().or(variable["name"].as_str())) {
        set("env", name, format!("${{{name}}}"));
    }
    for (header, name) in theirs["env_http_headers"].as_object().into_iter().flatten() {
        set("headers", header, format!("${{{}}}", name.as_str().unwrap_or_default()));
    }
    if let Some(name) = theirs["bearer_token_env_var"].as_str() {
        set("headers", "Authorization", format!("Bearer ${{{name}}}"));
    }
    for (ours, key) in [("startupTimeout", "startup_timeout_sec"), ("timeout", "tool_timeout_sec")]
    {
        entry[ours] = duration(&theirs[key], 1000.0);
    }
}

fn rewrite_variables(editor: Editor, value: &mut Value, variables: &mut Vec<(String, String)>) {
    match value {
        Value::String(text) => *text = rewrite(editor, text, variables),
        Value::Array(items) => {
            items.iter_mut().for_each(|item| rewrite_variables(editor, item, variables))
        }
        Value::Object(members) => {
            members.values_mut().for_each(|member| rewrite_variables(editor, member, variables))
        }
        _ => {}
    }
}

fn rewrite(editor: Editor, text: &str, variables: &mut Vec<(String, String)>) -> String {
    let mut rest = match editor {
        Editor::Opencode => text.replace("{env:", "${env:").replace("{file:", "${file:"),
        Editor::Gemini => brace_bare_variables(text),
        _ => text.to_owned(),
    };
    let mut done = String::new();
    while let Some((before, (inside, after))) =
        rest.split_once("${").and_then(|(b, a)| Some((b, a.split_once('}')?)))
    {
        let ours = match inside.split_once(':') {
            Some(("env", name)) => name.to_owned(),
            Some((kind @ ("input" | "file"), what)) => {
                let name = what.rsplit('/').next().unwrap_or(what).to_shouty_snake_case();
                variables.push((name.clone(), format!("what was the {kind} {what:?}")));
                name
            }
            _ => inside.to_owned(),
        };
        done += &format!("{before}${{{ours}}}");
        rest = after.to_owned();
    }
    done + &rest
}

/// `$NAME` as `${NAME}`.
fn brace_bare_variables(text: &str) -> String {
    let mut parts = text.split('$');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len());
        let (name, after) = part.split_at(end);
        // Lower case is more likely the middle of a password.
        let is_variable =
            name.starts_with(|c: char| c.is_ascii_uppercase()) && name == name.to_uppercase();
        if is_variable { format!("{done}${{{name}}}{after}") } else { format!("{done}${part}") }
    })
}
