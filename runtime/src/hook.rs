//! Callbacks that are stored, and the futures that they return.

use std::pin::Pin;
use std::sync::Arc;

/// What a hook may fail with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A future that a trait object can return.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A stored async callback.
pub type Hook<In, Out> = Arc<dyn Fn(In) -> BoxFuture<'static, Out> + Send + Sync>;

pub fn boxed<In, F>(hook: impl Fn(In) -> F + Send + Sync + 'static) -> Hook<In, F::Output>
where
    F: Future + Send + 'static,
{
    Arc::new(move |input| Box::pin(hook(input)))
}
