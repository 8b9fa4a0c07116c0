//! Calls from 64 tasks while the server is killed at random.
//!
//! `CHAOS_CALLS` sets how many, and `CHAOS_SEED` which.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mcp_bindgen_runtime::{Client, ErrorKind, Outcome, json};
use mcp_bindgen_tests::mock::{Mock, tool};
use mcp_bindgen_tests::process::{assert_all_end, eventually, signal};

const TASKS: u64 = 64;
const CALLS_PER_KILL: u64 = 500;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn descriptors() -> usize {
    std::fs::read_dir("/dev/fd").unwrap().count()
}

fn resident_kib() -> u64 {
    let ps = std::process::Command::new("ps")
        .args(["-o", "rss=", "-p", &std::process::id().to_string()])
        .output();
    String::from_utf8(ps.unwrap().stdout).unwrap().trim().parse().unwrap()
}

/// Whether each of its calls was a write, and what came of it.
async fn caller(
    client: Client,
    task: u64,
    calls: u64,
    seed: u64,
    done: Arc<AtomicU64>,
) -> Vec<(bool, Outcome)> {
    let (read, write) = (tool("readOnlyHint"), tool("destructiveHint"));
    let mut random = fastrand::Rng::with_seed(seed + task);
    let mut outcomes = Vec::with_capacity(calls as usize);
    for number in 0..calls {
        let (id, writes) = (task * calls + number, random.bool());
        let result =
            client.call_listed(if writes { &write } else { &read }, json!({ "id": id })).await;
        let outcome = match result {
            Ok(reply) => {
                assert_eq!(reply.value()["id"], id, "a reply reached another caller");
                Outcome::Ran
            }
            Err(error) => {
                assert!(
                    matches!(error.kind(), ErrorKind::Disconnected | ErrorKind::Connect),
                    "{error:?}"
                );
                error.outcome()
            }
        };
        outcomes.push((writes, outcome));
        done.fetch_add(1, Ordering::Relaxed);
    }
    outcomes
}

#[test]
fn no_write_runs_twice_and_nothing_leaks() {
    let (each, seed) = (setting("CHAOS_CALLS", 12_800).div_ceil(TASKS), setting("CHAOS_SEED", 1));
    let total = each * TASKS;
    let mock = Mock::default();
    // The shell notes the server's id where the killer finds it without reading the journal.
    let entry = mock.entry(json!({}));
    let script = r#"echo $$ > "$1/new"; mv "$1/new" "$1/pid"; exec "$0" "$1""#;
    let client = mock.client_with(
        json!({ "command": "sh", "args": ["-c", script, entry["command"], entry["args"][0]] }),
    );
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (descriptors_before, started, done) =
        (descriptors(), Instant::now(), Arc::new(AtomicU64::new(0)));
    let tasks: Vec<_> = (0..TASKS)
        .map(|task| runtime.spawn(caller(client.clone(), task, each, seed, done.clone())))
        .collect();

    let mut random = fastrand::Rng::with_seed(seed);
    let (mut next_kill, mut kills, mut warm) = (CALLS_PER_KILL, 0, None);
    while !tasks.iter().all(|task| task.is_finished()) {
        let so_far = done.load(Ordering::Relaxed);
        let pid_file = mock.folder().join("pid");
        if so_far >= next_kill
            && let Ok(pid) = std::fs::read_to_string(&pid_file)
        {
            std::fs::remove_file(pid_file).unwrap();
            signal("KILL", pid.trim());
            (kills, next_kill) =
                (kills + 1, so_far + random.u64(CALLS_PER_KILL / 2..CALLS_PER_KILL * 3 / 2));
        }
        if so_far > total / 4 {
            warm.get_or_insert_with(resident_kib);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let (warm, last, wall) = (warm.unwrap(), resident_kib(), started.elapsed());
    let outcomes: Vec<_> =
        tasks.into_iter().flat_map(|task| runtime.block_on(task).unwrap()).collect();
    runtime.block_on(client.close());

    let mut received = HashMap::<u64, usize>::new();
    for call in mock.got("tools/call") {
        *received.entry(call["params"]["arguments"]["id"].as_u64().unwrap()).or_default() += 1;
    }
    for (id, &(writes, outcome)) in (0..).zip(&outcomes) {
        let times = received.get(&id).copied().unwrap_or(0);
        assert!(!writes || times <= 1, "write {id} arrived {times} times");
        assert!(
            outcome != Outcome::NotSent || times == 0,
            "call {id} arrived, and was reported as not sent"
        );
        assert!(
            outcome != Outcome::Ran || times > 0,
            "call {id} never arrived, and was reported as run"
        );
    }
    let count = |wanted| outcomes.iter().filter(|(_, outcome)| *outcome == wanted).count();
    println!(
        "{total} calls in {wall:.1?}, {kills} kills: {} ran, {} unknown, {} not sent; \
         memory {warm} KiB at a quarter, {last} KiB at the end",
        count(Outcome::Ran),
        count(Outcome::Unknown),
        count(Outcome::NotSent)
    );
    assert_eq!(outcomes.len() as u64, total);
    assert!(kills >= 5 && count(Outcome::Unknown) > 0, "the run was too calm to prove anything");
    assert!(last < warm + 4096, "memory grew from {warm} KiB to {last} KiB");
    assert_all_end(&mock.pids());
    eventually("every descriptor is closed", || descriptors() <= descriptors_before);
}
