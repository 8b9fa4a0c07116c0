//! Lists and tuples.

use serde_json::Value;

use super::conjunction::Conjunction;
use super::reader::Reader;
use super::{dialect, unions};
use crate::shape::{Kind, Shape};

/// The longest tuple that the standard library implements its traits for.
const MAX_TUPLE: usize = 12;

impl<'a> Reader<'a> {
    pub fn array(&mut self, all: &Conjunction<'a>) -> Kind {
        let rules: Vec<_> = all.parts.iter().map(|part| dialect::items(part)).collect();
        let length = rules.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        let mut positions: Vec<Shape> = (0..length)
            .map(|index| {
                let here = rules.iter().filter_map(|(prefix, rest)| prefix.get(index).or(*rest));
                self.read(&here.collect::<Vec<_>>())
            })
            .collect();
        let rest: Vec<&Value> = rules.iter().filter_map(|(_, rest)| *rest).collect();
        let rest_shape = self.read(&rest);

        let bound = |keyword| all.parts.iter().find_map(|part| part[keyword].as_u64());
        let ends_there = match bound("maxItems") {
            Some(most) => most == length as u64,
            None => rest.is_empty() || rest_shape.kind == Kind::Never,
        };
        let all_present = bound("minItems").is_none_or(|least| least == length as u64);
        if (1..=MAX_TUPLE).contains(&length) && ends_there && all_present {
            return Kind::Tuple(positions);
        }
        if length == 0 {
            return Kind::List(Box::new(rest_shape));
        }
        if !ends_there {
            positions.push(rest_shape);
        }
        Kind::List(Box::new(unions::merge(positions)))
    }
}
