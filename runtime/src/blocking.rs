//! Calls from code that isn't async.

use std::sync::Arc;
use std::{io, panic, thread};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::{Client, Error, Reply, Tool};

/// A client whose calls block. It takes the same arguments as the client that it wraps.
///
/// It can be shared between threads, and used inside a tokio runtime. It shares the connection of
/// the client's other clones. If there are none, dropping it ends the server, and waits for that.
#[derive(Debug)]
pub struct Blocking<B: AsRef<Client>> {
    client: B,
    /// One for each wait that is under way, so that none can hold up another. Never empty.
    runtimes: Mutex<Vec<Arc<Runtime>>>,
}

impl<B: AsRef<Client>> Blocking<B> {
    /// Wraps `client`. The first call connects.
    pub fn new(client: B) -> io::Result<Self> {
        Ok(Self { client, runtimes: Mutex::new(vec![new_runtime()?]) })
    }

    /// Calls the tool that `arguments` belongs to.
    pub fn call<T: Tool<B>>(&self, arguments: T) -> Result<Reply<T::Output>, Error> {
        self.wait(self.client.as_ref().call_typed(arguments))
    }

    /// The wrapped client, whose other methods [`Blocking::wait`] can wait for.
    pub fn client(&self) -> &B {
        &self.client
    }

    /// Runs `future` to its end.
    pub fn wait<F: Future<Output: Send> + Send>(&self, future: F) -> F::Output {
        let runtimes = &self.runtimes;
        outside_any_runtime(|| Self::idle(runtimes).block_on(future))
    }

    /// If no more can be made, the first is shared.
    fn idle(runtimes: &Mutex<Vec<Arc<Runtime>>>) -> Arc<Runtime> {
        let mut runtimes = runtimes.lock();
        let is_idle = |runtime: &Arc<Runtime>| Arc::strong_count(runtime) == 1;
        if !runtimes.iter().any(is_idle) {
            runtimes.extend(new_runtime());
        }
        Arc::clone(runtimes.iter().find(|runtime| is_idle(runtime)).unwrap_or(&runtimes[0]))
    }
}

impl<B: AsRef<Client>> Drop for Blocking<B> {
    fn drop(&mut self) {
        let (client, runtimes) = (self.client.as_ref(), std::mem::take(self.runtimes.get_mut()));
        outside_any_runtime(move || {
            if Arc::strong_count(&client.pool) == 1 {
                runtimes[0].block_on(client.close());
            }
        });
    }
}

fn new_runtime() -> io::Result<Arc<Runtime>> {
    Builder::new_current_thread().enable_all().build().map(Arc::new)
}

/// tokio refuses to block on one runtime from inside another.
fn outside_any_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if Handle::try_current().is_err() {
        return work();
    }
    thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
