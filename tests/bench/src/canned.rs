//! Servers that answer every call with one prepared result, as cheaply as they can.

use std::io::{self, BufRead, BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use mcp_bindgen_tests::http::late_event;
use serde::Deserialize;
use serde_json::{Value, json};

/// About how many bytes each of [`rows`] takes.
const ROW_BYTES: usize = 120;

pub fn rows(bytes: usize) -> Vec<Value> {
    let row = |id: usize| {
        let title = format!("Row {id} has a title of \"ordinary\" length");
        json!({
            "id": id,
            "title": title,
            "score": id as f64 / 8.0 + 0.1,
            "open": id.is_multiple_of(2),
            "tags": ["alpha", "beta"],
        })
    };
    (0..bytes / ROW_BYTES).map(row).collect()
}

/// `payload` is a kind and a size, such as `rows:10000`.
fn result(payload: &str) -> Value {
    let (kind, bytes) = payload.split_once(':').unwrap();
    let mut rows = rows(bytes.parse().unwrap());
    if kind == "events" {
        let event = |(index, row): (usize, &Value)| match index % 3 {
            0 => json!({ "kind": "push", "id": row["id"], "title": row["title"] }),
            1 => json!({ "kind": "vote", "score": row["score"] }),
            _ => json!({ "kind": "label", "tags": row["tags"] }),
        };
        rows = rows.iter().cycle().take(rows.len() * 5 / 2).enumerate().map(event).collect();
    }
    let output = json!({ "rows": rows });
    let text = if kind == "copied" { output.to_string() } else { "ok".to_owned() };
    json!({ "content": [{ "type": "text", "text": text }], "structuredContent": output })
}

#[derive(Deserialize)]
struct Request<'a> {
    id: Option<u64>,
    method: &'a str,
}

/// The reply in two parts, so that the large one needn't be copied.
fn reply<'a>(request: &[u8], result: &'a str) -> Option<(String, &'a str)> {
    let Request { id, method } = serde_json::from_slice(request).unwrap();
    let (head, tail) = match method {
        "tools/call" => (r#""result":"#.to_owned(), result),
        "tools/list" => (
            r#""result":"#.to_owned(),
            include_str!("../tools.json").replace('\n', "").leak() as &str,
        ),
        "initialize" => (format!(r#""result":{}"#, mcp_bindgen_tests::mock::initialized()), ""),
        _ => (r#""error":{"code":-32601,"message":"no"}"#.to_owned(), ""),
    };
    Some((format!(r#"{{"jsonrpc":"2.0","id":{},{head}"#, id?), tail))
}

pub fn stdio(payload: &str) {
    let result = result(payload).to_string();
    let mut input = io::BufReader::with_capacity(1 << 20, io::stdin());
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        if let Some((head, tail)) = reply(&line, &result) {
            _ = writeln!(output, "{head}{tail}}}");
        }
        if input.buffer().is_empty() {
            _ = output.flush();
        }
        line.clear();
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn http(payload: &str, framing: &str) {
    let (sse, nagle) = (framing == "sse", framing == "nagle");
    let result: Arc<str> = result(payload).to_string().into();
    let answer = move |body: axum::body::Bytes| async move {
        match reply(&body, &result) {
            None => StatusCode::ACCEPTED.into_response(),
            Some((head, tail)) if nagle => late_event(format!("{head}{tail}}}"), Duration::ZERO),
            Some((head, tail)) if sse => {
                ([("content-type", "text/event-stream")], format!("data: {head}{tail}}}\n\n"))
                    .into_response()
            }
            Some((head, tail)) => {
                ([("content-type", "application/json")], format!("{head}{tail}}}")).into_response()
            }
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    println!("http://{}/", listener.local_addr().unwrap());
    let listener = listener.tap_io(move |stream| stream.set_nodelay(!nagle).unwrap());
    axum::serve(listener, axum::Router::new().route("/", axum::routing::post(answer)))
        .await
        .unwrap();
}
