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

/// Declares an enum with `as_str`, `Display`, `FromStr` and serde's traits.
///
/// A variant is `Name = "text"`; a last one of `Name(String)` takes every other text.
#[doc(hidden)]
#[macro_export]
macro_rules! string_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {
            $($(#[$doc:meta])* $variant:ident $(= $text:literal)? $(($other:ty))?,)*
        }
    ) => {
        $(#[$meta])*
        pub enum $name {
            $($(#[$doc])* $variant $(($other))?,)*
        }

        impl $name {
            /// The text on the wire.
            #[inline]
            pub fn as_str(&self) -> &str {
                match self {
                    $($(Self::$variant => $text,)? $(Self::$variant(text) => <$other>::as_str(text),)?)*
                }
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::UnknownValue;

            #[inline]
            fn from_str(text: &str) -> ::std::result::Result<Self, $crate::UnknownValue> {
                Ok(match text {
                    $($($text => Self::$variant,)? $(_ => Self::$variant(<$other>::from(text)),)?)*
                    #[allow(unreachable_patterns)]
                    _ => return Err($crate::UnknownValue { found: text.into(), expected: &[$($($text,)?)*] }),
                })
            }
        }

        $crate::string_traits!($name);
    };
}

/// Declares a unit struct for a field that has one possible value.
#[doc(hidden)]
#[macro_export]
macro_rules! constant {
    ($(#[$meta:meta])* pub struct $name:ident = $text:literal;) => {
        $(#[$meta])*
        pub struct $name;

        impl $name {
            /// The text on the wire.
            #[inline]
            pub fn as_str(&self) -> &str {
                $text
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::UnknownValue;

            #[inline]
            fn from_str(text: &str) -> ::std::result::Result<Self, $crate::UnknownValue> {
                match text {
                    $text => Ok(Self),
                    _ => Err($crate::UnknownValue { found: text.into(), expected: &[$text] }),
                }
            }
        }

        $crate::string_traits!($name);
    };
}

/// Implements `Display` and serde's traits from `as_str` and `FromStr`.
#[doc(hidden)]
#[macro_export]
macro_rules! string_traits {
    ($name:ident) => {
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
