//! Calls, against plain rmcp.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use mcp_bindgen_tests::scratch::run;

use crate::myself;
use crate::table::{Comparison, bytes, rate, row, seconds, side_by_side};
use crate::worker::{Job, Through};

const ROUNDS: usize = 15;

/// CPU time and wall time for each call, and peak memory.
fn compare(ours: &Job) -> [Comparison; 3] {
    let work = |job: &Job| {
        let printed =
            run(Command::new(myself()).args(["work", &serde_json::to_string(job).unwrap()]), "")
                .ok();
        serde_json::from_str(&printed).unwrap()
    };
    side_by_side(ROUNDS, || work(&Job { through: Through::Rmcp, ..ours.clone() }), || work(ours))
}

fn job(payload: &str, batches: usize) -> Job {
    Job { payload: payload.into(), batches, at_once: 1, ..Job::default() }
}

pub fn stdio() {
    let jobs = [
        ("tiny calls in turn", job("rows:0", 5000)),
        (
            "tiny calls in turn, multi-threaded runtime",
            Job { threads: true, ..job("rows:0", 5000) },
        ),
        ("64 tiny calls at once", Job { at_once: 64, ..job("rows:0", 200) }),
        ("10 KB results", job("rows:10000", 1000)),
        ("1 MB results", job("rows:1000000", 10)),
        ("1 MB results, with a text copy", job("copied:1000000", 10)),
        ("1 MB results, all unions", job("events:1000000", 10)),
        ("1 MB of arguments", Job { argument_bytes: 1_000_000, ..job("rows:0", 10) }),
        ("tiny blocking calls", Job { through: Through::Blocking, ..job("rows:0", 5000) }),
        ("1 MB results, blocking", Job { through: Through::Blocking, ..job("rows:1000000", 10) }),
        ("tiny toolbox calls", Job { through: Through::Toolbox, ..job("rows:0", 5000) }),
        ("1 MB results, toolbox", Job { through: Through::Toolbox, ..job("rows:1000000", 10) }),
    ];
    for (name, job) in jobs {
        row(&format!("stdio CPU a call: {name}"), compare(&job)[0], seconds);
    }
    let [cpu, _, memory] = compare(&job("rows:10000000", 3));
    row("stdio CPU a call: 10 MB results", cpu, seconds);
    row("stdio peak memory: 10 MB results", memory, bytes);
}

pub fn http() {
    let rows = [
        ("tiny, JSON", job("rows:0", 2000), "json"),
        ("tiny, SSE", job("rows:0", 2000), "sse"),
        ("16 tiny at once, JSON", Job { at_once: 16, ..job("rows:0", 200) }, "json"),
        ("16 tiny at once, SSE", Job { at_once: 16, ..job("rows:0", 200) }, "sse"),
        ("tiny, SSE, from a server without TCP_NODELAY", job("rows:0", 5000), "nagle"),
        ("1 MB, JSON", job("rows:1000000", 10), "json"),
        ("1 MB, SSE", job("rows:1000000", 10), "sse"),
    ];
    for (name, job, framing) in rows {
        let mut server = Command::new(myself());
        server.args(["serve-http", &job.payload, framing]).stdout(Stdio::piped());
        let mut server = server.spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().map(Result::unwrap);
        let [_, wall, _] = compare(&Job { url, ..job });
        row(&format!("HTTP calls: {name}"), wall, rate);
        server.kill().and_then(|()| server.wait()).unwrap();
    }
}
