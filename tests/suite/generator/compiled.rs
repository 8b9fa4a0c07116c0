//! Generated crates, built by Cargo.

use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::process::workspace;
use mcp_bindgen_tests::scratch::Scratch;

use super::{limits, random};

fn generate(project: &Scratch, catalogs: &[(String, Value)], more: &[&str]) {
    let mut command = project.command(&[&["generate"], more].concat());
    for (name, tools) in catalogs {
        project.write(&format!("{name}.json"), tools.to_string());
        command.arg(format!("--catalog={name}.json"));
    }
    mcp_bindgen_tests::scratch::run(&mut command, "").ok();
}

#[test]
fn hazards_and_random_schemas_make_a_crate_that_every_lint_passes() {
    let fixtures = std::fs::read_dir(workspace().join("tests/hazards")).unwrap().map(|entry| {
        let name = entry.unwrap().path().file_stem().unwrap().to_string_lossy().into_owned();
        (name.clone(), super::fixture(&name))
    });
    let doublings = (0..)
        .zip(limits::DOUBLINGS)
        .map(|(index, level)| (format!("doubling{index}"), limits::chain(40, level)));
    let seeds = 0..std::env::var("COMPILED_SEEDS").map_or(12, |count| count.parse().unwrap());
    let catalogs: Vec<_> = fixtures
        .chain(doublings)
        .chain(seeds.map(|seed| (format!("seed{seed}"), random::tools(seed, 8))))
        .collect();

    let project = Scratch::default();
    project.options("");
    generate(&project, &catalogs, &["--out=linted-readable", "--deserialize-inputs"]);
    project.cargo_in("linted-readable", &["clippy", "--quiet", "--", "-Dwarnings"]).ok();
    generate(&project, &catalogs, &["--out=linted"]);
    project.cargo_in("linted", &["clippy", "--quiet", "--", "-Dwarnings"]).ok();
    project.cargo_in("linted", &["doc", "--quiet", "--no-deps"]).ok();
    project.cargo_in("linted", &["fmt", "--check"]).ok();
    assert!(
        !project
            .cargo_in("linted", &["test", "--quiet", "--doc", "--", "--list"])
            .ok()
            .contains(": test")
    );
}

#[test]
fn mistakes_are_compile_errors() {
    let project = Scratch::default();
    project
        .package("mistakes", "[dependencies]\nmcp-servers = { path = '@/examples/mcp-servers' }");
    let mistakes = [
        ("CloseIssue::new(1)", "error[E0061]"),
        ("CloseIssue::new(\"one\", close_issue::Reason::Fixed)", "error[E0308]"),
        ("CloseIssue::new(1, close_issue::Reason::Fxied)", "error[E0599]"),
        ("Client::new().export(ListIssues::new())", "error[E0308]"),
        (
            "const { mcp_servers::mcp::require_version(\"0.0\") }",
            "generated for another version of mcp-bindgen-runtime",
        ),
    ];
    let build = |expression: &str| {
        project.write(
            "src/main.rs",
            format!("use mcp_servers::tracker::*;\nfn main() {{ let _ = {expression}; }}"),
        );
        project.cargo(&["build", "--quiet"])
    };
    build("CloseIssue::new(1, close_issue::Reason::Fixed)").ok();
    for (expression, error) in mistakes {
        assert_has(build(expression).exits(101).stderr, &[error]);
    }
}

#[test]
fn one_caller_compiles_against_a_catalog_and_its_harmless_evolution() {
    let text = || json!({ "type": "string" });
    let input = json!({
        "properties": { "repo": text(), "id": { "type": "integer" }, "sort": { "enum": ["new"] } },
        "required": ["repo", "id"],
    });
    let output =
        json!({ "properties": { "state": { "enum": ["open", "shut"] } }, "required": ["state"] });
    let old = json!([
        { "name": "get-issue", "inputSchema": input, "outputSchema": output },
        { "name": "ping" },
    ]);
    let mut new = old.clone();
    new[0]["inputSchema"]["required"] = json!(["id", "repo"]);
    new[0]["inputSchema"]["properties"]["Sort"] = json!({ "enum": ["a", "b"] });
    new[0]["inputSchema"]["properties"]["sort"]["enum"] = json!(["New", "new"]);
    new[0]["outputSchema"]["properties"]["state"]["enum"] = json!(["open", "shut", "draft"]);
    new[0]["outputSchema"]["properties"]["url"] = text();
    new[1]["inputSchema"] = json!({ "properties": { "loud": text() } });
    new.as_array_mut().unwrap().push(json!({ "name": "get_issue" }));

    let project = Scratch::default();
    project.options("out = 'evolving'");
    project.package("unchanged-caller", "[dependencies]\nevolving = { path = 'evolving' }");
    project.write(
        "src/main.rs",
        r#"use evolving::s::{get_issue::*, Client, Ping};
        async fn _caller(client: Client) -> Result<bool, evolving::Error> {
            client.ping(Ping::new()).await?;
            let issue = client.get_issue(GetIssue::new("a", 1)).await?;
            Ok(match issue.state { State::Open => true, _ => false })
        }
        fn main() { print!("{}", evolving::mcp::json!(GetIssue::new("a", 1).sort(Sort::New))) }"#,
    );
    for tools in [old, new] {
        generate(&project, &[("s".into(), tools)], &[]);
        assert_eq!(
            project.cargo(&["run", "--quiet"]).exits(0).json(),
            json!({ "repo": "a", "id": 1, "sort": "new" })
        );
    }
}
