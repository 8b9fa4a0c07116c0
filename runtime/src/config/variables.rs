//! `${VAR}` and its relatives.

use std::path::Path;

use crate::secrets::Secrets;

pub struct Variables<'a> {
    pub project: Option<&'a Path>,
    pub secrets: &'a Secrets,
}

impl Variables<'_> {
    /// `text` with its variables expanded. `$${` stands for a literal `${`.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            expanded.push_str(before);
            rest = after;
            if before.ends_with('$') {
                expanded.push('{');
            } else if let Some((inside, after)) = split_at_closing_brace(after)
                && let Some(value) = self.value(inside)?
            {
                expanded.push_str(&value);
                rest = after;
            } else {
                expanded.push_str("${");
            }
        }
        Ok(expanded + rest)
    }

    /// `None` for what is no variable of ours, such as `${1}` in a shell script.
    fn value(&self, inside: &str) -> Result<Option<String>, String> {
        let project = || self.project.ok_or(format!("${{{inside}}} needs a config file"));
        let path = |path: &Path| Ok(Some(path.to_string_lossy().into_owned()));
        match inside {
            "workspaceFolder" => return path(project()?),
            "workspaceFolderBasename" => {
                return path(project()?.file_name().unwrap_or_default().as_ref());
            }
            "userHome" => return path(&std::env::home_dir().ok_or("there is no home folder")?),
            "pathSeparator" | "/" => return Ok(Some(std::path::MAIN_SEPARATOR.into())),
            _ => {}
        }
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        let name = name.strip_prefix("env:").unwrap_or(name);
        if ["input:", "file:", "command:", "config:"].iter().any(|kind| name.starts_with(kind)) {
            return Err(format!("only an editor can fill in ${{{name}}}; use ${{VAR}} instead"));
        }
        if !is_variable_name(name) {
            return Ok(None);
        }
        match (std::env::var(name), default) {
            (Ok(value), _) if !value.is_empty() || default.is_none() => {
                self.secrets.add(name, &value);
                Ok(Some(value))
            }
            (_, Some(default)) => self.expand(default).map(Some),
            (_, None) => Err(format!("the variable {name} is not set; set it and try again")),
        }
    }
}

fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}
