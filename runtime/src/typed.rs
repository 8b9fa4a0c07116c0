//! A client that knows which server's bindings it belongs to.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::time::Duration;

use crate::{
    Answer, Approval, BoxError, Client, Error, Ledger, Progress, Question, Reply, Restart,
    ServerConfig, Tool,
};

/// What the generated client `B` derefs to: a [`Client`] whose settings give a `B` again.
///
/// They are here and not on `B`, so that a new one never takes the name of a tool. Where a tool has
/// such a name, the tool wins, and [`Typed::configure`] reaches the setting.
pub struct Typed<B> {
    client: Client,
    bindings: PhantomData<fn() -> B>,
}

/// Repeats methods of [`Client`] that return a client.
macro_rules! forward {
    ($(
        $method:ident $(<$future:ident>)? ($($parameter:ident: $ty:ty),*) $(-> $output:ty)?;
    )*) => {$(
        #[doc = concat!("As [`Client::", stringify!($method), "`].")]
        #[must_use]
        pub fn $method $(<$future: Future<Output = $output> + Send + 'static>)? (
            &self,
            $($parameter: $ty),*
        ) -> B {
            self.client.$method($($parameter),*).into()
        }
    )*};
}

impl<B: From<Client>> Typed<B> {
    /// Calls the tool that `arguments` belongs to, which has to be one of this server's.
    pub fn call<T: Tool<B>>(
        &self,
        arguments: T,
    ) -> impl Future<Output = Result<Reply<T::Output>, Error>> + Send {
        self.client.call_typed(arguments)
    }

    /// Changes the client inside, for settings that have no method here.
    #[must_use]
    pub fn configure(&self, change: impl FnOnce(&Client) -> Client) -> B {
        change(&self.client).into()
    }

    forward! {
        with_config(config: ServerConfig);
        with_timeout(limit: Duration);
        with_max_timeout(limit: Duration);
        with_startup_timeout(limit: Duration);
        with_shutdown_timeout(limit: Duration);
        with_ledger(ledger: Ledger);
        with_refusals(patience: Duration);
        read_only();
        without_restart();
        on_restart(hook: impl Fn(Restart) + Send + Sync + 'static);
        on_progress(hook: impl Fn(Progress) + Send + Sync + 'static);
        on_approval<F>(hook: impl Fn(Approval) -> F + Send + Sync + 'static)
            -> Result<bool, BoxError>;
        on_question<F>(hook: impl Fn(Question) -> F + Send + Sync + 'static) -> Answer;
    }
}

impl<B> From<Client> for Typed<B> {
    fn from(client: Client) -> Self {
        Self { client, bindings: PhantomData }
    }
}

impl<B> Deref for Typed<B> {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl<B> Clone for Typed<B> {
    fn clone(&self) -> Self {
        self.client.clone().into()
    }
}

impl<B> fmt::Debug for Typed<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.client.fmt(f)
    }
}
