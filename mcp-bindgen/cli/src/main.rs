//! `cargo mcp-bindgen`.

#![forbid(unsafe_code)]

mod args;
mod browse;
mod call;
mod changes;
mod check;
mod configured;
mod context;
mod generate;
mod learn;
mod listing;
mod login;
mod output;
mod run;
mod runtime_copy;
mod search;
mod setup;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::args::{Cargo, Cli, Command};
use self::context::Context;

/// The exit status for "the answer is no".
const NO: u8 = 1;
/// The exit status for "it could not be done".
const FAILED: u8 = 2;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // Cargo passes the subcommand's name, and someone who runs this directly doesn't.
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_none_or(|first| first != "mcp-bindgen") {
        arguments.insert(arguments.len().min(1), "mcp-bindgen".into());
    }
    let Cargo::McpBindgen(cli) = Cargo::parse_from(arguments);
    ExitCode::from(dispatch(cli).await.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        FAILED
    }))
}

async fn dispatch(Cli { config, command }: Cli) -> Result<u8> {
    let context = || Context::find(config.as_deref());
    match command {
        Command::Generate(args) => generate::generate(context()?.with(&args.target), args).await,
        Command::Check(args) => check::check(&context()?.with(&args.target), args).await,
        Command::List { server, json } => browse::list(&context()?, server.as_deref(), json),
        Command::Search { words, limit, json } => search::search(&context()?, &words, limit, json),
        Command::Show { server, tool, json } => browse::show(&context()?, &server, &tool, json),
        Command::Call(args) => call::call(&context()?, args).await,
        Command::Forget { server, tool } => learn::forget(&context()?, &server, &tool),
        Command::Run(args) => run::run(&context()?, args).await,
        Command::Add(args) => setup::add(&context()?, args),
        Command::Import(args) => setup::import(&context()?, &args),
        Command::Login { server, no_browser } => {
            login::login(&context()?, &server, no_browser).await
        }
        Command::Logout { server } => login::logout(&context()?, &server).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            let mut command = Cli::command().name("cargo-mcp-bindgen");
            clap_complete::generate(shell, &mut command, "cargo-mcp-bindgen", &mut script);
            output::print(String::from_utf8_lossy(&script))
        }
    }
}
