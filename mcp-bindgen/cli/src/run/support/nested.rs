//! Finds an `Err` within a last value that is printed whole, such as `("label", result)`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

/// Returns the first error in a value, or in its members if it is a tuple.
#[macro_export]
macro_rules! try_parts {
    ($value:ident: $($part:ident)*) => {{
        use $crate::nested::{IsFallible as _, IsOther as _, Part, Whole as _};
        let ($($part),*) = Part(&$value).parts();
        $((&Part($part)).check()?;)*
    }};
}

pub struct Part<'a, T>(pub &'a T);

type Nothing = &'static ();

pub trait Whole<'a, T> {
    fn parts(self) -> (&'a T, Nothing, Nothing, Nothing, Nothing, Nothing);
}

impl<'a, T> Whole<'a, T> for Part<'a, T> {
    fn parts(self) -> (&'a T, Nothing, Nothing, Nothing, Nothing, Nothing) {
        (self.0, &(), &(), &(), &(), &())
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),*; $($padding:tt)*))*) => {$(
        impl<'a, $($item),*> Part<'a, ($($item,)*)> {
            pub fn parts(self) -> ($(&'a $item,)* $(&'a $padding,)*) {
                ($(&self.0.$index,)* $(&$padding,)*)
            }
        }
    )*};
}

tuples! {
    (A 0, B 1; () () () ())
    (A 0, B 1, C 2; () () ())
    (A 0, B 1, C 2, D 3; () ())
    (A 0, B 1, C 2, D 3, E 4; ())
    (A 0, B 1, C 2, D 3, E 4, F 5;)
}

pub trait IsFallible {
    fn check(&self) -> Result<(), String>;
}

impl<T: Fallible> IsFallible for Part<'_, T> {
    fn check(&self) -> Result<(), String> {
        self.0.first_error()
    }
}

pub trait IsOther {
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

impl<T> IsOther for &Part<'_, T> {}

/// A `Result`, or something that holds them.
pub trait Fallible {
    fn first_error(&self) -> Result<(), String>;
}

impl<T, E: Display> Fallible for Result<T, E> {
    fn first_error(&self) -> Result<(), String> {
        self.as_ref().map(drop).map_err(E::to_string)
    }
}

macro_rules! holders {
    ($([$($generics:tt)*] |$holder:tt: $type:ty| $items:expr;)*) => {$(
        impl<T: Fallible, $($generics)*> Fallible for $type {
            fn first_error(&self) -> Result<(), String> {
                let $holder = self;
                $items.into_iter().try_for_each(T::first_error)
            }
        }
    )*};
}

holders! {
    [] |item: &T| [*item];
    [] |item: Option<T>| item;
    [] |list: Vec<T>| list;
    [const N: usize] |list: [T; N]| list;
    [K] |(_, item): (K, T)| [item];
    [K] |map: BTreeMap<K, T>| map.values();
    [K] |map: HashMap<K, T>| map.values();
}
