//! The constructor and the setters that most input structs have.

/// Declares `pub fn field(mut self, value: Type) -> Self` for each `field(Type);`.
///
/// A first line of `new(field: Type, …);` declares a constructor that leaves those unset.
#[doc(hidden)]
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
    (new($($required:ident: $ty:ty),+ $(,)?); $($field:ident $accepts:tt;)*) => {
        /// Takes the required fields, and leaves the optional ones unset.
        #[inline]
        pub fn new($($required: $ty),+) -> Self {
            Self { $($required: $required.into(),)+ $($field: None,)* }
        }

        $crate::methods! { $($field $accepts;)* }
    };
    ($($field:ident($($accepts:tt)+);)*) => {$(
        /// Sets the field of this name.
        #[inline]
        pub fn $field(mut self, value: $($accepts)+) -> Self {
            self.$field = Some($crate::methods!(@convert value: $($accepts)+));
            self
        }
    )*};
    (@convert $value:ident: impl IntoIterator<Item = impl $($into:tt)+) => {
        $value.into_iter().map(Into::into).collect()
    };
    (@convert $value:ident: impl IntoIterator $($item:tt)+) => { $value.into_iter().collect() };
    (@convert $value:ident: impl Into $($target:tt)+) => { $value.into() };
    (@convert $value:ident: $exact:ty) => { $value };
}
