//! Seeded random unions, whose branches differ in little but their constants, and values for them.

use fastrand::Rng;
use mcp_bindgen_runtime::{Value, json};

/// A union whose branches have their positions as descriptions, and the `$defs` that it refers to.
pub struct Union {
    schema: Value,
    definitions: Vec<Value>,
}

impl Union {
    pub fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let mut union = Self { schema: Value::Null, definitions: Vec::new() };
        let outlines = [random.u64(..), random.u64(..)];
        let width = if random.u8(..4) == 0 { 12 } else { random.usize(2..=4) };
        let branches = (0..width).map(|position| {
            let outline = &mut Rng::with_seed(outlines[usize::from(random.u8(..4) == 0)]);
            let mut branch = union.container(outline, random, 2);
            branch["description"] = format!("Branch {position}").into();
            branch
        });
        let branches: Value = branches.collect();
        union.schema = json!({ "anyOf": branches });
        union
    }

    pub fn branches(&self) -> &[Value] {
        self.schema["anyOf"].as_array().unwrap()
    }

    /// The schema of an object that may hold the union, whose type is `Top`.
    pub fn holder(&self) -> Value {
        let numbered = self.definitions.iter().enumerate();
        let mut definitions: Value =
            numbered.map(|(i, it)| (format!("D{i}"), it.clone())).collect();
        definitions["Top"] = self.schema.clone();
        json!({ "properties": { "it": { "$ref": "#/$defs/Top" } }, "$defs": definitions })
    }

    /// `outline` decides the structure, which branches share, and `random` the details.
    fn container(&mut self, outline: &mut Rng, random: &mut Rng, depth: usize) -> Value {
        let kind = outline.u8(..8);
        let mut member = |random: &mut Rng| self.member(outline, random, depth);
        match kind {
            0 => json!({ "type": "array", "items": member(random) }),
            1 => json!({ "type": "array", "prefixItems": [member(random), member(random)] }),
            2 => json!({ "type": "object", "additionalProperties": member(random) }),
            _ => {
                let keys = ["a", "b", if random.bool() { "c" } else { "d" }];
                let properties: Value = keys.iter().map(|key| (*key, member(random))).collect();
                let required: Value = keys.into_iter().filter(|_| random.u8(..4) > 0).collect();
                let mut object = json!({ "properties": properties, "required": required });
                if random.bool() {
                    object["additionalProperties"] = false.into();
                }
                object
            }
        }
    }

    fn member(&mut self, outline: &mut Rng, random: &mut Rng, depth: usize) -> Value {
        let constants = match outline.u8(..6) {
            0 => json!([0, 1, -1, 0.5]),
            1 => json!([true, false]),
            2 => json!(["x", 1, null, [1], { "k": 1 }]),
            _ => json!(["x", "y", "z", "1"]),
        };
        let mut constant = || random.choice(constants.as_array().unwrap()).unwrap().clone();
        let schema = match outline.u8(..if depth == 0 { 6 } else { 10 }) {
            0..=2 => json!({ "const": constant() }),
            3 => json!({ "enum": [constant(), constant()] }),
            4 => json!({ "type": random.choice(["string", "integer", "boolean"]) }),
            5 => json!({ "type": "array", "items": { "$ref": "#/$defs/Top" } }),
            _ => self.container(outline, random, depth - 1),
        };
        if random.u8(..5) > 0 {
            return schema;
        }
        self.definitions.push(schema);
        json!({ "$ref": format!("#/$defs/D{}", self.definitions.len() - 1) })
    }

    fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        match schema["$ref"].as_str().map(|reference| reference.strip_prefix("#/$defs/D")) {
            Some(Some(number)) => &self.definitions[number.parse::<usize>().unwrap()],
            Some(None) => &self.schema,
            None => schema,
        }
    }

    pub fn sample(&self, schema: &Value, random: &mut Rng, depth: usize) -> Value {
        let schema = self.resolve(schema);
        let inner = |schema: &Value, random: &mut Rng| self.sample(schema, random, depth + 1);
        let count = if depth < 4 { random.usize(..3) } else { 0 };
        if let Some(constant) = schema.get("const") {
            constant.clone()
        } else if let Some(values) = schema["enum"].as_array() {
            random.choice(values).unwrap().clone()
        } else if let Some(branches) = schema["anyOf"].as_array() {
            inner(random.choice(branches).unwrap(), random)
        } else if let Some(items) = schema["prefixItems"].as_array() {
            items.iter().map(|item| inner(item, random)).collect()
        } else if let Some(properties) = schema["properties"].as_object() {
            let members = properties.iter().filter_map(|(key, property)| {
                let present = requires(schema).any(|it| it == key) || random.bool();
                present.then(|| (key.clone(), inner(property, random)))
            });
            members.collect()
        } else {
            match schema["type"].as_str().unwrap() {
                "array" => (0..count).map(|_| inner(&schema["items"], random)).collect(),
                "object" => (["a", "k"].iter().take(count))
                    .map(|key| (*key, inner(&schema["additionalProperties"], random)))
                    .collect(),
                "string" => random.choice(["x", "free"]).into(),
                "integer" => random.i8(-1..3).into(),
                _ => random.bool().into(),
            }
        }
    }

    /// A validator for the keywords above, which shares nothing with the product.
    pub fn allows(&self, schema: &Value, value: &Value) -> bool {
        let schema = self.resolve(schema);
        if let Some(constant) = schema.get("const") {
            return constant == value;
        } else if let Some(values) = schema["enum"].as_array() {
            return values.contains(value);
        } else if let Some(branches) = schema["anyOf"].as_array() {
            return branches.iter().any(|branch| self.allows(branch, value));
        }
        let kind = schema["type"].as_str().unwrap_or("object");
        match (value, schema["prefixItems"].as_array()) {
            _ if !schema.is_object() => *schema != false,
            (Value::Array(items), Some(schemas)) => {
                items.len() == schemas.len()
                    && schemas.iter().zip(items).all(|(schema, item)| self.allows(schema, item))
            }
            (Value::Array(items), None) => {
                kind == "array" && items.iter().all(|item| self.allows(&schema["items"], item))
            }
            (Value::Object(members), _) => {
                let rule =
                    |key| schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                kind == "object"
                    && requires(schema).all(|key| members.contains_key(key))
                    && members.iter().all(|(key, member)| self.allows(rule(key), member))
            }
            (Value::String(_), _) => kind == "string",
            (Value::Bool(_), _) => kind == "boolean",
            _ => kind == "integer" && value.is_i64(),
        }
    }
}

fn requires(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}
