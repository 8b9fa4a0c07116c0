//! The setters that most optional fields have.

/// Declares `pub fn field(mut self, value: Type) -> Self` for each `field(Type);`.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($($field:ident($($accepts:tt)+);)*) => {$(
        /// Sets the field of this name.
        #[inline]
        pub fn $field(mut self, value: $($accepts)+) -> Self {
            self.$field = Some($crate::setters!(@convert value: $($accepts)+));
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
