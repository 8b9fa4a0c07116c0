//! Gives tools, prompts and resource templates one form: arguments, and perhaps an output.

use std::collections::BTreeMap;

use iri_string::template::UriTemplateStr;
use mcp_bindgen_schema::shape::{Document, Kind, Warning};
use mcp_bindgen_schema::{Definition, normalize};
use serde_json::{Value, json};

use super::{Output, Role};
use crate::lock::{Learned, Lock};

pub struct Subject<'a> {
    pub role: Role,
    pub definition: &'a Definition,
    pub input: Document,
    pub output: Option<Document>,
    pub wrapped: bool,
    pub learned: bool,
    pub quoted: bool,
}

pub fn normalize<'a>(
    lock: &'a Lock,
    selected: &[bool],
    outputs: &BTreeMap<String, Output>,
    warnings: &mut Vec<String>,
) -> Vec<Subject<'a>> {
    let plain = |role, definition, schema: &Value| {
        let input = normalize::arguments(schema);
        Subject {
            role,
            definition,
            input,
            output: None,
            wrapped: false,
            learned: false,
            quoted: false,
        }
    };
    let mut subjects = Vec::new();
    for (tool, _) in lock.catalog.tools.iter().zip(selected).filter(|(_, bound)| **bound) {
        let mut subject = plain(Role::Tool, tool, tool.input_schema());
        subject.set_output(outputs.get(tool.name()));
        subjects.push(subject);
    }
    for prompt in &lock.catalog.prompts {
        subjects.push(plain(Role::Prompt, prompt, &prompt.prompt_schema()));
    }
    for template in &lock.catalog.resource_templates {
        match template_schema(template.uri_template()) {
            Some(schema) => subjects.push(plain(Role::Template, template, &schema)),
            None => warnings.push(format!(
                "{}: resource template {:?} is left out: {:?} is not RFC 6570",
                lock.server,
                template.name(),
                template.uri_template()
            )),
        }
    }

    for subject in &subjects {
        let name = format!("{}.{}", lock.server, subject.definition.name().escape_debug());
        for (side, document) in
            [("inputSchema", Some(&subject.input)), ("outputSchema", subject.output.as_ref())]
        {
            for Warning { pointer, problem } in
                document.iter().flat_map(|document| &document.warnings)
            {
                let pointer = pointer.escape_debug();
                warnings
                    .push(format!("{name}: /{side}{pointer} is bound as a JSON value: {problem}"));
            }
        }
        if let Err(problem) = subject.definition.header_arguments() {
            warnings.push(format!("{name}: no argument is sent as a header: {problem}"));
        }
    }
    subjects
}

impl Subject<'_> {
    fn set_output(&mut self, ours: Option<&Output>) {
        let declared = self.definition.output_schema().map(normalize::value);
        // `{"type": "object"}` declares next to nothing, and `{"result": "<text>"}` is only text.
        let vague =
            |document: &Document| match &document.wrapped_result().unwrap_or(&document.root).kind {
                Kind::Map(values) => values.kind == Kind::Any,
                kind => matches!(kind, Kind::Any | Kind::String),
            };
        self.output = match ours {
            Some(Output::Given(schema)) => Some(normalize::value(schema)),
            Some(Output::Learned(schema)) if declared.as_ref().is_none_or(vague) => {
                (self.learned, self.quoted) = (true, schema[Learned::QUOTED] == true);
                Some(normalize::value(schema))
            }
            _ => declared,
        };
        if let Some(document) = &mut self.output
            && !self.quoted
            && let Some(inner) = document.wrapped_result()
        {
            document.root = inner.clone();
            self.wrapped = true;
        }
    }
}

/// The variables of a template, as an input schema. Those of a query are optional.
fn template_schema(template: &str) -> Option<Value> {
    UriTemplateStr::new(template).ok().filter(|template| !template.is_empty())?;
    let mut properties = serde_json::Map::new();
    let mut required = Vec::new();
    for expression in template.split('{').skip(1).filter_map(|part| part.split('}').next()) {
        for variable in
            expression.trim_start_matches(['+', '#', '.', '/', ';', '?', '&']).split(',')
        {
            let name = variable.split([':', '*']).next()?;
            let schema = match variable.ends_with('*') {
                true => json!({ "type": "array", "items": { "type": "string" } }),
                false => json!({ "type": "string" }),
            };
            properties.insert(name.to_owned(), schema);
            if !expression.starts_with(['?', '&', ';', '#']) {
                required.push(name);
            }
        }
    }
    Some(json!({ "type": "object", "properties": properties, "required": required }))
}
