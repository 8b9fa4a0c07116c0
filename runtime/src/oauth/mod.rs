//! OAuth, on rmcp's `auth`: stored tokens as a server's credentials.

mod callback;
mod error;
mod flows;
mod http;
mod provider;
mod store;

pub use self::flows::Flows;
pub use self::provider::Settings;
pub use self::store::Store;
