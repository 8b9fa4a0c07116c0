//! Seeded random schemas: mostly sensible, and often not.

use fastrand::Rng;
use mcp_bindgen_runtime::{Value, json};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "a", "A", "b", "items", "item", "type", "self", "Self", "new", "value", "extra", "result",
    "output", "a-b", "aB", "a_b", "a_null", "", "_", "1", "1.0", "$ref", "é", "Client", "Vec",
    "is_a", "to_a", "from_a", "foo", "add", "len", "next", "err", "ok", "none", "D", "S", "mcp",
    "serde", "std", "x\"\n",
];

#[rustfmt::skip]
const PROSE: &[&str] = &[
    "word", "long words that go on for a while and then some", " ", "\n", "\n\n", "\n    ", "\t",
    "- ", "1. ", "7) ", "> ", "# ", "```", "~~~", "`", "``", "[x]", "[", "](", ")", "<b>", "<", "*",
    "**", "_", "\\", "&amp;", "---", "===", "|", ":", "http://a.b/c", "[^1]", "\"", "fn main() {}",
    "\u{202e}", "\r",
];

const TYPES: &[&str] = &["string", "integer", "number", "boolean", "null", "array", "object"];

fn pick<'a>(random: &mut Rng, from: &[&'a str]) -> &'a str {
    from[random.usize(..from.len())]
}

fn several(random: &mut Rng, most: usize, mut one: impl FnMut(&mut Rng) -> Value) -> Value {
    (0..random.usize(..=most)).map(|_| one(random)).collect()
}

fn named(random: &mut Rng, names: &[&str], depth: usize) -> Value {
    (0..random.usize(..5)).map(|_| (pick(random, names), schema(random, depth))).collect()
}

fn prose(random: &mut Rng) -> Value {
    (0..random.usize(..24)).map(|_| pick(random, PROSE)).collect::<String>().into()
}

fn literal(random: &mut Rng) -> Value {
    match random.u8(..8) {
        0 => json!(null),
        1 => json!(random.bool()),
        2 => json!(random.i8(..)),
        3 => [json!(0.5), json!([]), json!({})][random.usize(..3)].clone(),
        _ => pick(random, NAMES).into(),
    }
}

fn schema(random: &mut Rng, depth: usize) -> Value {
    if random.u8(..25) == 0 {
        return literal(random);
    }
    let mut schema = json!({});
    for _ in 0..random.usize(1..=3) {
        let inner = depth.saturating_sub(1);
        let (keyword, value) = match random.u8(..if depth == 0 { 9 } else { 20 }) {
            0 | 1 => ("type", pick(random, TYPES).into()),
            2 => ("type", several(random, 3, |random| pick(random, TYPES).into())),
            3 => ("enum", several(random, 4, literal)),
            4 => (
                pick(
                    random,
                    &["const", "default", "nullable", "minItems", "title", "pattern", "required"],
                ),
                literal(random),
            ),
            5 => ("description", prose(random)),
            6..=8 => (
                "$ref",
                pick(
                    random,
                    &["#", "#/$defs/a", "#/$defs/A", "#/$defs/Vec", "#/properties/a", "#/x"],
                )
                .into(),
            ),
            9..=12 => {
                let properties = named(random, NAMES, inner);
                schema["required"] = properties
                    .as_object()
                    .unwrap()
                    .keys()
                    .filter(|_| random.bool())
                    .cloned()
                    .collect();
                ("properties", properties)
            }
            13..=15 => (
                pick(random, &["anyOf", "oneOf", "allOf"]),
                several(random, 3, |r| self::schema(r, inner)),
            ),
            16 => ("prefixItems", several(random, 3, |random| self::schema(random, inner))),
            17 => ("items", self::schema(random, inner)),
            _ => (
                pick(random, &["additionalProperties", "then", "not", "items"]),
                self::schema(random, inner),
            ),
        };
        schema[keyword] = value;
    }
    schema
}

pub fn tools(seed: u64, count: usize) -> Value {
    let random = &mut Rng::with_seed(seed);
    let shared = named(random, &["a", "A", "Vec"], 2);
    let root = |random: &mut Rng| {
        let mut root = if random.u8(..4) == 0 {
            schema(random, 3)
        } else {
            json!({ "properties": named(random, NAMES, 3) })
        };
        if root.is_object() {
            root["$defs"] =
                if random.bool() { shared.clone() } else { named(random, &["a", "A", "Vec"], 2) };
        }
        root
    };
    let mut names: Vec<&str> = NAMES.to_vec();
    random.shuffle(&mut names);
    let tool = |name: &&str| {
        json!({
            "name": name,
            "description": prose(random),
            "inputSchema": root(random),
            "outputSchema": root(random),
        })
    };
    names.iter().take(count).map(tool).collect()
}
