use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use mcp_bindgen_runtime::middleware::{Middleware, Next, from_fn};
use mcp_bindgen_runtime::testing::Fake;
use mcp_bindgen_runtime::{Error, ErrorKind, Ledger, Outcome, Reply, Request, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, discovered};
use mcp_servers::tracker::{Client, Export, ListIssues};
use tracing::span::Id;
use tracing_subscriber::layer::{Context, SubscriberExt};

use super::{assert_works, failure, perform};

#[derive(Default)]
struct Cache(Mutex<HashMap<String, Reply>>);

impl Middleware for Cache {
    async fn handle(&self, request: Request, next: Next<'_>) -> Result<Reply, Error> {
        let key = request.arguments_json().to_owned();
        if let Some(reply) = self.0.lock().unwrap().get(&key) {
            return Ok(reply.clone());
        }
        let reply = next.run(request).await?;
        self.0.lock().unwrap().insert(key, reply.clone());
        Ok(reply)
    }
}

/// It wrongly says "not sent".
fn text_errors() -> impl Middleware {
    from_fn(|request, next| {
        Box::pin(async move {
            let reply = next.run(request).await?;
            match reply.text().strip_prefix("Error: ") {
                Some(why) => Err(Error::new(ErrorKind::Tool, Outcome::NotSent, why).with_code("E")),
                None => Ok(reply),
            }
        })
    })
}

#[tokio::test]
async fn middleware_can_answer_in_the_servers_place() {
    let page = json!({ "result": { "structuredContent": { "issues": [], "total": 3 } } });
    let mock = Mock::new(json!({ "tools/call": [[page]] }));
    let client = Client::from(mock.client()).with_middleware(Cache::default());
    for limit in [1, 2, 1, 2] {
        assert_eq!(client.list_issues(ListIssues::new().limit(limit)).await.unwrap().total, 3);
    }
    assert_eq!(mock.got("tools/call").len(), 2);
}

#[tokio::test]
async fn its_errors_are_named_redacted_truthful_and_in_the_ledger_before_any_decoding() {
    let texts = json!([[{ "text": "Error: bad key sesame-open-up" }], [{ "text": "not JSON" }]]);
    let mock = Mock::new(json!({ "tools/call": texts }));
    let (sender, records) = std::sync::mpsc::channel();
    let client =
        Client::from(mock.client_with(json!({ "env": { "API_TOKEN": "sesame-open-up" } })))
            .with_middleware(text_errors())
            .with_ledger(Ledger::new(move |record| sender.send(record.error).unwrap()));
    let error = failure(client.list_issues(ListIssues::new()).await, ErrorKind::Tool, Outcome::Ran);
    assert_has(error, &["mock.list_issues: bad key [redacted API_TOKEN] (the call ran)"]);
    failure(client.list_issues(ListIssues::new()).await, ErrorKind::Decode, Outcome::Ran);
    assert_eq!(
        Vec::from_iter(records.try_iter()),
        [Some(ErrorKind::Tool), Some(ErrorKind::Decode)]
    );
}

#[tokio::test]
async fn approval_sees_what_middleware_has_made_of_a_request() {
    let append = |letter: &'static str| {
        from_fn(move |mut request, next| {
            Box::pin(async move {
                let text = request.arguments()["text"].as_str().unwrap().to_owned() + letter;
                request.set_arguments(json!({ "text": text }))?;
                next.run(request).await
            })
        })
    };
    let mock = Mock::default();
    let client =
        mock.client().on_approval(|call| async move { Ok(call.arguments["text"] == "abc") });
    let client = client.with_middleware(append("b")).with_middleware(append("c"));
    assert_eq!(client.call_json("t", json!({ "text": "a" })).await.unwrap().value()["text"], "abc");
}

#[tokio::test]
async fn meta_is_sent_in_both_eras_beside_the_protocols_own() {
    for plan in [json!({}), json!({ "server/discover": [[{ "result": discovered() }]] })] {
        let mock = Mock::new(plan);
        let client = mock.client();
        assert_works(&client.with_meta("traceparent", "old").with_meta("traceparent", "a\"b"))
            .await;
        assert_works(&client).await;
        let metas =
            Vec::from_iter(mock.got("tools/call").iter().map(|c| c["params"]["_meta"].clone()));
        assert!(metas[0]["traceparent"] == "a\"b" && metas[0]["progressToken"].is_u64());
        assert!(metas[1]["traceparent"].is_null());
        let reserved = perform(&client.with_meta("progressToken", 1), json!([])).await;
        failure(reserved, ErrorKind::Arguments, Outcome::NotSent);
    }
}

#[tokio::test(start_paused = true)]
async fn concurrency_is_limited_for_every_client_made_from_one() {
    let (running, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let fake = Fake::<Client>::new().on_reply(move |_: Export| {
        let running = Arc::clone(&running);
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        async move {
            tokio::time::sleep(std::time::Duration::from_secs(50)).await;
            running.fetch_sub(1, SeqCst);
            Ok(Reply::from_text(""))
        }
    });
    let limited = fake.client().with_concurrency(3);
    let clients = [limited.with_name("other"), limited.with_concurrency(100), limited];
    let calls = clients.iter().cycle().take(30).map(|client| client.export(Export::new()));
    assert!(join_all(calls).await.iter().all(Result::is_ok));
    assert_eq!(most.load(SeqCst), 3);
}

#[tokio::test]
async fn the_span_of_the_call_that_connects_closes_with_that_call() {
    struct Closed(Arc<AtomicUsize>);

    impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Closed {
        fn on_close(&self, _: Id, _: Context<'_, S>) {
            self.0.fetch_add(1, SeqCst);
        }
    }

    let closed = Arc::new(AtomicUsize::new(0));
    let subscriber = tracing_subscriber::registry().with(Closed(Arc::clone(&closed)));
    let _guard = tracing::subscriber::set_default(subscriber);
    let mock = Mock::default();
    let client = mock.client();
    assert_works(&client).await;
    assert_eq!(closed.load(SeqCst), 1);
}
