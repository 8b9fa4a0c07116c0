//! Something that each tokio runtime needs one of, because it only works while that runtime runs.

use parking_lot::Mutex;
use tokio::runtime::{Handle, Id};
use tokio_util::task::AbortOnDropHandle;

pub struct PerRuntime<T>(Mutex<Vec<Entry<T>>>);

struct Entry<T> {
    runtime: Id,
    value: T,
    /// It has ended if the runtime has.
    task: AbortOnDropHandle<()>,
}

impl<T> Default for PerRuntime<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> PerRuntime<T> {
    /// The current runtime's. `make` gives it, and a task for whose life it is kept.
    pub fn get_or_make<F, E>(&self, make: impl FnOnce() -> Result<(T, F), E>) -> Result<T, E>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let runtime = Handle::current();
        let mut entries = self.0.lock();
        entries.retain(|entry| !entry.task.is_finished());
        if let Some(entry) = entries.iter().find(|entry| entry.runtime == runtime.id()) {
            return Ok(entry.value.clone());
        }
        let (value, task) = make()?;
        let task = AbortOnDropHandle::new(runtime.spawn(task));
        entries.push(Entry { runtime: runtime.id(), value: value.clone(), task });
        Ok(value)
    }
}
