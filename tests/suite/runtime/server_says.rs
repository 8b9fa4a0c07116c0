//! What a server says about itself, logs, announces and asks for, in both eras.
//!
//! These and `questions.rs` are the contract with rmcp: they pin what its client sends and serves.

use std::error::Error as _;

use mcp_bindgen_runtime::{Client, Completion, ErrorKind, Outcome, ServerConfig, Value, json};
use mcp_bindgen_tests::mock::{Mock, discovered, initialized};
use mcp_bindgen_tests::process::until;

use super::{assert_works, failure, perform};

fn notification(method: &str, params: Value) -> Value {
    let message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
    json!({ "raw": format!("{message}\n") })
}

/// A server of each era, with these members in its answer to the handshake.
fn both_eras(more: Value, plan: Value) -> [Mock; 2] {
    [("initialize", initialized()), ("server/discover", discovered())].map(|(method, mut hello)| {
        let mut plan = plan.clone();
        hello.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        plan[method] = json!([[{ "result": hello }]]);
        Mock::new(plan)
    })
}

#[tokio::test]
async fn a_server_gives_its_name_version_and_instructions() {
    let named = json!({ "name": "mock", "version": "1" });
    let more = json!({
        "instructions": "Call a first.",
        "_meta": { "io.modelcontextprotocol/serverInfo": named },
    });
    for (mock, version) in both_eras(more, json!({})).iter().zip(["2025-11-25", "2026-07-28"]) {
        let info = mock.client().server_info().await.unwrap();
        let said = [info.name, info.version, info.instructions].map(Option::unwrap);
        assert_eq!(said, ["mock", "1", "Call a first."]);
        assert!(info.protocol_version == version && info.capabilities["tools"].is_object());
    }
}

#[tokio::test]
async fn the_log_is_asked_for_only_with_a_hook_and_has_no_secrets() {
    let plan = json!({ "logging/setLevel": [[{ "result": {} }]] });
    let mocks = both_eras(json!({ "capabilities": { "logging": {} } }), plan);
    for mock in &mocks {
        let client = mock.client_with(json!({ "env": { "API_TOKEN": "sesame-open-up" } }));
        assert_works(&client).await;
        let (sender, logs) = std::sync::mpsc::channel();
        let said = json!({ "level": "error", "logger": "db", "data": "bad key sesame-open-up" });
        let script = json!([notification("notifications/message", said), { "text": "" }]);
        perform(&client.on_log(move |log| sender.send(log).unwrap()), script).await.unwrap();
        let log = logs.try_recv().unwrap();
        assert_eq!((&*log.level, log.data), ("error", json!("bad key [redacted API_TOKEN]")));
    }
    assert_eq!(mocks[0].got("logging/setLevel").len(), 1);
    let levels = mocks[1].got("tools/call").into_iter();
    let levels =
        levels.map(|call| call["params"]["_meta"]["io.modelcontextprotocol/logLevel"].clone());
    assert_eq!(Vec::from_iter(levels), [json!(null), json!("debug")]);
}

#[tokio::test]
async fn a_subscription_reports_its_own_resource_until_its_connection_ends() {
    let agreed = json!({
        "_meta": { "io.modelcontextprotocol/subscriptionId": "$ID" },
        "notifications": { "resourceSubscriptions": ["note://a"] },
    });
    let plan = json!({
        "resources/subscribe": [[{ "result": {} }]],
        "subscriptions/listen": [[notification("notifications/subscriptions/acknowledged", agreed)]],
    });
    let endings = ["resources/unsubscribe", "notifications/cancelled"];
    for (mock, ending) in both_eras(json!({}), plan).iter().zip(endings) {
        let client = mock.client();
        drop(client.subscribe("note://a").await.unwrap());
        let mut subscription = client.subscribe("note://a").await.unwrap();
        until("the first is ended", || mock.got(ending).len() == 1).await;
        let id = |method| mock.got(method).pop().and_then(|request| request["id"].as_u64());
        assert!(id("resources/unsubscribe") <= id("resources/subscribe"));

        drop(client.subscribe("note://a").await.unwrap());
        let updated = |uri| notification("notifications/resources/updated", json!({ "uri": uri }));
        let script = json!([updated("note://ab"), updated("note://a/1"), { "text": "" }]);
        perform(&client, script).await.unwrap();
        assert_eq!(subscription.changed().await.unwrap(), "note://a/1");
        assert!(mock.got("resources/unsubscribe").len() <= 1);
        perform(&client, json!([{ "exit": 1 }])).await.unwrap_err();
        for _ in 0..2 {
            assert_eq!(subscription.changed().await.unwrap_err().kind(), ErrorKind::Disconnected);
        }
    }
}

#[tokio::test]
async fn roots_and_sampling_are_declared_and_answered_only_when_set() {
    let messages = json!([{ "role": "user", "content": { "type": "text", "text": "hi" } }]);
    let sampling = json!({ "messages": messages, "maxTokens": 9, "systemPrompt": "Be brief." });
    let asked = [
        json!({ "method": "roots/list" }),
        json!({ "method": "sampling/createMessage", "params": sampling }),
    ];
    let text = json!({ "type": "text", "text": "Be brief. 9" });
    let answers = [
        json!({ "roots": [{ "uri": "file:///srv/my%20%23notes" }] }),
        json!({ "role": "assistant", "model": "m", "content": text, "stopReason": "endTurn" }),
    ];
    let helpful = |mock: &Mock| {
        mock.client().with_roots(["/srv/old/../my #notes"]).on_sampling(|asked| async move {
            let text = format!("{} {}", asked.system_prompt.unwrap(), asked.max_tokens.unwrap());
            Ok(Completion::text("m", text))
        })
    };

    let [older, newer] = both_eras(json!({}), json!({}));
    for (request, answer) in asked.iter().zip(&answers) {
        let script = json!([{ "request": request }]);
        assert_eq!(perform(&helpful(&older), script).await.unwrap().value(), *answer);
    }
    assert_works(&older.client()).await;
    let declared = older.got("initialize").into_iter().map(|hello| {
        ["roots", "sampling"].map(|name| hello["params"]["capabilities"][name].is_object())
    });
    assert_eq!(Vec::from_iter(declared), [[true; 2], [true; 2], [false; 2]]);

    let requests = json!({ "0": asked[0], "1": asked[1] });
    let round =
        json!([{ "result": { "resultType": "input_required", "inputRequests": requests } }]);
    let arguments = json!({ "do": [round, [{ "text": "" }]] });
    helpful(&newer).call_json("t", arguments).await.unwrap();
    let sent = &newer.got("tools/call")[1]["params"]["inputResponses"];
    assert_eq!([&sent["0"], &sent["1"]], answers.each_ref());
}

#[tokio::test]
async fn an_error_has_its_source_and_the_servers_code_and_data_as_values() {
    let mock = Mock::default();
    let client = mock.client_with(json!({ "env": { "API_TOKEN": "sesame-open-up" } }));
    let data = json!({ "field": "a", "key": "sesame-open-up" });
    let refused = json!([{ "error": { "code": -32602, "message": "bad", "data": data } }]);
    let error = failure(perform(&client, refused).await, ErrorKind::Rpc, Outcome::Ran);
    let data = json!({ "field": "a", "key": "[redacted API_TOKEN]" });
    assert_eq!((error.rpc_code(), error.rpc_data()), (Some(-32602), Some(&data)));

    let missing = Client::new("s", ServerConfig::command("no-such-program"));
    let error = missing.server_info().await.unwrap_err();
    let source = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!((error.server(), source.kind()), ("s", std::io::ErrorKind::NotFound));
}
