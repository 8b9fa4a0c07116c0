//! The checks that `run` adds to a snippet. Each gives a [`Verdict`], by a value's type.
//!
//! The snippet calls `check` on it outside the macro, since lints pass over other crates' macros.

use tokio::task::JoinHandle;

/// Refuses a variable that is never used, if it holds a future.
#[macro_export]
macro_rules! unused {
    ($variable:ident) => {{
        use $crate::unused::{IsFuture as _, IsOther as _};
        (&$crate::unused::Unused(&$variable)).verdict()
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

pub struct Unused<'a, T>(pub &'a T);

/// A task runs whether or not it is awaited.
impl<T> Unused<'_, JoinHandle<T>> {
    pub fn verdict(&self) -> Verdict<()> {
        Verdict(())
    }
}

pub trait IsFuture {
    fn verdict(&self) -> Verdict<NeverAwaited> {
        Verdict(NeverAwaited)
    }
}

impl<T: Future> IsFuture for Unused<'_, T> {}

pub trait IsOther {
    fn verdict(&self) -> Verdict<()> {
        Verdict(())
    }
}

impl<T> IsOther for &Unused<'_, T> {}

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
