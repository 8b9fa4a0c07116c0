//! Structs that a program only sends. Decoding them is most of the compile time, so it is optional.

/// Declares a struct with `Serialize`, and with `Deserialize` where the runtime's feature
/// `from-json` is on. `testing` turns that on, so that a fake can read a toolbox's calls.
///
/// An `#[optional]` field is left out when it is `None`. Keys that no field has are refused, unless
/// the struct starts with `#[open]`.
///
/// ```
/// use mcp_bindgen_runtime::prelude::*;
///
/// mcp::input! {
///     #[derive(Debug, Clone)]
///     pub struct Search {
///         pub query: String,
///         #[optional] pub limit: Option<i64>,
///     }
/// }
///
/// let search = Search { query: "crash".into(), limit: None };
/// assert_eq!(mcp::json!(search), mcp::json!({ "query": "crash" }));
/// ```
#[macro_export]
macro_rules! input {
    (#[open] $($item:tt)*) => { $crate::input! { @fields [] $($item)* } };
    ($(#$meta:tt)* pub struct $name:ident $fields:tt) => {
        $crate::input! { @fields [deny_unknown_fields] $(#$meta)* pub struct $name $fields }
    };
    ($(#$meta:tt)* pub struct $name:ident $inner:tt;) => {
        $crate::input! { @derive [] $(#$meta)* #[serde(transparent)] pub struct $name $inner; }
    };
    (
        @fields $decoding:tt $(#$meta:tt)* pub struct $name:ident {$(
            $(#[doc = $doc:tt])* $(#[serde $serde:tt])? $(#[allow $allow:tt])?
            // A repetition needs a variable in it, though this one never matches.
            $(#[optional $($never:lifetime)?])? pub $field:ident: $ty:ty,
        )*}
    ) => {
        $crate::input! { @derive $decoding $(#$meta)* pub struct $name {$(
            $(#[doc = $doc])* $(#[serde $serde])? $(#[allow $allow])?
            $(#[serde(skip_serializing_if = "Option::is_none" $($never)?)])? pub $field: $ty,
        )*} }
    };
    (@derive [$($decoding:tt)*] $($item:tt)*) => {
        $crate::__private::if_from_json! {
            {
                #[derive($crate::serde::Serialize, $crate::serde::Deserialize)]
                #[serde(crate = "mcp::serde", $($decoding)*)]
            } else {
                #[derive($crate::serde::Serialize)]
                #[serde(crate = "mcp::serde")]
            }
            $($item)*
        }
    };
}

/// Keeps the first block where the feature `from-json` is on, else the second, and then the rest.
#[cfg(feature = "from-json")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_from_json {
    ({ $($on:tt)* } else $off:tt $($rest:tt)*) => { $($on)* $($rest)* };
}

/// Keeps the first block where the feature `from-json` is on, else the second, and then the rest.
#[cfg(not(feature = "from-json"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_from_json {
    ($on:tt else { $($off:tt)* } $($rest:tt)*) => { $($off)* $($rest)* };
}
