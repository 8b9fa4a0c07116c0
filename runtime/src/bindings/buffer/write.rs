//! Fills a buffer from any deserializer.

use std::fmt;
use std::rc::Rc;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Number;

use super::node::{Buffer, SHARED, SPARE, Token};

/// Takes the buffer that a value is in already, or else fills one.
pub struct Source;

impl<'de> Visitor<'de> for Source {
    type Value = (Rc<Buffer>, usize);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        let shared = SHARED.try_with(|shared| shared.take()).ok().flatten();
        shared.ok_or_else(|| E::custom("expected a value, found none"))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        let mut buffer = SPARE.try_with(|spare| spare.take()).ok().flatten().unwrap_or_default();
        Rc::get_mut(&mut buffer).expect("a spare buffer has one owner").deserialize(json)?;
        Ok((buffer, 0))
    }
}

impl Buffer {
    fn push<E>(&mut self, token: Token) -> Result<(), E> {
        self.tokens.push(token);
        Ok(())
    }

    /// Under `arbitrary_precision`, serde_json passes a number as an object with one private key.
    fn as_number(&self, contents: &[Token]) -> Option<Number> {
        let [Token::String(key), Token::String(digits)] = contents else { return None };
        let member = (&self.text[key.clone()], &self.text[digits.clone()]);
        let object = member.0.starts_with('$').then(|| std::iter::once(member))?;
        Number::deserialize(MapDeserializer::<_, serde_json::Error>::new(object)).ok()
    }
}

impl<'de> DeserializeSeed<'de> for &mut Buffer {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

macro_rules! visit_numbers {
    ($($method:ident($ty:ty) = $convert:expr;)*) => {$(
        fn $method<E: Error>(self, number: $ty) -> Result<(), E> {
            let number = $convert(number).ok_or_else(|| E::custom("number out of range"))?;
            self.push(Token::Number(number))
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Buffer {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Token::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.push(Token::Bool(flag))
    }

    visit_numbers! {
        visit_i64(i64) = |integer| Some(Number::from(integer));
        visit_u64(u64) = |integer| Some(Number::from(integer));
        visit_i128(i128) = Number::from_i128;
        visit_u128(u128) = Number::from_u128;
        visit_f64(f64) = Number::from_f64;
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        let start = self.text.len();
        self.text.push_str(text);
        self.push(Token::String(start..self.text.len()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let start = self.tokens.len();
        self.tokens.push(Token::Null);
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.tokens[start] = Token::Array { end: self.tokens.len() };
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let start = self.tokens.len();
        self.tokens.push(Token::Null);
        while members.next_key_seed(&mut *self)?.is_some() {
            members.next_value_seed(&mut *self)?;
        }
        if let Some(number) = self.as_number(&self.tokens[start + 1..]) {
            self.tokens.truncate(start);
            return self.push(Token::Number(number));
        }
        self.tokens[start] = Token::Object { end: self.tokens.len() };
        Ok(())
    }
}
