//! The part of a generated client that is the same for every server.

/// Declares `Client`: a [`crate::Client`] that each tool's file adds a method to.
///
/// `config` is the project's config file, from the folder of the crate's manifest.
#[doc(hidden)]
#[macro_export]
macro_rules! client {
    (server: $server:literal, config: $config:literal, tools: [$($tool:ty),* $(,)?] $(,)?) => {
        /// A client of this server. Clones share one connection, and calls run concurrently.
        #[derive(Debug, Clone)]
        pub struct Client($crate::Client);

        impl Client {
            /// Does no I/O: the first call connects.
            pub fn new() -> Self {
                let config = ::std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join($config);
                Self($crate::Client::in_project($server, config))
            }

            /// Changes the runtime's client inside, for settings that have no method here.
            #[must_use]
            pub fn configure(
                &self,
                change: impl FnOnce(&$crate::Client) -> $crate::Client,
            ) -> Self {
                Self(change(&self.0))
            }

            $crate::forward! {
                /// A client of the server that `config` describes, with a connection of its own.
                with_config(config: $crate::ServerConfig);
                /// A clone whose calls fail after `limit`.
                with_timeout(limit: ::std::time::Duration);
                /// A clone whose calls progress can keep alive, up to `limit`.
                with_max_timeout(limit: ::std::time::Duration);
                /// A clone that gives the server `limit` to start.
                with_startup_timeout(limit: ::std::time::Duration);
                /// A clone that gives the server `limit` to exit when it is closed.
                with_shutdown_timeout(limit: ::std::time::Duration);
                /// A clone that records each call.
                with_ledger(ledger: $crate::Ledger);
                /// A clone that turns refusals into errors, and waits up to `patience` if asked.
                with_refusals(patience: ::std::time::Duration);
                /// A clone that refuses every tool that isn't read-only.
                read_only();
                /// A clone that reports progress to `hook`.
                on_progress(hook: impl Fn($crate::Progress) + Send + Sync + 'static);
                /// A clone that asks `hook` before an untrusted server's tool may write.
                on_approval<__F>(hook: impl Fn($crate::Approval) -> __F + Send + Sync + 'static)
                    -> ::std::result::Result<bool, $crate::BoxError>;
                /// A client, with a connection of its own, that answers the server's questions.
                on_question<__F>(hook: impl Fn($crate::Question) -> __F + Send + Sync + 'static)
                    -> $crate::Answer;
            }
        }

        impl Default for Client {
            fn default() -> Self {
                Self::new()
            }
        }

        impl From<$crate::Client> for Client {
            fn from(client: $crate::Client) -> Self {
                Self(client)
            }
        }

        impl AsRef<$crate::Client> for Client {
            fn as_ref(&self) -> &$crate::Client {
                &self.0
            }
        }

        impl ::std::ops::Deref for Client {
            type Target = $crate::Client;

            fn deref(&self) -> &$crate::Client {
                &self.0
            }
        }

        impl $crate::Bindings for Client {
            const SERVER: &'static str = $server;
            const TOOLS: &'static [&'static $crate::Spec] =
                &[$(<$tool as $crate::Tool<Client>>::SPEC),*];
        }
    };
}

/// Makes a struct the arguments of a tool of the `Client` in scope.
///
/// After the tool's name on the wire come the methods of [`crate::Spec`] that describe it.
#[doc(hidden)]
#[macro_export]
macro_rules! tool {
    (
        $arguments:ident $(-> $output:ty)? = $name:literal
        $(, $fact:ident $(($detail:expr))?)* $(,)?
    ) => {
        impl $crate::Tool<Client> for $arguments {
            type Output = ($($output)?);
            const SPEC: &$crate::Spec = &$crate::Spec::new($name) $(.$fact($($detail)?))*;
        }
    };
}

/// Repeats methods of [`crate::Client`] that return a client, so that they return the wrapper.
#[doc(hidden)]
#[macro_export]
macro_rules! forward {
    ($(
        $(#[$doc:meta])*
        $method:ident $(<$future:ident>)? ($($parameter:ident: $ty:ty)?) $(-> $output:ty)?;
    )*) => {$(
        $(#[$doc])*
        #[inline]
        #[must_use]
        pub fn $method $(<$future: ::std::future::Future<Output = $output> + Send + 'static>)? (
            &self,
            $($parameter: $ty)?
        ) -> Self {
            Self(self.0.$method($($parameter)?))
        }
    )*};
}
