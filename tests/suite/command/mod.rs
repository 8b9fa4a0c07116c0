//! `cargo mcp-bindgen`, as a process.

mod browse;
mod call;
mod check;
mod generate;
mod learn;
mod locks;
mod run;
mod setup;
