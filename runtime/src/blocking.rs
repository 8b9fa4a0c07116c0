//! Calls from code that isn't async.

use std::sync::Arc;
use std::{io, panic, thread};

use tokio::runtime::{Builder, Handle, Runtime};

use crate::{Client, Error, Reply, Tool};

/// A client whose calls block. It takes the same arguments as the client that it wraps.
///
/// It can be shared between threads, and used inside a tokio runtime. It shares the connection of
/// the client's other clones. If there are none, dropping it ends the server, and waits for that.
#[derive(Debug)]
pub struct Blocking<B: AsRef<Client>> {
    client: B,
    /// `None` only while dropping.
    runtime: Option<Runtime>,
}

impl<B: AsRef<Client>> Blocking<B> {
    /// Wraps `client`. The first call connects.
    pub fn new(client: B) -> io::Result<Self> {
        Ok(Self { client, runtime: Some(Builder::new_current_thread().enable_all().build()?) })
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
        let runtime = self.runtime.as_ref().expect("only `drop` takes the runtime");
        outside_any_runtime(|| runtime.block_on(future))
    }
}

impl<B: AsRef<Client>> Drop for Blocking<B> {
    fn drop(&mut self) {
        let client = self.client.as_ref();
        if let Some(runtime) = self.runtime.take() {
            outside_any_runtime(move || {
                if Arc::strong_count(&client.pool) == 1 {
                    runtime.block_on(client.close());
                }
            });
        }
    }
}

/// tokio refuses to block on one runtime from inside another.
fn outside_any_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if Handle::try_current().is_err() {
        return work();
    }
    thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
