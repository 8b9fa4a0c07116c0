use std::collections::HashSet;
use std::time::Duration;

use mcp_bindgen_runtime::agent::{Part, Renderer, Toolbox};
use mcp_bindgen_runtime::{Catalog, Client, ErrorKind, Hints, Outcome, Reply, Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::mock::{Mock, discovered, doing, tool};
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

fn named(name: &str, mock: &Mock) -> Client {
    Client::new(name, mock.config(json!({})))
}

#[tokio::test]
async fn clients_of_one_name_are_reported_and_never_used() {
    let [one, other, third] = [(); 3].map(|()| Mock::listing(json!([{ "name": "export" }])));
    let toolbox = Toolbox::new()
        .with_bindings(&mcp_servers::tracker::Client::from(named("tracker", &one)))
        .with_server(third.client())
        .with_server(named("tracker", &other));

    let inventory = toolbox.inventory().await;
    assert_eq!(names(&toolbox).await, ["mcp__mock__export"]);
    let [reported] = &inventory.failures[..] else { panic!("{inventory:?}") };
    assert_has(reported.to_string(), &["tracker", "2 clients", "with_name"]);
    let refused = toolbox.call("mcp__tracker__export", ()).await;
    assert_eq!(failure(refused, ErrorKind::Config, Outcome::NotSent).message(), reported.message());
    assert!(one.pids().is_empty() && other.pids().is_empty());
}

#[tokio::test]
async fn a_call_starts_only_the_server_that_it_names() {
    let long = ["a-name-that-is-longer-than-twenty.1", "a-name-that-is-longer-than-twenty.2"];
    for pair in [["git", "github"], ["git", "git_"], ["a", "a__b"], ["a.b", "a_b"], long] {
        for [wanted, bystander] in [pair, [pair[1], pair[0]]] {
            let [one, other] = [(); 2].map(|()| Mock::listing(json!([{ "name": "t" }])));
            let name = names(&Toolbox::new().with_server(named(wanted, &one))).await.remove(0);
            let toolbox = Toolbox::new()
                .with_server(named(bystander, &other))
                .with_server(named(wanted, &one));
            toolbox.call(&name, ()).await.unwrap();
            assert_eq!((one.got("tools/call").len(), other.pids().len()), (1, 0), "{name}");
        }
    }
}

#[tokio::test]
async fn a_name_that_two_tools_share_reaches_neither() {
    let one = Mock::listing(json!([{ "name": "c" }]));
    let toolbox = Toolbox::new().with_server(named("a__b", &one));
    let name = names(&toolbox).await.remove(0);
    let other = Mock::listing(json!([{ "name": name.strip_prefix("mcp__a__") }]));
    let toolbox = toolbox.with_server(named("a", &other));

    let inventory = toolbox.inventory().await;
    assert_eq!((inventory.tools.len(), inventory.failures.len()), (0, 1));
    failure(toolbox.call(&name, ()).await, ErrorKind::Config, Outcome::NotSent);
}

#[tokio::test]
async fn a_listing_lasts_as_long_as_its_ttl_and_calls_do_not_list_each_time() {
    // The listings so far after two inventories, after two calls, and after an unknown name.
    for (ttl, expected) in [
        (json!(null), [1, 1, 1]),
        (json!(3_600_000), [1, 1, 1]),
        (json!(1e30), [1, 1, 1]),
        (json!(1), [2, 4, 5]),
        (json!(0), [2, 2, 3]),
        (json!(-5), [2, 2, 3]),
        (json!("soon"), [2, 2, 3]),
    ] {
        let result = json!({ "tools": [{ "name": "t" }], "ttlMs": ttl });
        let mock = Mock::new(json!({ "tools/list": [[{ "result": result }]] }));
        let toolbox = Toolbox::new().with_server(mock.client());
        let mut listings = Vec::new();
        for steps in [&[None, None][..], &[Some("mcp__mock__t"); 2], &[Some("mcp__mock__u")]] {
            for step in steps {
                tokio::time::sleep(Duration::from_millis(2)).await;
                match step {
                    None => assert_eq!(names(&toolbox).await, ["mcp__mock__t"]),
                    Some(it) => assert_eq!(toolbox.call(it, ()).await.is_ok(), it.ends_with('t')),
                }
            }
            listings.push(mock.got("tools/list").len());
        }
        assert_eq!(listings, expected, "{ttl}");
    }
}

#[tokio::test]
async fn bound_tools_are_offered_as_locked_and_called_without_a_listing() {
    let today = json!({ "name": "list_issues", "description": "Changed.", "inputSchema": {} });
    let mock = Mock::listing(json!([today]));
    let client = mcp_servers::tracker::Client::from(named("tracker", &mock));
    let toolbox = Toolbox::new().with_bindings(&client);
    toolbox.call("mcp__tracker__list_issues", ()).await.unwrap();
    assert!(mock.got("tools/list").is_empty());

    let lock = include_str!("../../../examples/mcp-lock/tracker.json");
    let lock = Catalog::from_json(serde_json::from_str(lock).unwrap()).unwrap();
    let locked = lock.tool("list_issues").unwrap();
    let tools = toolbox.inventory().await.tools;
    let expected = json!([{
        "name": "mcp__tracker__list_issues",
        "description": locked.description(),
        "input_schema": locked.input_schema(),
    }]);
    assert_eq!((json!(tools), tools[0].hints.read_only), (expected, true));
}

mcp_bindgen_macros::mcp_server!(hostile, catalog = "hazards/hostile-descriptions.json");

#[tokio::test]
async fn an_inline_module_carries_its_definitions_too() {
    let saved = serde_json::from_str(include_str!("../../hazards/hostile-descriptions.json"));
    let saved = Catalog::from_json(saved.unwrap()).unwrap().tools;
    let unchanged = Mock::listing(saved.iter().map(|tool| tool.json().clone()).collect());
    let emptied = Mock::listing(saved.iter().map(|tool| json!({ "name": tool.name() })).collect());

    let bound = Toolbox::new().with_bindings(&hostile::Client::from(emptied.client()));
    let expected = Toolbox::new().with_server(unchanged.client()).inventory().await.tools;
    assert_eq!((expected.len(), bound.inventory().await.tools), (saved.len(), expected));
}

#[tokio::test]
async fn only_a_trusted_servers_hints_are_given() {
    let mock = Mock::listing(json!([tool("readOnlyHint").json()]));
    for (trust, hints) in [("trusted", tool("readOnlyHint").hints()), ("untrusted", Hints::UNKNOWN)]
    {
        let toolbox = Toolbox::new().with_server(mock.client_with(json!({ "trust": trust })));
        assert_eq!(toolbox.inventory().await.tools[0].hints, hints);
    }
}

#[tokio::test]
async fn images_are_handed_on_as_images() {
    let blob = json!({ "uri": "file:///a", "blob": "AA\nE", "mimeType": "IMAGE/PNG; x=1" });
    let mixed = reply(json!({ "content": [
        { "type": "text", "text": "before\u{e0041}" },
        { "type": "image", "data": "AAEC", "mimeType": "image/png" },
        { "type": "image", "data": "????", "mimeType": "image/png" },
        { "type": "resource", "resource": blob },
    ] }))
    .await;
    let text = |text: &str| Part::Text(text.into());
    let png = |base64: &str| Part::Image { mime_type: "image/png".into(), base64: base64.into() };
    let between = text("[image: image/png, 3 bytes]\n[resource file:///a]");
    assert_eq!(Renderer::new().parts(&mixed), [text("before"), png("AAEC"), between, png("AAE=")]);

    let small = || Renderer::new().max_bytes(10);
    assert_eq!(small().parts(&mixed), [text(&small().reply(&mixed)), png("AAEC"), png("AAE=")]);
    assert_eq!(small().parts(&reply(json!({ "content": [] })).await), [text("")]);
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
