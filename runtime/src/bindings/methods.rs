//! The constructor and the setters that most input structs have.

use serde::Serialize;

/// Declares `pub fn field(mut self, value: Type) -> Self` for each `field(Type);`.
///
/// A first line of `new(field: Type, …);` declares a constructor that leaves those unset. A value
/// becomes its field by `Into`, or by the function after `=>`. A name after a comma declares the
/// setter that sends null.
///
/// ```
/// use mcp_bindgen_runtime::prelude::*;
///
/// pub struct Search {
///     pub query: String,
///     pub labels: Option<Vec<String>>,
///     pub limit: Option<Option<i64>>,
/// }
///
/// impl Search {
///     mcp::methods! {
///         new(query: impl Into<String>);
///         labels(impl IntoIterator<Item = impl Into<String>>) => convert::list;
///         limit(i64), limit_null;
///     }
/// }
///
/// let search = Search::new("crash").labels(["bug"]).limit_null();
/// assert_eq!(search.limit, Some(None));
/// ```
#[macro_export]
macro_rules! methods {
    (new(); $($setters:tt)*) => {
        /// Leaves every optional field unset.
        #[inline]
        pub fn new() -> Self {
            Self::default()
        }

        $crate::methods! { $($setters)* }
    };
    (
        new($($required:ident: $ty:ty),+ $(,)?);
        $($field:ident $accepts:tt $(=> $convert:path)? $(, $null:ident)?;)*
    ) => {
        /// Takes the required fields, and leaves the optional ones unset.
        #[inline]
        pub fn new($($required: $ty),+) -> Self {
            Self { $($required: $required.into(),)+ $($field: None,)* }
        }

        $crate::methods! { $($field $accepts $(=> $convert)? $(, $null)?;)* }
    };
    ($($field:ident($accepts:ty) $(=> $convert:path)? $(, $null:ident)?;)*) => {$(
        /// Sets the field of this name.
        #[inline]
        pub fn $field(mut self, value: $accepts) -> Self {
            self.$field = Some($crate::methods!(@store value [$($convert)?] $($null)?));
            self
        }

        $(
            /// Sends `null`.
            #[inline]
            pub fn $null(mut self) -> Self {
                self.$field = Some(None);
                self
            }
        )?
    )*};
    (@store $value:ident []) => { $value.into() };
    (@store $value:ident [$convert:path]) => { $convert($value) };
    (@store $value:ident $convert:tt $null:ident) => {
        Some($crate::methods!(@store $value $convert))
    };
}

/// What generated code calls to make a field of a parameter.
pub mod convert {
    /// Collects `items`, converting each.
    #[inline]
    pub fn list<T>(items: impl IntoIterator<Item = impl Into<T>>) -> Vec<T> {
        items.into_iter().map(Into::into).collect()
    }
}

/// Sets an optional argument from an `Option`, within a chain of setters.
pub trait Maybe: Sized {
    /// Calls `setter` if there is a value, as in `.maybe(page.next_cursor, ListIssues::cursor)`.
    #[must_use]
    fn maybe<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => setter(self, value),
            None => self,
        }
    }
}

impl<T: Serialize> Maybe for T {}
