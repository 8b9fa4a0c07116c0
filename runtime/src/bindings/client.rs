//! The part of a generated client that is the same for every server.

/// Declares `Client`: a [`crate::Client`] that each tool's file adds a method to.
///
/// `config` is the project's config file, from the folder of the crate's manifest. `definitions`
/// is expanded only under the feature `agent`.
///
/// ```
/// mcp_bindgen_runtime::client! {
///     server: "tracker",
///     config: "../.mcp.json",
///     tools: [],
/// }
///
/// let tracker = Client::new();
/// ```
#[macro_export]
macro_rules! client {
    (
        server: $server:literal, config: $config:literal, tools: [$($tool:ty),* $(,)?]
        $(, definitions: $definitions:expr)? $(,)?
    ) => {
        /// A client of this server. Clones share one connection, and calls run concurrently.
        ///
        /// Settings such as `with_timeout` come from the type that it derefs to.
        #[derive(Debug, Clone)]
        pub struct Client($crate::Typed<Client>);

        impl Client {
            /// Does no I/O: the first call connects.
            pub fn new() -> Self {
                let config = ::std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join($config);
                $crate::Client::in_project($server, config).into()
            }
        }

        impl Default for Client {
            fn default() -> Self {
                Self::new()
            }
        }

        impl From<$crate::Client> for Client {
            fn from(client: $crate::Client) -> Self {
                Self(client.into())
            }
        }

        impl AsRef<$crate::Client> for Client {
            fn as_ref(&self) -> &$crate::Client {
                &self.0
            }
        }

        impl ::std::ops::Deref for Client {
            type Target = $crate::Typed<Client>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl $crate::Bindings for Client {
            const SERVER: &'static str = $server;
            const TOOLS: &'static [&'static $crate::Spec] =
                &[$(<$tool as $crate::Tool<Client>>::SPEC),*];
            $($crate::__private::if_agent! {
                const DEFINITIONS: ::std::option::Option<&'static str> =
                    ::std::option::Option::Some($definitions);
            })?
        }
    };
}

/// Keeps its contents only where the feature `agent` is on.
#[cfg(feature = "agent")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_agent {
    ($($item:tt)*) => { $($item)* };
}

/// Keeps its contents only where the feature `agent` is on.
#[cfg(not(feature = "agent"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_agent {
    ($($item:tt)*) => {};
}

/// Makes a struct the arguments of a tool of the `Client` in scope.
///
/// After the tool's name on the wire come the methods of [`crate::Spec`] that describe it.
///
/// ```
/// use mcp_bindgen_runtime::prelude::*;
///
/// mcp::input! {
///     pub struct CountIssues {}
/// }
///
/// mcp::tool!(CountIssues -> u64 = "count_issues", read_only);
/// mcp::client! { server: "tracker", config: "../.mcp.json", tools: [CountIssues] }
///
/// assert_eq!(<CountIssues as mcp::Tool<Client>>::SPEC.name(), "count_issues");
/// ```
#[macro_export]
macro_rules! tool {
    (
        $arguments:ident $(-> $output:ty)? = $name:literal
        $(, $fact:ident $(($detail:expr))?)* $(,)?
    ) => {
        impl $crate::Tool<Client> for $arguments {
            type Output = ($($output)?);
            const SPEC: &$crate::Spec = &$crate::Spec::new($name) $(.$fact($($detail)?))*;

            $crate::__private::if_from_json! {{
                #[inline]
                fn from_json(json: &str) -> ::std::result::Result<Self, $crate::serde_json::Error> {
                    $crate::__private::de::arguments(json)
                }
            } else {}}
        }
    };
}
