//! One side of one measure of calls, in a process of its own.

use std::hint::black_box;
use std::time::Instant;

use futures_util::future::join_all;
use mcp_bindgen_runtime::agent::Toolbox;
use mcp_bindgen_runtime::{Blocking, ServerConfig};
use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::canned;

mcp_bindgen_macros::mcp_server!(bound, catalog = "tools.json");

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub through: Through,
    /// What a stdio server answers with, if there is no `url`.
    pub payload: String,
    pub url: Option<String>,
    pub argument_bytes: usize,
    pub at_once: usize,
    pub batches: usize,
    pub threads: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Through {
    Rmcp,
    #[default]
    Bindings,
    Blocking,
    Toolbox,
}

/// The types that a user of plain rmcp would write.
#[derive(Deserialize)]
struct Rows<T> {
    rows: Vec<T>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    id: i64,
    title: String,
    score: f64,
    open: bool,
    tags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Event {
    Push { id: i64, title: String },
    Vote { score: Score },
    Label { tags: Vec<String> },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Score {
    Number(f64),
    Text(String),
}

/// Prints this process's CPU time and wall time for each call, and its peak memory.
pub fn work(job: &Job) {
    let config = match &job.url {
        Some(url) => ServerConfig::url(url),
        None => ServerConfig::command(crate::myself().to_string_lossy())
            .args(["serve-stdio", &job.payload]),
    };
    let client = bound::Client::new().with_config(config);
    let mut runtime = if job.threads {
        tokio::runtime::Builder::new_multi_thread()
    } else {
        tokio::runtime::Builder::new_current_thread()
    };
    let runtime = runtime.enable_all().build().unwrap();
    let events = job.payload.starts_with("events");

    match job.through {
        Through::Rmcp => runtime.block_on(plain_rmcp(job, events)),
        Through::Bindings if events => {
            runtime.block_on(measure(job, async || {
                client.events(bound::Events::new()).await.unwrap().rows.len()
            }));
        }
        Through::Bindings => {
            let rows: Vec<bound::rows::Row> =
                serde_json::from_value(canned::rows(job.argument_bytes).into()).unwrap();
            // The call takes its arguments, so a caller that keeps its data pays for a copy.
            let arguments = || bound::Rows {
                rows: (!rows.is_empty()).then(|| rows.clone()),
                ..bound::Rows::new("q")
            };
            runtime.block_on(measure(job, async || {
                client.rows(arguments()).await.unwrap().rows.len()
            }));
        }
        Through::Blocking => {
            let client = Blocking::new(client).unwrap();
            let call = async || client.call(bound::Rows::new("q")).unwrap().rows.len();
            futures_util::FutureExt::now_or_never(measure(job, call)).unwrap();
        }
        Through::Toolbox => {
            let toolbox = Toolbox::new().with_bindings(&client);
            let call = async || {
                toolbox
                    .call("mcp__bound__rows", json!({ "query": "q" }))
                    .await
                    .unwrap()
                    .json::<Rows<Row>>()
                    .unwrap()
                    .rows
                    .len()
            };
            runtime.block_on(measure(job, call));
        }
    }
}

async fn plain_rmcp(job: &Job, events: bool) {
    let client = match &job.url {
        Some(url) => ().serve(StreamableHttpClientTransport::from_uri(&**url)).await.unwrap(),
        None => {
            let mut server = tokio::process::Command::new(crate::myself());
            server.args(["serve-stdio", &job.payload]);
            ().serve(TokioChildProcess::new(server).unwrap()).await.unwrap()
        }
    };
    let rows: Vec<Row> = serde_json::from_value(canned::rows(job.argument_bytes).into()).unwrap();
    let call = async || {
        let arguments = if rows.is_empty() {
            json!({ "query": "q" })
        } else {
            json!({ "query": "q", "rows": rows })
        };
        let Value::Object(arguments) = arguments else { unreachable!() };
        let result =
            client.call_tool(CallToolRequestParams::new("rows").with_arguments(arguments)).await;
        let output = result.unwrap().structured_content.unwrap();
        match events {
            true => serde_json::from_value::<Rows<Event>>(output).unwrap().rows.len(),
            false => serde_json::from_value::<Rows<Row>>(output).unwrap().rows.len(),
        }
    };
    measure(job, call).await;
    client.cancel().await.unwrap();
}

async fn measure(job: &Job, call: impl AsyncFn() -> usize) {
    let cpu = || {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    call().await;
    let (cpu_before, started) = (cpu(), Instant::now());
    for _ in 0..job.batches {
        match job.at_once {
            1 => drop(black_box(call().await)),
            many => drop(black_box(join_all((0..many).map(|_| call())).await)),
        }
    }
    let calls = (job.batches * job.at_once) as f64;
    println!(
        "{}",
        json!([
            (cpu() - cpu_before) / calls,
            started.elapsed().as_secs_f64() / calls,
            peak_memory("self").unwrap_or(0.0)
        ])
    );
}

/// In bytes, from Linux's `/proc`.
pub fn peak_memory(process: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}

/// Starts a server, lists it and closes it, with plain rmcp.
#[tokio::main(flavor = "current_thread")]
pub async fn list(command: &[&str]) {
    let mut server = tokio::process::Command::new(command[0]);
    server.args(&command[1..]);
    let client = ().serve(TokioChildProcess::new(server).unwrap()).await.unwrap();
    black_box(client.list_all_tools().await.unwrap());
    client.cancel().await.unwrap();
}
