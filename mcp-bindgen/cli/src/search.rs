//! `search`: BM25 over each tool's name, description and arguments.

use std::collections::HashMap;

use anyhow::Result;
use heck::ToSnakeCase;
use mcp_bindgen::internal::{Entry, first_sentence};
use rust_stemmers::{Algorithm, Stemmer};
use serde_json::{Value, json};

use crate::browse::{self, Index, ServerIndex};
use crate::context::Context;
use crate::render::{Note, Render, ToJson};

const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.6;

/// How much a word counts in a tool's server, name, first sentence, description and arguments.
const WEIGHTS: [f64; 5] = [2.0, 5.0, 1.5, 1.0, 0.5];
/// How much a word counts that only starts as the one asked for does.
const PREFIX: f64 = 0.5;

struct Candidate<'a> {
    index: &'a ServerIndex,
    entry: &'a Entry,
    /// For each part, its length in words and how often it has each term.
    parts: [(f64, Vec<f64>); 5],
}

/// The tools that match, best first.
pub struct Hits {
    pub best: Vec<Hit>,
    /// How many match, those over the limit included.
    pub total: usize,
}

pub struct Hit {
    pub server: String,
    pub module: String,
    pub tool: String,
    pub method: String,
    /// The first sentence of its description.
    pub summary: String,
}

pub fn search(context: &Context, query: &str, limit: usize) -> Result<Hits> {
    let mut query = Query::new(query);
    let Index(servers) = browse::list(context, None)?;
    let mut candidates = Vec::new();
    for index in &servers {
        for entry in &index.entries {
            let tool = &entry.definition;
            let name = format!(
                "{} {}",
                entry.method,
                if tool.name().is_ascii() { "" } else { tool.name() }
            );
            let texts = [
                &index.server,
                &name,
                &first_sentence(tool.description()),
                tool.description(),
                &arguments(tool.input_schema()),
            ];
            let parts = texts.map(|text| query.count_in(text));
            candidates.push(Candidate { index, entry, parts });
        }
    }

    let mut ranked: Vec<_> = scores(&candidates)
        .into_iter()
        .zip(&candidates)
        .filter(|(score, _)| *score > 0.0)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = ranked.iter().take(limit).map(|(_, Candidate { index, entry, .. })| Hit {
        server: index.server.clone(),
        module: index.module.clone(),
        tool: entry.definition.name().to_owned(),
        method: entry.method.clone(),
        summary: first_sentence(entry.definition.description()),
    });
    Ok(Hits { best: best.collect(), total: ranked.len() })
}

impl Render for Hits {
    fn to_text(&self) -> String {
        let line = |hit: &Hit| format!("{} {}: {}\n", hit.module, hit.method, hit.summary);
        self.best.iter().map(line).collect()
    }

    fn notes(&self) -> Vec<Note> {
        let advice = "no tool matches; try other words, or `cargo mcp-bindgen list`";
        Vec::from_iter((self.total == 0).then(|| Note::Info(advice.into())))
    }
}

impl ToJson for Hits {
    fn to_json(&self) -> Value {
        let entry = |Hit { server, tool, method, summary, .. }: &Hit| json!({ "server": server, "tool": tool, "method": method, "summary": summary });
        self.best.iter().map(entry).collect()
    }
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
                    .for_each(|(term, count)| *count += similarity(term, stem));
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

fn similarity(term: &str, stem: &str) -> f64 {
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
