use std::collections::HashSet;

use mcp_bindgen_runtime::agent::{Renderer, Toolbox};
use mcp_bindgen_runtime::{Client, ErrorKind, Outcome, Reply, Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, discovered, doing};
use mcp_bindgen_tests::scratch::Scratch;

use super::{failure, perform};

async fn names(toolbox: &Toolbox) -> Vec<String> {
    toolbox.inventory().await.tools.into_iter().map(|tool| tool.name).collect()
}

async fn reply(result: Value) -> Reply {
    let mock = Mock::default();
    perform(&mock.client(), json!([{ "result": result }])).await.unwrap()
}

#[tokio::test]
async fn a_toolbox_offers_safe_unique_names_and_reports_failed_servers() {
    let schema =
        json!({ "type": "object", "x-odd": [1], "properties": { "a": { "$ref": "#/nowhere" } } });
    let (long, longer) = ("x".repeat(70), "x".repeat(71));
    let tools = ["b__c", "a.b", "a/b", "a_b", "查询", &long, &longer]
        .map(|name| json!({ "name": name, "inputSchema": schema }));
    let (one, other) = (Mock::listing(json!(tools)), Mock::listing(json!([{ "name": "c" }])));
    let servers = json!({
        "a": one.entry(json!({})),
        "a__b": other.entry(json!({})),
        "broken": { "command": "no-such-program" },
    });
    let project = Scratch::with_servers(servers);
    let toolbox = Toolbox::from_config(project.path(".mcp.json")).unwrap();

    let inventory = toolbox.inventory().await;
    assert_eq!(
        inventory.failures.iter().map(|error| error.server()).collect::<Vec<_>>(),
        ["broken"]
    );
    assert_eq!(inventory.tools[0].input_schema, schema);
    let names: HashSet<&str> = inventory.tools.iter().map(|tool| &*tool.name).collect();
    assert!(
        names.len() == 8 && names.contains("mcp__a__a_b") && names.contains("mcp__a__b__c"),
        "{names:?}"
    );
    for name in names {
        assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        toolbox.call(name, json!({})).await.unwrap();
    }
    let called: HashSet<_> =
        one.got("tools/call").iter().map(|call| call["params"]["name"].to_string()).collect();
    assert_eq!(
        (called.len(), other.got("tools/call").len(), one.got("tools/list").len()),
        (7, 1, 1)
    );
    failure(
        toolbox.call("mcp__a__nothing", json!({})).await,
        ErrorKind::Arguments,
        Outcome::NotSent,
    );
}

#[tokio::test]
async fn a_toolbox_that_is_given_another_server_lists_that_one() {
    let [one, other] = ["one", "other"].map(|name| Mock::listing(json!([{ "name": name }])));
    let toolbox = Toolbox::new().with_server(one.client());
    assert_eq!(names(&toolbox).await, ["mcp__mock__one"]);
    let moved = toolbox.clone().configure(|_| other.client());
    assert_eq!(
        [names(&moved).await, names(&toolbox).await],
        [["mcp__mock__other"], ["mcp__mock__one"]]
    );
}

#[tokio::test]
async fn a_toolbox_sees_its_servers_tools_change_in_both_eras() {
    let filter = json!({
        "_meta": { "io.modelcontextprotocol/subscriptionId": 0 },
        "notifications": { "toolsListChanged": true },
    });
    let acknowledged = json!({
        "jsonrpc": "2.0",
        "method": "notifications/subscriptions/acknowledged",
        "params": filter,
    });
    let acknowledge =
        json!([[{ "raw": format!("{acknowledged}\n").replace("Id\":0", "Id\":$ID") }]]);
    let modern = json!({
        "server/discover": [[{ "result": discovered() }]],
        "subscriptions/listen": acknowledge,
    });
    for (mut plan, subscriptions) in [(json!({}), 0), (modern, 1)] {
        plan["tools/list"] = json!([
            [{ "result": { "tools": [{ "name": "old" }] } }],
            [{ "result": { "tools": [{ "name": "new" }] } }],
        ]);
        let mock = Mock::new(plan);
        let toolbox = Toolbox::new().with_server(mock.client());
        assert_eq!([names(&toolbox).await, names(&toolbox).await], [["mcp__mock__old"]; 2]);
        let changed = "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n";
        toolbox
            .call("mcp__mock__old", doing(json!([{ "raw": changed }, { "text": "" }])))
            .await
            .unwrap();
        assert_eq!(names(&toolbox).await, ["mcp__mock__new"]);
        assert_eq!(mock.got("subscriptions/listen").len(), subscriptions);
    }
}

