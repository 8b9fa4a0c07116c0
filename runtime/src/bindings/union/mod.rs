//! Enums whose variants are the branches of `anyOf` or `oneOf`.
//!
//! serde's `untagged` takes the first branch that fits, even if it drops keys or has other
//! constants, and its trials multiply with depth. Here the value is buffered once, a branch is
//! picked by its [`Pattern`], and only that branch is decoded.

mod index;
mod pattern;

use std::sync::OnceLock;

use serde::Deserializer;
use serde::de::Error as _;
use serde_json::{Error, Value};

use self::index::Index;
use self::pattern::Distance;
pub use self::pattern::{Described, Field, Pattern, Rest};
use super::buffer::{self, Node};

/// The most branches that are quicker to try in turn than to look up.
const MAX_UNINDEXED: usize = 8;

/// A union's branches.
pub struct Union {
    name: &'static str,
    branches: &'static [Branch],
    index: OnceLock<Index>,
}

/// What tells one branch from the others. It has at least one of the two.
pub struct Branch {
    /// What no other branch allows. A value that has it may hold unrecognized ones further in.
    pub tags: Option<Pattern>,
    /// All that the branch allows, where its tags don't settle the matter.
    pub whole: Option<Pattern>,
}

/// The branch that a value fits best.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    branch: usize,
    distance: Distance,
}

