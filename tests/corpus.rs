//! Real catalogs, from the folder that `CORPUS` names.

use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::mock::Mock;
use mcp_bindgen_tests::scratch::Scratch;
use mcp_bindgen_tests::shuffled;

#[test]
fn check_finds_nothing_in_a_catalog_whose_keys_and_tools_are_shuffled() {
    let random = &mut fastrand::Rng::with_seed(1);
    let paths = std::fs::read_dir(std::env::var("CORPUS").unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let catalogs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|e| e == "json")).collect();
    assert!(!catalogs.is_empty());
    for path in catalogs {
        let mut tools =
            serde_json::from_slice::<Value>(&std::fs::read(&path).unwrap()).unwrap()["tools"]
                .take();
        let mock = Mock::listing(tools.clone());
        let project = Scratch::with_servers(json!({ "s": mock.entry(json!({})) }));
        project.cli(&["generate"]).ok();

        // The first of two tools with one name counts, so the later one can't be moved ahead of it.
        let mut names = std::collections::HashSet::new();
        tools.as_array_mut().unwrap().retain(|tool| names.insert(tool["name"].to_string()));
        random.shuffle(tools.as_array_mut().unwrap());
        let reply = format!(
            "{{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{{\"tools\":{}}}}}\n",
            shuffled(&tools, random)
        );
        mock.plan(json!({ "tools/list": [[{ "raw": reply }]] }));
        assert_eq!(project.cli(&["check", "--strict"]).ok(), "No changes.\n", "{}", path.display());
    }
}
