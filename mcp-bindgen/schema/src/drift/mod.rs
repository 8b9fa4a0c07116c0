//! What changed between two listings of a server, and whether callers of the old one break.

mod rules;
mod shapes;

use std::fmt;

use serde_json::Value;

use self::shapes::Side;
use crate::{Catalog, Definition, normalize};

/// How much a [`Change`] matters to a caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Old calls work as before.
    Harmless,
    /// Old calls work as before, but code may need an edit once the bindings are regenerated.
    Api,
    /// An old call may be refused, be misread, or do something else.
    Breaking,
}

/// One difference between two listings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The tool, prompt or resource template.
    pub name: String,
    /// How much it matters.
    pub severity: Severity,
    /// What changed, in words.
    pub what: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name.escape_debug(), self.what)
    }
}

/// Every change from `old` to `new`: tools, then prompts, then resource templates.
pub fn between(old: &Catalog, new: &Catalog) -> Vec<Change> {
    let mut changes = tools(old, new);
    changes.extend(lists("prompt", &old.prompts, &new.prompts, prompt));
    let templates = (&old.resource_templates, &new.resource_templates);
    changes.extend(lists("resource template", templates.0, templates.1, template));
    changes
}

/// The changes to tools alone.
pub fn tools(old: &Catalog, new: &Catalog) -> Vec<Change> {
    lists("tool", &old.tools, &new.tools, tool)
}

#[derive(Default)]
struct Findings(Vec<(Severity, String)>);

impl Findings {
    fn add(&mut self, breaking: bool, what: impl Into<String>) {
        let finding = (if breaking { Severity::Breaking } else { Severity::Harmless }, what.into());
        if !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }
}

fn lists(
    noun: &str,
    old: &[Definition],
    new: &[Definition],
    compare: fn(&Definition, &Definition, &mut Findings),
) -> Vec<Change> {
    let mut names: Vec<&str> = old.iter().chain(new).map(Definition::name).collect();
    names.sort_unstable();
    names.dedup();
    let mut changes = Vec::new();
    for name in names {
        let mut found = Findings::default();
        match (Definition::find(old, name), Definition::find(new, name)) {
            (Some(old), Some(new)) if old == new => {}
            (Some(old), Some(new)) => {
                compare(old, new, &mut found);
                if old.description() != new.description() {
                    found.add(false, "the description changed");
                }
            }
            (Some(_), None) => found.add(true, format!("the {noun} is gone")),
            (None, _) => found.add(false, format!("the {noun} is new")),
        }
        let change = |(severity, what)| Change { name: name.to_owned(), severity, what };
        changes.extend(found.0.into_iter().map(change));
    }
    changes
}

fn tool(old: &Definition, new: &Definition, found: &mut Findings) {
    arguments(old.input_schema(), new.input_schema(), found);
    match (old.output_schema(), new.output_schema()) {
        (Some(old), Some(new)) if old != new => {
            shapes::compare(Side::Output, &normalize::value(old), &normalize::value(new), found);
        }
        (Some(_), None) => found.add(true, "the output schema is gone"),
        (None, Some(_)) => found.add(false, "the output schema is new"),
        _ => {}
    }

    let (was, is) = (old.hints(), new.hints());
    // The bindings repeat calls on the strength of the first two.
    let claims = [
        ("read-only", was.read_only, is.read_only, true),
        ("idempotent", was.idempotent, is.idempotent, !is.read_only),
        ("destructive", was.destructive, is.destructive, false),
    ];
    for (claim, was, is, relied_on) in claims {
        match (was, is) {
            (true, false) => found.add(relied_on, format!("the tool is no longer {claim}")),
            (false, true) => found.add(false, format!("the tool is now {claim}")),
            _ => {}
        }
    }
    if new.needs_legacy_task() && !old.needs_legacy_task() {
        found.add(true, "the tool now runs only as a 2025-11-25 task");
    }
    if old.header_arguments() != new.header_arguments() {
        found.add(true, "the arguments that go in HTTP headers changed");
    }
}

fn prompt(old: &Definition, new: &Definition, found: &mut Findings) {
    arguments(&old.prompt_schema(), &new.prompt_schema(), found);
}

fn template(old: &Definition, new: &Definition, found: &mut Findings) {
    if old.uri_template() != new.uri_template() {
        found.add(true, format!("the URI template is now {:?}", new.uri_template()));
    }
}

fn arguments(old: &Value, new: &Value, found: &mut Findings) {
    if old != new {
        shapes::compare(Side::Input, &normalize::arguments(old), &normalize::arguments(new), found);
    }
}