/// Decodes one branch.
pub type Decoder<U> = fn(Node<'_>) -> Result<U, Error>;

impl Branch {
    fn is_tagged(&'static self, node: Node<'_>) -> bool {
        self.tags.as_ref().is_some_and(|tags| tags.distance(node).is_some())
    }

    fn distance(&'static self, node: Node<'_>) -> Option<Distance> {
        match &self.whole {
            Some(whole) => {
                whole.distance(node).filter(|it| it.unrecognized == 0 || self.is_tagged(node))
            }
            None => self.tags.as_ref()?.distance(node).map(Distance::of_literals),
        }
    }
}

impl Union {
    /// The union that errors call `name`.
    pub const fn new(name: &'static str, branches: &'static [Branch]) -> Self {
        Self { name, branches, index: OnceLock::new() }
    }

    /// Decodes the best branch with its one of `decoders`. What fits none goes to `unrecognized`.
    pub fn decode<'de, D: Deserializer<'de>, U>(
        &'static self,
        json: D,
        decoders: &[Decoder<U>],
        unrecognized: Option<fn(Value) -> U>,
    ) -> Result<U, D::Error> {
        buffer::with(json, |node| {
            let choice = node.recall(self).unwrap_or_else(|| self.choose(node));
            match (choice.map(|choice| decoders[choice.branch](node)), unrecognized) {
                (Some(Ok(decoded)), _) => Ok(decoded),
                (_, Some(unrecognized)) => Ok(unrecognized(node.to_value())),
                (Some(Err(cause)), None) => Err(self.misfit(Some(cause))),
                (None, None) => {
                    let meant = self.branches.iter().position(|branch| branch.is_tagged(node));
                    Err(self.misfit(meant.and_then(|branch| decoders[branch](node).err())))
                }
            }
        })
    }

    fn choose(&'static self, node: Node<'_>) -> Option<Choice> {
        if self.branches.len() <= MAX_UNINDEXED {
            return self.nearest(0..self.branches.len(), node);
        }
        let index = self.index.get_or_init(|| Index::new(self.branches));
        self.nearest(index.candidates(node), node)
    }

    /// Of equals, the first.
    fn nearest(
        &self,
        candidates: impl IntoIterator<Item = usize>,
        node: Node<'_>,
    ) -> Option<Choice> {
        let mut best: Option<Choice> = None;
        for branch in candidates {
            let Some(distance) = self.branches[branch].distance(node) else { continue };
            if best.is_none_or(|best| distance < best.distance) {
                best = Some(Choice { branch, distance });
            }
            // No other branch allows a value that has these tags.
            if self.branches[branch].whole.is_none() {
                break;
            }
        }
        best
    }

    fn misfit(&self, cause: Option<Error>) -> Error {
        let cause = cause.map_or_else(
            || "each has another type, other constants, or a required key that is missing".into(),
            |cause| cause.to_string(),
        );
        Error::custom(format!("no branch of {} fits: {cause}", self.name))
    }
}

/// Declares an enum that is its branch on the wire, with `From` for each branch.
///
/// A variant may end in `= TAGS`, which no other branch allows, and in `if WHOLE`, which is all that
/// it allows. Both are [patterns](crate::pattern). With neither, its type is its pattern, and a
/// `Vec` or a map takes every array or object. A last variant of `_ => Name(Value)` takes what fits
/// no other.
#[doc(hidden)]
#[macro_export]
macro_rules! union {
    (
        $(#[doc = $doc:literal])*
        #[derive(Serialize, Deserialize, $($derive:path),* $(,)?)]
        $(#[$meta:meta])*
        pub enum $name:ident {
            $(
                $(#[doc = $variant_doc:literal])* $(#[from($from:ident)])?
                $variant:ident($($ty:tt)+) $(= $tags:tt)? $(if $whole:tt)?,
            )*
            $(_ => $other:ident(Value),)?
        }
    ) => {
        $crate::union! {
            $(#[doc = $doc])*
            #[derive(Serialize, $($derive),*)]
            $(#[$meta])*
            pub enum $name {
                $($(#[doc = $variant_doc])* $(#[from($from)])? $variant($($ty)+),)*
                $($other(Value),)?
            }
        }

        const _: () = {
            static __UNION: $crate::union::Union = $crate::union::Union::new(
                stringify!($name),
                &[$($crate::union!(@branch [$($tags)?] [$($whole)?] $($ty)+)),*],
            );

            impl $crate::union::Described for $name {
                #[inline]
                fn pattern() -> &'static $crate::union::Pattern {
                    static __PATTERN: $crate::union::Pattern =
                        $crate::union::Pattern::Union(&__UNION);
                    &__PATTERN
                }
            }

            impl<'de> $crate::serde::Deserialize<'de> for $name {
                fn deserialize<__D: $crate::serde::Deserializer<'de>>(
                    json: __D,
                ) -> ::std::result::Result<Self, __D::Error> {
                    __UNION.decode(json, Self::__DECODERS, $crate::union!(@option $(Self::$other)?))
                }
            }

            impl $name {
                const __DECODERS: &'static [$crate::union::Decoder<Self>] =
                    &[$(|node| $crate::serde::Deserialize::deserialize(node).map(Self::$variant)),*];
            }
        };
    };
    (
        $(#[doc = $doc:literal])*
        #[derive(Serialize, $($derive:path),* $(,)?)]
        $(#[$meta:meta])*
        pub enum $name:ident {
            $(
                $(#[doc = $variant_doc:literal])* $(#[from($from:ident)])?
                $variant:ident($($ty:tt)+),
            )*
        }
    ) => {
        $(#[doc = $doc])*
        #[derive($($derive),*)]
        $(#[$meta])*
        pub enum $name { $($(#[doc = $variant_doc])* $variant($($ty)+),)* }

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

        $($crate::from_branch!($($from)? $name::$variant($($ty)+));)*
    };
    (@branch [] [] Vec<$($rest:tt)+) => { $crate::union!(@branch [[Value ..]] []) };
    (@branch [] [] BTreeMap<$($rest:tt)+) => { $crate::union!(@branch [{}] []) };
    (@branch [] [] $ty:tt) => { $crate::union!(@branch [] [$ty]) };
    (@branch [$($tags:tt)?] [$($whole:tt)?] $($ty:tt)*) => {
        $crate::union::Branch {
            tags: $crate::union!(@option $($crate::pattern!($tags))?),
            whole: $crate::union!(@option $($crate::pattern!($whole))?),
        }
    };
    (@option) => { ::std::option::Option::None };
    (@option $value:expr) => { ::std::option::Option::Some($value) };
}

/// Implements `From` for a union's branch, and for what converts to that branch.
#[doc(hidden)]
#[macro_export]
macro_rules! from_branch {
    (skip $name:ident::$variant:ident $ty:tt) => {};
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
