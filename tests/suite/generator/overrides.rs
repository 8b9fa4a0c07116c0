use mcp_bindgen_runtime::{Value, json};
use mcp_bindgen_tests::assert_has;
use mcp_bindgen_tests::scratch::Scratch;

use super::{files, lock, project};

fn tools() -> Value {
    let page = json!({
        "properties": {
            "perPage": { "type": "number" },
            "tags": { "items": { "properties": { "id": { "type": "number" } } } },
        },
    });
    json!([
        { "name": "get_issue", "annotations": { "readOnlyHint": true } },
        {
            "name": "list_issues",
            "annotations": { "readOnlyHint": true },
            "inputSchema": page,
            "outputSchema": page,
        },
        { "name": "delete_issue" },
        { "name": "get_me" },
    ])
}

fn bound(options: &str) -> Result<Vec<String>, mcp_bindgen::Error> {
    Ok(files(&project(options)?.bind(&lock(&tools()))?).into_keys().collect())
}

#[test]
fn filters_combine() {
    assert_eq!(
        bound("[servers.s]\nonly = ['*_issue*']\nexcept = ['delete_*']").unwrap(),
        ["get_issue", "list_issues"]
    );
    assert_eq!(bound("[servers.s]\nonly = ['get_*']\nread-only = true").unwrap(), ["get_issue"]);
}

#[test]
fn mistakes_give_their_line_and_a_suggestion() {
    let cases = [
        ("\nderive = []", ":2: there is no option \"derive\" here; did you mean \"derives\"?"),
        (
            "[servers.s]\nonly = [\n'get_isue']",
            ":3: \"get_isue\" matches no tool; did you mean \"get_issue\"?",
        ),
        ("[servers.s]\nexcept = ['[']", ":2: \"[\" matches no tool: invalid range"),
        (
            "\n[servers.s.tools.get_isue]",
            ":2: there is no tool \"get_isue\"; did you mean \"get_issue\"?",
        ),
        (
            "[servers.s.tools.list_issues.fields]\nper_page.type = 'u32'",
            ":2: there is no field \"per_page\"; did you mean \"perPage\"?",
        ),
        (
            "[servers.s.tools.list_issues.fields]\nperPage.type = 'u32; fn'",
            ":2: \"u32; fn\" is not a Rust type",
        ),
        (
            "[servers.s.tools.get_me]\nrename = 'Who-Am-I'",
            ":2: this can't be a name here; try \"who_am_i\"",
        ),
        ("[servers.s.tools.get_me]\nrename = 'close'", ":2: \"close\" is taken"),
        ("[servers.s.tools.get_me]\noutput-schema = 'gone.json'", ":2: can't read"),
        ("\n\nout = ", ":3: "),
    ];
    for (options, message) in cases {
        assert_has(bound(options).unwrap_err(), &[&format!("mcp-bindgen.toml{message}")]);
    }
}

#[test]
fn every_override_shows_in_a_crate_that_compiles() {
    let project = Scratch::default();
    project.write("s.json", tools().to_string());
    project.write(
        "me.json",
        r#"{"properties": {"login": {"type": "string"}}, "required": ["login"]}"#,
    );
    project.options(
        r#"out = "overridden"
        gitignore = true
        derives = ["Eq", "Hash"]
        [servers.s]
        rename = "hub"
        [servers.s.tools]
        list_issues.rename = "issues"
        list_issues.fields.perPage = { type = "u32", rename = "size" }
        list_issues.fields."tags.id".type = "u8"
        list_issues.output-fields.perPage.type = "u16"
        get_me.output-schema = "me.json"
        get_issue.output-type = "Vec<std::net::IpAddr>"
        delete_issue.output-schema = { type = "boolean" }"#,
    );
    project.cli(&["generate", "--catalog", "s.json"]).ok();
    assert!(project.read("overridden/.gitignore").ends_with("\n*\n"));
    project.package("overrides", "[dependencies]\noverridden = { path = 'overridden' }");
    project.write(
        "src/main.rs",
        r#"use overridden::hub::*;
        async fn _types(hub: Client) -> Result<(), overridden::Error> {
            let _: Option<u16> = hub.issues(Issues::new()).await?.per_page;
            let _: String = hub.get_me(GetMe::new()).await?.into_inner().login;
            let _: std::net::IpAddr = hub.get_issue(GetIssue::new()).await?[0];
            let _: bool = *hub.delete_issue(DeleteIssue::new()).await?;
            Ok(())
        }
        fn main() {
            let issues = Issues::new().size(7_u32).tags([IssuesTag::new().id(1_u8)]);
            let set = std::collections::HashSet::from([issues]);
            print!("{}", overridden::mcp::json!(set));
        }"#,
    );
    assert_eq!(
        project.cargo(&["run", "--quiet"]).exits(0).json(),
        json!([{ "perPage": 7, "tags": [{ "id": 1 }] }])
    );

    project.options("[servers.ss]");
    assert_has(
        project.cli(&["generate", "--offline"]).exits(2).stderr,
        &["mcp-bindgen.toml:2: there is no server \"ss\""],
    );
}