#[tokio::test]
async fn a_toolbox_believes_the_lock_and_not_an_untrusted_server() {
    let claims = ["create_issue", "list_issues", "unbound"]
        .map(|name| json!({ "name": name, "annotations": { "readOnlyHint": true } }));
    let mock = Mock::listing(json!(claims));
    let client = Client::new("tracker", mock.config(json!({ "trust": "untrusted" })));
    let bound = Toolbox::new().with_bindings(&mcp_servers::tracker::Client::from(client.clone()));
    assert_eq!(names(&bound).await, ["mcp__tracker__create_issue", "mcp__tracker__list_issues"]);
    assert_eq!(
        names(&bound.clone().configure(Client::read_only)).await,
        ["mcp__tracker__list_issues"]
    );
    bound.call("mcp__tracker__list_issues", ()).await.unwrap();
    failure(
        bound.call("mcp__tracker__create_issue", ()).await,
        ErrorKind::Denied,
        Outcome::NotSent,
    );

    let unlocked = Toolbox::new().with_server(client);
    failure(unlocked.call("mcp__tracker__unbound", ()).await, ErrorKind::Denied, Outcome::NotSent);
    let approving = unlocked.configure(|client| client.on_approval(|_| async { Ok(true) }));
    approving.call("mcp__tracker__unbound", ()).await.unwrap();
}

#[tokio::test]
async fn a_rendered_reply_names_every_block_and_hides_nothing_in_tags() {
    let reply = reply(json!({
        "structuredContent": { "a": 1 },
        "content": [
            { "type": "text", "text": "{ \"a\": 1 }" },
            { "type": "text", "text": "note\u{e0041}\u{e0042}" },
            { "type": "image", "data": "AAEC", "mimeType": "image/png" },
            { "type": "resource", "resource": { "uri": "file:///a", "text": "inside" } },
            { "type": "hologram" },
        ],
        "_meta": { "io.modelcontextprotocol/serverInfo": {}, "com.example/page": 2 },
    }))
    .await;
    let expected = "{\"a\":1}\nnote\n[image: image/png, 3 bytes]\n[resource file:///a]\ninside\n\
                    [block of type \"hologram\"]\n_meta: {\"com.example/page\":2}";
    assert_eq!(Renderer::new().reply(&reply), expected);
    assert!(reply.text().ends_with("note\u{e0041}\u{e0042}"));
}

#[tokio::test]
async fn what_is_cut_stays_in_a_bounded_store() {
    let text = format!("head{}tail", "é".repeat(100));
    let long = reply(json!({ "content": [{ "type": "text", "text": text }] })).await;
    let renderer = Renderer::new().max_bytes(10).store(2, 1000);
    assert_eq!(
        renderer.reply(&long),
        "head\n[200 of 208 bytes cut; the whole output has the id output-1]\ntail"
    );
    renderer.reply(&long);
    assert_eq!(renderer.full_output("output-1").as_deref(), Some(&*text));
    renderer.reply(&long);
    assert_eq!(
        [1, 2, 3].map(|n| renderer.full_output(&format!("output-{n}")).is_some()),
        [true, false, true]
    );

    let tiny = Renderer::new().max_bytes(10).store(5, 1);
    assert_has(tiny.reply(&long) + &tiny.reply(&long), &["output-1", "output-2"]);
    assert_eq!([1, 2].map(|n| tiny.full_output(&format!("output-{n}")).is_some()), [false, true]);
}
