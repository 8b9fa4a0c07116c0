//! The checks that `run` adds to a snippet. Each gives a [`Verdict`], by a value's type.
//!
//! The snippet calls `check` on it outside the macro, since lints pass over other crates' macros.

use tokio::task::JoinHandle;

/// Refuses a variable that is never used, if it holds futures or results.
#[macro_export]
macro_rules! unused {
    ($variable:ident) => {{
        use $crate::unused::*;
        (&&&&&Unused(&$variable)).verdict()
    }};
}

/// Refuses a statement whose value is a list of results. Any other value is the lint's to judge.
#[macro_export]
macro_rules! dropped {
    ($value:expr) => {{
        use $crate::unused::AnyDropped as _;
        $crate::unused::Dropped($value).verdict()
    }};
}

pub struct Verdict<T>(T);

impl<T> Verdict<T> {
    pub fn check(self) -> T {
        self.0
    }
}

#[must_use = "this variable holds a call, which does nothing unless you `.await` it"]
pub struct NeverAwaited;

#[must_use = "any of these may be an `Err`; check each, or use `try_join_all(…).await?`"]
pub struct Results;

#[must_use = "this variable may hold an `Err`; add `?`, or start its name with `_`"]
pub struct NeverChecked;

pub struct Unused<'a, T>(pub &'a T);

macro_rules! verdicts {
    ($($name:ident<$($generic:ident),*> for $receiver:ty where ($($bound:tt)*) => $verdict:tt;)*) => {$(
        pub trait $name {
            fn verdict(&self) -> Verdict<$verdict> {
                Verdict($verdict)
            }
        }

        impl<$($generic),*> $name for $receiver where $($bound)* {}
    )*};
}

// The first that fits decides. A task runs whether or not it is awaited.
verdicts! {
    IsTask<T> for &&&&Unused<'_, JoinHandle<T>> where () => ();
    IsResult<T, E> for &&&&Unused<'_, Result<T, E>> where () => NeverChecked;
    IsResults<T, E> for &&&&Unused<'_, Vec<Result<T, E>>> where () => NeverChecked;
    IsTasks<L, T> for &&&Unused<'_, L> where (L: IntoIterator<Item = JoinHandle<T>>) => ();
    IsFuture<T> for &&Unused<'_, T> where (T: Future) => NeverAwaited;
    IsFutures<L> for &Unused<'_, L> where (L: IntoIterator<Item: Future>) => NeverAwaited;
    IsOther<T> for Unused<'_, T> where () => ();
}

pub struct Dropped<T>(pub T);

impl<T, E> Dropped<Vec<Result<T, E>>> {
    pub fn verdict(self) -> Verdict<Results> {
        Verdict(Results)
    }
}

pub trait AnyDropped<T> {
    fn verdict(self) -> Verdict<T>;
}

impl<T> AnyDropped<T> for Dropped<T> {
    fn verdict(self) -> Verdict<T> {
        Verdict(self.0)
    }
}
