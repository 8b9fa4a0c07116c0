//! `search`: BM25 over each tool's name, description and arguments.

use std::collections::HashMap;

use anyhow::Result;
use heck::ToSnakeCase;
use mcp_bindgen::internal::{Entry, first_sentence, server_module};
use rust_stemmers::{Algorithm, Stemmer};
use serde_json::{Value, json};

use crate::context::Context;
use crate::{NO, output};

const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.6;

/// How much a word counts in a tool's server, name, first sentence, description and arguments.
const WEIGHTS: [f64; 5] = [2.0, 5.0, 1.5, 1.0, 0.5];
/// How much a word counts that only starts as the one asked for does.
const PREFIX: f64 = 0.5;

struct Candidate<'a> {
    server: &'a str,
    entry: Entry,
    /// For each part, its length in words and how often it has each term.
    parts: [(f64, Vec<f64>); 5],
}

pub fn search(context: &Context, words: &[String], limit: usize, as_json: bool) -> Result<u8> {
    let mut query = Query::new(&words.join(" "));
    let servers = context.locked_servers()?;
    let mut candidates = Vec::new();
    for server in &servers {
        for entry in context.project.index(&context.project.required_lock(server)?)? {
            let tool = &entry.definition;
            let name = format!(
                "{} {}",
                entry.method,
                if tool.name().is_ascii() { "" } else { tool.name() }
            );
            let texts = [
                server,
                &name,
                &first_sentence(tool.description()),
                tool.description(),
                &arguments(tool.input_schema()),
            ];
            let parts = texts.map(|text| query.count_in(text));
            candidates.push(Candidate { server, entry, parts });
        }
    }

    let mut ranked: Vec<_> = scores(&candidates)
        .into_iter()
        .zip(&candidates)
        .filter(|(score, _)| *score > 0.0)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let found = ranked.iter().take(limit).map(|(_, candidate)| *candidate);
    let summary = |hit: &Candidate<'_>| first_sentence(hit.entry.definition.description());
    if as_json {
        let entry = |hit: &Candidate<'_>| {
            let (tool, method) = (hit.entry.definition.name(), &hit.entry.method);
            json!({ "server": hit.server, "tool": tool, "method": method, "summary": summary(hit) })
        };
        output::json(&found.map(entry).collect())?;
    } else {
        let module = |hit: &Candidate<'_>| server_module(hit.server, &context.project.options);
        output::print(
            found
                .map(|hit| format!("{} {}: {}\n", module(hit), hit.entry.method, summary(hit)))
                .collect::<String>(),
        )?;
    }
    if ranked.is_empty() {
        output::note("no tool matches; try other words, or `cargo mcp-bindgen list`");
    }
    Ok(if ranked.is_empty() { NO } else { 0 })
}

/// The names, descriptions and listed values of a schema's properties.
fn arguments(schema: &Value) -> String {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let texts = properties.flat_map(|(name, property)| {
        let values = property["enum"].as_array().into_iter().flatten();
        [name.as_str()]
            .into_iter()
            .chain(values.chain([&property["description"]]).filter_map(Value::as_str))
    });
    texts.collect::<Vec<_>>().join(" ")
}

fn scores(candidates: &[Candidate<'_>]) -> Vec<f64> {
    let total = candidates.len() as f64;
    let mean =
        |part: usize| (candidates.iter().map(|c| c.parts[part].0).sum::<f64>() / total).max(1.0);
    let means = [0, 1, 2, 3, 4].map(mean);
    let frequency = |candidate: &Candidate<'_>, term: usize| -> f64 {
        let parts = candidate.parts.iter().zip(means).zip(WEIGHTS);
        let relative =
            |length: f64, mean: f64| 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length / mean;
        parts
            .map(|(((length, counts), mean), weight)| {
                weight * counts[term] / relative(*length, mean)
            })
            .sum()
    };

    let mut scores = vec![0.0; candidates.len()];
    for term in 0..candidates.first().map_or(0, |first| first.parts[0].1.len()) {
        let frequencies: Vec<f64> = candidates.iter().map(|c| frequency(c, term)).collect();
        let holders = frequencies.iter().filter(|frequency| **frequency > 0.0).count() as f64;
        let rarity = (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln();
        for (score, frequency) in scores.iter_mut().zip(frequencies) {
            *score += rarity * frequency / (frequency + SATURATION);
        }
    }
    scores
}

struct Query {
    stemmer: Stemmer,
    terms: Vec<String>,
    /// Stemming is the slow part, and words repeat.
    stems: HashMap<String, Vec<String>>,
}

impl Query {
    fn new(text: &str) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        Self { terms: stems(&stemmer, text), stemmer, stems: HashMap::new() }
    }

    /// The number of words in `text`, and how often each term is among them.
    fn count_in(&mut self, text: &str) -> (f64, Vec<f64>) {
        let (mut length, mut counts) = (0.0, vec![0.0; self.terms.len()]);
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            if !self.stems.contains_key(word) {
                self.stems.insert(word.to_owned(), stems(&self.stemmer, word));
            }
            for stem in &self.stems[word] {
                length += 1.0;
                self.terms
                    .iter()
                    .zip(&mut counts)
                    .for_each(|(term, count)| *count += likeness(term, stem));
            }
        }
        (length, counts)
    }
}

fn stems(stemmer: &Stemmer, text: &str) -> Vec<String> {
    let words = text.to_snake_case();
    words
        .split('_')
        .filter(|word| !word.is_empty())
        .map(|word| stemmer.stem(word).into_owned())
        .collect()
}

fn likeness(term: &str, stem: &str) -> f64 {
    match () {
        () if term == stem => 1.0,
        () if term.len() > 2 && stem.starts_with(term)
            || stem.len() > 3 && term.starts_with(stem) =>
        {
            PREFIX
        }
        // Some scripts put no spaces between words.
        () if !term.is_ascii() && stem.contains(term) => PREFIX,
        () => 0.0,
    }
}
