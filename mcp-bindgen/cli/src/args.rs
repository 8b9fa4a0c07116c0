//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, Subcommand};

use crate::setup::Editor;

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum Cargo {
    McpBindgen(Cli),
}

/// Typed Rust bindings for MCP servers
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 fine; 1 the answer is no; 2 it could not be done.")]
pub struct Cli {
    /// Read servers from this file, in place of the project's .mcp.json
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

fn example(arguments: &str) -> String {
    format!("Example:\n  cargo mcp-bindgen {arguments}")
}

#[derive(Subcommand)]
pub enum Command {
    /// List the servers, lock what they offer, and write the crate
    #[command(after_help = example("generate"))]
    Generate(Generate),
    /// Compare the servers with the lock, and the lock with the crate
    #[command(after_help = example("check --strict"))]
    Check(Check),
    /// Print the names of the bound tools
    #[command(after_help = example("list github"))]
    List {
        /// Only this server's
        server: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Find tools by their names, descriptions and arguments
    #[command(after_help = example("search create issue"))]
    Search {
        /// What the tool should do
        #[arg(required = true)]
        words: Vec<String>,
        /// The most tools to print
        #[arg(long, default_value_t = 5, value_name = "COUNT")]
        limit: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a tool's file
    #[command(after_help = example("show github create_issue"))]
    Show {
        /// The server's name, or its module's
        server: String,
        /// The tool's name, or its method's; or `types` for the shared types
        tool: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Call one tool, and print its result
    #[command(after_help = example("call filesystem read_text_file path=README.md head=5"))]
    Call(Call),
    /// Drop the output type that `call --learn` inferred for a tool
    #[command(after_help = example("forget time get_current_time"))]
    Forget {
        /// The server's name, or its module's
        server: String,
        /// The tool's name, or its method's
        tool: String,
    },
    /// Compile and run a Rust snippet against the bindings. This is not a sandbox
    #[command(after_help = example("run --timeout 60 triage.rs"))]
    Run(Run),
    /// Add a server to .mcp.json
    #[command(after_help = example(
        "add git -- uvx mcp-server-git\n  cargo mcp-bindgen add docs --url https://example.com/mcp"
    ))]
    Add(Add),
    /// Bring servers in from editors and other agents. Nothing is started
    #[command(after_help = example("import --from cursor github"))]
    Import(Import),
    /// Log in to a hosted server, with OAuth
    #[command(after_help = example("login notion"))]
    Login {
        /// The server's name
        server: String,
        /// Print the URL, and don't open it
        #[arg(long)]
        no_browser: bool,
    },
    /// Forget a hosted server's tokens
    #[command(after_help = example("logout notion"))]
    Logout {
        /// The server's name
        server: String,
    },
    /// Print a shell's completions for `cargo-mcp-bindgen`
    #[command(after_help = example(
        "completions bash > ~/.local/share/bash-completion/completions/cargo-mcp-bindgen"
    ))]
    Completions { shell: clap_complete::Shell },
}

/// What decides the crate's place and text.
#[derive(Args)]
pub struct Target {
    /// The crate's folder [default: mcp-servers]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Inputs derive Deserialize too
    #[arg(long)]
    pub deserialize_inputs: bool,
}

#[derive(Args)]
pub struct Generate {
    /// Use the lock, and start nothing
    #[arg(long, conflicts_with = "catalog")]
    pub offline: bool,
    /// Bind a saved tools/list answer, as the server that the file's stem names (repeatable)
    #[arg(long, value_name = "FILE")]
    pub catalog: Vec<PathBuf>,
    /// Remove the lock and the files of each server that has left the config
    #[arg(long, conflicts_with_all = ["offline", "catalog"])]
    pub prune: bool,
    /// Also lock the servers in your own config file, even over the project's locks of those names
    #[arg(long, conflicts_with_all = ["offline", "catalog"])]
    pub personal: bool,
    /// Go on where another argument takes a parameter's place in `new`
    #[arg(long, conflicts_with = "offline")]
    pub accept_arguments: bool,
    /// Write the lock and no crate, for build.rs or the macro
    #[arg(long, conflicts_with_all = ["out", "runtime_path"])]
    pub lock_only: bool,
    #[command(flatten)]
    pub target: Target,
    /// Depend on the runtime in this folder, in place of the command's own copy
    #[arg(long, value_name = "DIR")]
    pub runtime_path: Option<PathBuf>,
    /// Write each tool's file and types, the warnings and the changes to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Print that report
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Check {
    /// Compare only the lock with the crate
    #[arg(long)]
    pub offline: bool,
    /// Fail on harmless changes too
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub target: Target,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Call {
    /// The server's name
    pub server: String,
    /// The tool's name
    pub tool: String,
    /// A JSON object, `-` to read one from stdin, or key=value pairs
    pub arguments: Vec<String>,
    /// How long the server may take to start, and then to answer
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Learn the tool's output type from this reply
    #[arg(long)]
    pub learn: bool,
    /// Let a tool of an untrusted server write
    #[arg(long)]
    pub approve: bool,
    /// Print the whole result, as the server sent it
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Run {
    /// The body of an async function, or a whole program; `-` reads stdin
    pub file: PathBuf,
    /// End the snippet and its servers after this long. Compiling doesn't count
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Arguments for the snippet
    #[arg(last = true)]
    pub arguments: Vec<String>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("endpoint").required(true).args(["url", "command"])))]
pub struct Add {
    /// What to call the server
    pub name: String,
    /// The address of a streamable HTTP server
    #[arg(long)]
    pub url: Option<String>,
    /// A header for that server (repeatable)
    #[arg(long, value_name = "NAME: VALUE", conflicts_with = "command")]
    pub header: Vec<String>,
    /// A variable for the command (repeatable)
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "url")]
    pub env: Vec<String>,
    /// The command of a stdio server
    #[arg(last = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct Import {
    /// The servers to bring in [default: all]
    pub servers: Vec<String>,
    /// Look only at this program's files (repeatable)
    #[arg(long, value_name = "PROGRAM")]
    pub from: Vec<Editor>,
    /// Say what would be added, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = duration.or_else(|| humantime::parse_duration(text).ok());
    duration.filter(|time| !time.is_zero()).ok_or("expected seconds above zero, or a time like 2m")
}
