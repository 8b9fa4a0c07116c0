//! Servers that never stop, or never read. It is one test, because it watches the process's memory.

use std::time::Duration;

use futures_util::FutureExt;
use mcp_bindgen_runtime::{ErrorKind, Outcome, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, doing};
use mcp_bindgen_tests::process::{resident_kib, signal};

/// Each flood brings several times this.
const MAX_GROWTH_KIB: u64 = 150 << 10;

#[tokio::test]
async fn memory_stays_bounded() {
    let before = resident_kib();
    let assert_bounded = |what: &str| {
        let growth = resident_kib().saturating_sub(before);
        assert!(growth < MAX_GROWTH_KIB, "{what} took {growth} KiB");
    };

    let mock = Mock::default();
    let client = mock.client().with_timeout(Duration::MAX);
    let ping = "{\"jsonrpc\":\"2.0\",\"id\":\"$N\",\"method\":\"ping\"}\n";
    let pings = json!([{ "repeat": [200_000, ping] }, { "text": "done" }]);
    assert_eq!(client.call_json("t", doing(pings)).await.unwrap().text(), "done");
    assert_bounded("a flood of pings");

    signal("STOP", mock.pids()[0]);
    let large = json!({ "text": "x".repeat(1 << 20) });
    for _ in 0..400 {
        assert!(client.call_json("dropped", &large).now_or_never().is_none());
    }
    assert_bounded("dropping calls to a server that has stopped reading");
    signal("CONT", mock.pids()[0]);
    client.call_json("t", ()).await.unwrap();
    let dropped = mock.got("tools/call").into_iter().filter(|c| c["params"]["name"] == "dropped");
    assert!(dropped.count() <= 1);

    let page = json!([
        { "raw": r#"{"jsonrpc":"2.0","id":$ID,"result":{"nextCursor":"$ID","tools":[{"name":""# },
        { "pad": 1 << 20 },
        { "raw": "\"}]}}\n" },
    ]);
    let mock = Mock::new(json!({ "tools/list": [page] }));
    let error = mock.client().list_tools().await.unwrap_err();
    assert_eq!((error.kind(), error.outcome()), (ErrorKind::Protocol, Outcome::Ran));
    assert_has(error, &["tools/list has over 67108864 bytes"]);
    assert_bounded("a listing without end");
}
