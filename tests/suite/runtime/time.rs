use std::sync::{Arc, Mutex};
use std::time::Duration;

use mcp_bindgen_runtime::{ErrorKind, Outcome, Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::Mock;
use mcp_bindgen_tests::process::until;

use super::{assert_works, failure, perform};

fn hang() -> Value {
    json!([{ "sleep": 600_000 }])
}

/// Progress every 100 ms for three seconds, and then an answer.
fn slow_but_alive() -> Value {
    let steps = (1..=30).flat_map(|done| [json!({ "sleep": 100 }), json!({ "progress": done })]);
    steps.chain([json!({ "text": "done" })]).collect()
}

async fn assert_cancelled(mock: &Mock) {
    until("the server is told", || !mock.got("notifications/cancelled").is_empty()).await;
    assert_eq!(
        mock.got("notifications/cancelled")[0]["params"]["requestId"],
        mock.got("tools/call")[0]["id"]
    );
}

#[tokio::test]
async fn a_timeout_cancels_on_the_server_and_leaves_it_usable() {
    let mock = Mock::default();
    let client = mock.client_with(json!({ "timeout": "500ms" }));
    assert_has(
        failure(perform(&client, hang()).await, ErrorKind::Timeout, Outcome::Unknown),
        &["500ms", "\"timeout\""],
    );
    assert_cancelled(&mock).await;
    assert_works(&client.with_timeout(Duration::MAX)).await;
    assert_eq!(mock.pids().len(), 1);
}

#[tokio::test]
async fn a_dropped_call_cancels_on_the_server() {
    let mock = Mock::default();
    let client = mock.client();
    tokio::select! {
        _ = perform(&client, hang()) => unreachable!(),
        () = until("the call arrives", || !mock.got("tools/call").is_empty()) => {}
    }
    assert_cancelled(&mock).await;
}

#[tokio::test]
async fn progress_comes_in_order_and_extends_a_call() {
    let (mock, seen) = (Mock::default(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    let client = mock.client_with(json!({ "timeout": 2000, "maxTimeout": 60_000 }));
    let client = client.on_progress(move |progress| log.lock().unwrap().push(progress.done));
    assert_eq!(perform(&client, slow_but_alive()).await.unwrap().text(), "done");
    assert_eq!(*seen.lock().unwrap(), (1..=30).map(f64::from).collect::<Vec<_>>());
}

#[tokio::test]
async fn progress_stops_at_the_maximum_and_a_lone_limit_is_hard() {
    let mock = Mock::default();
    let limited = mock.client().with_timeout(Duration::from_millis(1500));
    let extended = limited.with_max_timeout(Duration::from_secs(2));
    let (hard, most) =
        tokio::join!(perform(&limited, slow_but_alive()), perform(&extended, slow_but_alive()));
    assert_has(failure(hard, ErrorKind::Timeout, Outcome::Unknown), &["1.5s"]);
    assert_has(failure(most, ErrorKind::Timeout, Outcome::Unknown), &["2s", "maxTimeout"]);
}

#[tokio::test]
async fn close_ends_calls_in_flight_and_later_ones() {
    let mock = Mock::default();
    let client = mock.client();
    let (in_flight, ()) = tokio::join!(perform(&client, hang()), async {
        until("the call arrives", || !mock.got("tools/call").is_empty()).await;
        client.close().await;
    });
    failure(in_flight, ErrorKind::Closed, Outcome::Unknown);
    failure(perform(&client, hang()).await, ErrorKind::Closed, Outcome::NotSent);
}

#[tokio::test]
async fn calls_run_concurrently_on_one_connection() {
    let mock = Mock::default();
    let client = mock.client();
    tokio::select! {
        biased;
        _ = perform(&client, hang()) => unreachable!(),
        () = assert_works(&client) => {}
    }
    assert_eq!((mock.pids().len(), mock.got("tools/call").len()), (1, 2));
}

#[tokio::test]
async fn a_call_that_times_out_in_the_queue_is_never_sent() {
    let mock = Mock::default();
    let client = mock.client();
    assert_works(&client).await;
    let pid = mock.pids()[0];
    mcp_bindgen_tests::process::signal("STOP", pid);
    let blocker = client.call_json("big", json!({ "text": "x".repeat(4 << 20) }));
    let (blocker, ()) = tokio::join!(blocker, async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let queued =
            client.with_timeout(Duration::from_millis(100)).call_json("queued", json!({})).await;
        failure(queued, ErrorKind::Timeout, Outcome::NotSent);
        mcp_bindgen_tests::process::signal("CONT", pid);
    });
    blocker.unwrap();
    assert_works(&client).await;
    assert!(mock.got("tools/call").iter().all(|call| call["params"]["name"] != "queued"));
}

#[tokio::test]
async fn a_burst_of_progress_arrives_whole() {
    let (mock, seen) = (Mock::default(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    let client = mock.client().on_progress(move |report| log.lock().unwrap().push(report.done));
    let params = r#"{"progressToken":"$ID","progress":$N}"#;
    let report =
        format!(r#"{{"jsonrpc":"2.0","method":"notifications/progress","params":{params}}}"#);
    perform(&client, json!([{ "repeat": [20_000, report + "\n"] }, { "text": "" }])).await.unwrap();
    assert_eq!(*seen.lock().unwrap(), Vec::from_iter((0..20_000).map(f64::from)));
}
