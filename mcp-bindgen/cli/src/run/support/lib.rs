//! What every snippet links to. tokio's generics are compiled here, once.
//!
//! This folder is a crate of its own, which `run` writes to the user's cache and builds there.

pub mod last;
pub mod nested;
mod printed;
pub mod unused;

use std::error::Error;
use std::pin::Pin;
use std::process::ExitCode;

use mcp_servers::mcp::{Content, Reply, Value};

pub mod prelude {
    pub use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
    pub use std::time::Duration;

    pub use futures::future::{join_all, try_join_all};
    pub use futures::{StreamExt, TryStreamExt};
    pub use mcp_servers::mcp::{Value, json, object};
    pub use mcp_servers::*;
    pub use tokio::{join, try_join};
}

pub fn run(snippet: Pin<Box<dyn Future<Output = Result<(), Box<dyn Error>>>>>) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(snippet)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
