//! Enums whose variants are the branches of `anyOf` or `oneOf`.
//!
//! serde's `untagged` takes the first branch that fits, even if it drops keys, and can't read
//! floats under serde_json's `arbitrary_precision`.

use mcp_bindgen_schema::json;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Tries a union's branches in turn, and keeps the one that loses least.
pub struct Branches<U> {
    json: Value,
    /// With how much it loses, once that has had to be worked out.
    best: Option<(U, Option<usize>)>,
    failure: Option<serde_json::Error>,
    ruled_out: bool,
}

impl<U: Serialize> Branches<U> {
    /// Buffers the value that the branches will be tried on.
    pub fn of<'de, D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let mut json = Value::deserialize(json)?;
        json::simplify_numbers(&mut json);
        Ok(Self { json, best: None, failure: None, ruled_out: false })
    }

    /// Limits the next branch to objects whose `key`, if they have it, is one of `values`.
    pub fn tagged<T>(&mut self, key: &str, values: &[T])
    where
        Value: PartialEq<T>,
    {
        let fits = self.json.get(key).is_none_or(|tag| values.iter().any(|value| tag == value));
        self.ruled_out = !(fits && self.json.is_object());
    }

    /// Limits the next branch to objects that have all of `keys`.
    pub fn having(&mut self, keys: &[&str]) {
        let has_all = |object: &serde_json::Map<_, _>| keys.iter().all(|k| object.contains_key(*k));
        self.ruled_out = !self.json.as_object().is_some_and(has_all);
    }

    /// Limits the next branch to these strings.
    pub fn among(&mut self, values: &[&str]) {
        self.ruled_out = !self.json.as_str().is_some_and(|text| values.contains(&text));
    }

    /// Limits the next branch to values that no earlier one took.
    pub fn otherwise(&mut self) {
        self.ruled_out = self.best.is_some();
    }

    /// Tries one branch.
    pub fn branch<T: DeserializeOwned>(&mut self, variant: fn(T) -> U) {
        if std::mem::take(&mut self.ruled_out) {
            return;
        }
        let to_beat = (self.best.as_mut())
            .map(|(best, lost)| *lost.get_or_insert_with(|| loss(&self.json, best)));
        if to_beat == Some(0) {
            return;
        }
        match T::deserialize(&self.json).map(variant) {
            Ok(candidate) => {
                let lost = to_beat.map(|_| loss(&self.json, &candidate));
                if to_beat.is_none() || lost < to_beat {
                    self.best = Some((candidate, lost));
                }
            }
            Err(error) => self.failure = self.failure.take().or(Some(error)),
        }
    }

    /// The best branch, or why the first likely one didn't fit.
    pub fn finish<E: Error>(self, name: &str) -> Result<U, E> {
        match (self.best, self.failure) {
            (Some((best, _)), _) => Ok(best),
            (None, Some(error)) => Err(E::custom(format!("no branch of {name} fits: {error}"))),
            (None, None) => Err(E::custom(format!("no branch of {name} fits"))),
        }
    }
}

fn loss(original: &Value, candidate: &impl Serialize) -> usize {
    match original {
        Value::Object(_) | Value::Array(_) => {
            missing(original, serde_json::to_value(candidate).ok().as_ref())
        }
        _ => 0,
    }
}

/// How many values in `original` have no counterpart in `kept`.
fn missing(original: &Value, kept: Option<&Value>) -> usize {
    let inside = match original {
        Value::Object(members) => {
            members.iter().map(|(key, value)| missing(value, kept.and_then(|k| k.get(key)))).sum()
        }
        Value::Array(items) => {
            (items.iter().enumerate()).map(|(i, v)| missing(v, kept.and_then(|k| k.get(i)))).sum()
        }
        _ => 0,
    };
    inside + usize::from(kept.is_none())
}

/// Declares an enum that is its branch on the wire, with `From` for each branch.
///
/// A variant may end in a call to one of [`Branches`]' guards.
#[doc(hidden)]
#[macro_export]
macro_rules! union {
    (
        $(#[doc = $doc:literal])*
        #[derive(Serialize, Deserialize, $($derive:path),* $(,)?)]
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$attr:meta])* $variant:ident($($ty:tt)+) $(= $guard:ident($($argument:tt)*))?,)*
        }
    ) => {
        $crate::union! {
            $(#[doc = $doc])*
            #[derive(Serialize, $($derive),*)]
            $(#[$meta])*
            pub enum $name { $($(#[$attr])* $variant($($ty)+),)* }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::serde::Deserializer<'de>>(
                json: __D,
            ) -> ::std::result::Result<Self, __D::Error> {
                let mut branches = $crate::Branches::of(json)?;
                $($(branches.$guard($($argument)*);)? branches.branch(Self::$variant);)*
                branches.finish(stringify!($name))
            }
        }
    };
    (
        $(#[doc = $doc:literal])*
        #[derive(Serialize, $($derive:path),* $(,)?)]
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$attr:meta])* $variant:ident($($ty:tt)+),)* }
    ) => {
        $(#[doc = $doc])*
        #[derive($($derive),*)]
        $(#[$meta])*
        pub enum $name { $($(#[$attr])* $variant($($ty)+),)* }

        impl $crate::serde::Serialize for $name {
            fn serialize<__S: $crate::serde::Serializer>(
                &self,
                serializer: __S,
            ) -> ::std::result::Result<__S::Ok, __S::Error> {
                match self {
                    $(Self::$variant(it) => $crate::serde::Serialize::serialize(it, serializer),)*
                }
            }
        }

        $($crate::from_branch!($name::$variant($($ty)+));)*
    };
}

/// Implements `From` for a union's branch, and for what converts to that branch.
#[doc(hidden)]
#[macro_export]
macro_rules! from_branch {
    ($name:ident::$variant:ident(Value)) => {};
    ($name:ident::$variant:ident(String)) => {
        $crate::from_branch!($name::$variant from String, &str, &String);
    };
    ($name:ident::$variant:ident(i64)) => {
        $crate::from_branch!($name::$variant from i64, i32, u32);
    };
    ($name:ident::$variant:ident(Number)) => {
        $crate::from_branch!($name::$variant from $crate::Number, i32, i64, u32, u64, usize, f64);
    };
    ($name:ident::$variant:ident(Box<$inner:ty>)) => {
        $crate::from_branch!($name::$variant from $inner);
    };
    ($name:ident::$variant:ident($ty:ty)) => {
        $crate::from_branch!($name::$variant from $ty);
    };
    ($name:ident::$variant:ident from $($ty:ty),+) => {$(
        impl From<$ty> for $name {
            #[inline]
            fn from(branch: $ty) -> Self {
                Self::$variant(branch.into())
            }
        }
    )+};
}
