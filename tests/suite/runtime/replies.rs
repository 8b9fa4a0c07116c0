use mcp_bindgen_runtime::{Content, ErrorKind, Outcome, Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::Mock;

use super::{assert_works, failure, perform};

fn raw_result(result: &str) -> Value {
    json!([{ "raw": format!("{{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{result}}}\n") }])
}

#[tokio::test]
async fn every_kind_of_block_is_reachable() {
    let hologram = json!({ "type": "hologram", "depth": 0.6 });
    let content = json!([
        { "type": "text", "text": "one", "annotations": { "priority": 0.6 } },
        { "type": "image", "data": "AAEC/w==", "mimeType": "image/png" },
        { "type": "audio", "data": "not base64!", "mimeType": "audio/wav" },
        { "type": "resource_link", "uri": "file:///a", "name": "a" },
        { "type": "resource", "resource": { "uri": "file:///b", "blob": "aGk" } },
        hologram,
        { "type": "text", "text": "two" },
    ]);
    let mock = Mock::default();
    let reply =
        perform(&mock.client(), json!([{ "result": { "content": content, "_meta": { "k": 1 } } }]))
            .await
            .unwrap();
    assert_eq!((reply.text(), &reply.meta()["k"]), ("one\ntwo", &json!(1)));

    let blocks = reply.content();
    let [
        _,
        Content::Image(image),
        Content::Audio(audio),
        Content::Link(link),
        Content::Resource(resource),
        Content::Other(other),
        _,
    ] = &blocks[..]
    else {
        panic!("{blocks:?}");
    };
    image.save(mock.folder().join("a.png")).unwrap();
    assert_eq!(std::fs::read(mock.folder().join("a.png")).unwrap(), [0, 1, 2, 255]);
    assert_has(audio.bytes().unwrap_err(), &["bad base64"]);
    assert_eq!(
        (&*link.uri, resource.blob.as_ref().unwrap().bytes().unwrap()),
        ("file:///a", b"hi".to_vec())
    );
    assert_eq!(*other, hologram);
}

#[tokio::test]
async fn value_is_structured_content_then_json_text_then_text() {
    let text = |text: &str| json!([{ "type": "text", "text": text }]);
    let cases = [
        (json!({ "structuredContent": { "a": 1 }, "content": text("[2]") }), json!({ "a": 1 })),
        (json!({ "structuredContent": { "result": [1] } }), json!([1])),
        (
            json!({ "structuredContent": { "result": 1, "more": 2 } }),
            json!({ "result": 1, "more": 2 }),
        ),
        (json!({ "structuredContent": null, "content": text("[2]") }), json!([2])),
        (json!({ "content": text("2 apples") }), json!("2 apples")),
        (json!({}), json!("")),
    ];
    let mock = Mock::default();
    let client = mock.client();
    for (result, value) in cases {
        assert_eq!(perform(&client, json!([{ "result": result }])).await.unwrap().value(), value);
    }
}

#[tokio::test]
async fn json_names_the_path_that_does_not_fit() {
    let mock = Mock::default();
    let reply = perform(&mock.client(), json!([{ "text": r#"{"a": [1, "two"]}"# }])).await.unwrap();
    let error = reply.json::<std::collections::HashMap<String, Vec<u8>>>().unwrap_err();
    assert_has(error, &["mock.t:", "`a[1]`", "the call ran"]);
}

#[tokio::test]
async fn half_an_emoji_costs_one_character() {
    let result = r#"{"content":[{"type":"text","text":"\ud83d\ude00 \\ud83d \ud83d"}]}"#;
    let mock = Mock::default();
    let reply = perform(&mock.client(), raw_result(result)).await.unwrap();
    assert_eq!((reply.text(), reply.raw()), ("😀 \\ud83d \u{fffd}", result));
    for (half, rest) in [(r"\ude00", ""), (r"\ud83d\n", "\n"), (r"\ud83d\u0041", "A")] {
        let result = format!(r#"{{"content":[{{"type":"text","text":"{half}"}}]}}"#);
        let reply = perform(&mock.client(), raw_result(&result)).await.unwrap();
        assert_eq!(reply.text(), format!("\u{fffd}{rest}"));
    }
}

#[tokio::test]
async fn a_malformed_reply_fails_its_call_without_a_wait() {
    let mock = Mock::default();
    let client = mock.client();
    failure(
        perform(&client, raw_result(r#"{"structuredContent":{"x":NaN}}"#)).await,
        ErrorKind::Protocol,
        Outcome::Ran,
    );
    let stray_quote = raw_result(r#"{"content":[{"type":"text","text":"a"b"}]}"#);
    failure(perform(&client, stray_quote).await, ErrorKind::Protocol, Outcome::Ran);
    let id_last =
        json!([{ "raw": "{\"result\":{\"isError\":\"no\"},\"jsonrpc\":\"2.0\",\"id\":$ID}\n" }]);
    failure(perform(&client, id_last).await, ErrorKind::Protocol, Outcome::Ran);
    let long_first = json!([
        { "raw": "{\"note\":\"" },
        { "pad": 8192 },
        { "raw": "\",\"result\":\"text\",\"jsonrpc\":\"2.0\",\"id\":$ID}\n" },
    ]);
    failure(perform(&client, long_first).await, ErrorKind::Protocol, Outcome::Ran);
    assert_works(&client).await;
}

#[tokio::test]
async fn ids_may_come_last_or_quoted() {
    let script = json!([
        {
            "raw": "{\"result\":{\"structuredContent\":{\"id\":0}},\"id\":\"$ID\",\"jsonrpc\":\"2.0\"}\r\n",
        },
    ]);
    let mock = Mock::default();
    assert_eq!(perform(&mock.client(), script).await.unwrap().value(), json!({ "id": 0 }));
}

#[tokio::test]
async fn an_oversized_reply_fails_only_its_own_call() {
    let open = r#""result":{"id":0,"content":[{"type":"text","text":"\"}"#;
    let id_first = json!([
        { "raw": format!(r#"{{"jsonrpc":"2.0","id":$ID,{open}"#) },
        { "pad": 65 << 20 },
        { "raw": "\"}]}}\n" },
    ]);
    let id_last = json!([
        { "raw": format!("{{{open}") },
        { "pad": 3 << 20 },
        { "raw": "\"}]},\"jsonrpc\":\"2.0\",\"id\":$ID}\n" },
    ]);
    for (script, limit) in [(id_first, Value::Null), (id_last, json!(1 << 20))] {
        let mock = Mock::default();
        let client = mock.client_with(json!({ "maxMessageBytes": limit }));
        let (oversized, ()) = tokio::join!(perform(&client, script), assert_works(&client));
        assert_has(failure(oversized, ErrorKind::TooLarge, Outcome::Ran), &["maxMessageBytes"]);
        assert_works(&client).await;
        assert_eq!(mock.pids().len(), 1);
    }
}

#[tokio::test]
async fn large_messages_go_both_ways() {
    let arguments = json!({ "text": "é\n\"".repeat(500_000) });
    let mock = Mock::default();
    assert_eq!(mock.client().call_json("echo", &arguments).await.unwrap().value(), arguments);
}

#[tokio::test]
async fn arguments_are_always_one_line_and_an_object() {
    let mock = Mock::default();
    let client = mock.client();
    assert_eq!(client.call_json("t", ()).await.unwrap().value(), json!({}));
    let pretty: Box<serde_json::value::RawValue> = serde_json::from_str("{\n\"a\": 1\n}").unwrap();
    assert_eq!(client.call_json("t", pretty).await.unwrap().value(), json!({ "a": 1 }));
    failure(client.call_json("t", [1]).await, ErrorKind::Arguments, Outcome::NotSent);
}

#[tokio::test]
async fn a_reply_that_cannot_be_read_is_never_an_empty_success() {
    let mock = Mock::default();
    let client = mock.client();
    let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    let structured = |json: &str| raw_result(&format!(r#"{{"structuredContent":{json}}}"#));

    let deep = perform(&client, structured(&nested(190))).await.unwrap();
    assert_eq!(
        [deep.value(), deep.structured().unwrap()].map(|v| v.to_string()),
        [190; 2].map(nested)
    );
    let blocks = format!(r#"{{"content":[{},{{"type":"text","text":"kept"}}]}}"#, nested(150));
    assert_eq!(perform(&client, raw_result(&blocks)).await.unwrap().text(), "kept");
    let huge = perform(&client, structured("[1e999]")).await.unwrap();
    assert_has(huge.value(), &["999"]);

    let unreadable = [
        format!(r#"{{"structuredContent":{}}}"#, nested(5000)),
        r#"{"toolResult":{"rows":3}}"#.to_owned(),
        r#"{"content":null,"structuredContent":null,"output":"x"}"#.to_owned(),
        r#"{"content":"bare text"}"#.to_owned(),
        "null".to_owned(),
    ];
    for result in unreadable {
        let error =
            failure(perform(&client, raw_result(&result)).await, ErrorKind::Decode, Outcome::Ran);
        assert_eq!(error.reply().unwrap().raw(), result);
    }
}
