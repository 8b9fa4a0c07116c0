//! Enums and constants that are strings on the wire.

use std::fmt;

/// A string that isn't one of an enum's values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnknownValue {
    /// The string that was given.
    pub found: String,
    /// The strings that would have done.
    pub expected: &'static [&'static str],
}

impl fmt::Display for UnknownValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected one of {:?}, found {:?}", self.expected, self.found)
    }
}

impl std::error::Error for UnknownValue {}

/// The one of `values` that stands where `text` does in `texts`.
pub fn look_up<T: Clone>(
    text: &str,
    texts: &'static [&'static str],
    values: &[T],
) -> Result<T, UnknownValue> {
    let known = texts.iter().zip(values).find(|(known, _)| **known == text);
    let unknown = || UnknownValue { found: text.into(), expected: texts };
    known.map(|(_, value)| value.clone()).ok_or_else(unknown)
}

/// Declares an enum with `as_str`, `Display`, `FromStr`, serde's traits and the usual derives.
///
/// A variant is `Name = "text"`; a last one of `Name(String)` takes every other text.
#[doc(hidden)]
#[macro_export]
macro_rules! string_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }
    ) => {
        $crate::string_type! {
            $(#[$meta])* #[derive(Copy)] pub enum $name { $($(#[$doc])* $variant,)* };
            $name { $($text => Self::$variant,)* }
        }
    };
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$doc:meta])* $variant:ident $(= $text:literal)? $(($other:ty))?,)*
        }
    ) => {
        $crate::string_type! {
            $(#[$meta])* pub enum $name { $($(#[$doc])* $variant $(($other))?,)* };
            $name { $($($text => Self::$variant,)?)* $($(else $variant($other))?)* }
        }
    };
}

/// Declares a unit struct for a field that has one possible value.
#[doc(hidden)]
#[macro_export]
macro_rules! constant {
    ($(#[$meta:meta])* pub struct $name:ident = $text:literal;) => {
        $crate::string_type! {
            $(#[$meta])* #[derive(Copy, Default)] pub struct $name;;
            $name { $text => Self, }
        }
    };
}

/// Gives a type whose values stand for texts all that [`string_enum!`] promises.
#[doc(hidden)]
#[macro_export]
macro_rules! string_type {
    (
        $definition:item;
        $name:ident {
            $($text:literal => $this:ident $(::$variant:ident)?,)*
            $(else $other:ident($rest:ty))?
        }
    ) => {
        #[derive(Debug, Clone, PartialEq, Hash)]
        $definition

        // The derive would add a function, and with it a unit of code generation for each module.
        impl Eq for $name {}

        impl $name {
            /// The text on the wire.
            #[inline]
            pub fn as_str(&self) -> &str {
                match self {
                    $($this $(::$variant)? => $text,)*
                    $(Self::$other(text) => text,)?
                }
            }
        }

        impl $crate::union::Described for $name {
            #[inline]
            fn pattern() -> &'static $crate::union::Pattern {
                &$crate::union::Pattern::Enum(&[$($text),*])
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::UnknownValue;

            #[inline]
            fn from_str(text: &str) -> ::std::result::Result<Self, $crate::UnknownValue> {
                $crate::look_up(text, &[$($text),*], &[$($this $(::$variant)?),*])
                    $(.or_else(|unknown| Ok(Self::$other(unknown.found))))?
            }
        }

        impl ::std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::serde::Serialize for $name {
            fn serialize<__S: $crate::serde::Serializer>(
                &self,
                serializer: __S,
            ) -> ::std::result::Result<__S::Ok, __S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::serde::Deserializer<'de>>(
                json: __D,
            ) -> ::std::result::Result<Self, __D::Error> {
                $crate::de::parsed(json)
            }
        }
    };
}
