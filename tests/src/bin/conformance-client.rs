//! The client that `tests/conformance/run` drives. It uses only the runtime's public API.

use mcp_bindgen_runtime::config::OAuth;
use mcp_bindgen_runtime::{Answer, BoxError, Client, Definition, ServerConfig, Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let url = std::env::args().next_back().ok_or("expected the server's URL")?;
    let context: Value =
        serde_json::from_str(&std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into()))?;
    let scenario = std::env::var("MCP_CONFORMANCE_SCENARIO")?;

    let mut oauth = OAuth::default();
    oauth.client_id = context["client_id"].as_str().map(Into::into);
    oauth.client_secret = context["client_secret"].as_str().map(Into::into);
    oauth.client_credentials = scenario.contains("client-credentials");
    oauth.client_metadata_url = Some("https://conformance-test.local/client-metadata.json".into());
    let mut config = ServerConfig::url(url);
    config.oauth = Some(oauth);

    let client = Client::new("suite", config)
        .on_login(visit)
        .on_question(|_| async { Answer::Accept(json!({})) });
    let exercised = exercise(&client, &context).await;
    client.close().await;
    exercised
}

/// A browser whose user agrees to everything.
async fn visit(url: String) -> Result<(), BoxError> {
    reqwest::get(url).await?;
    Ok(())
}

/// Makes the calls that the scenario names, or else uses all that the server lists.
async fn exercise(client: &Client, context: &Value) -> Result<(), BoxError> {
    let catalog = client.catalog().await?;
    match context["toolCalls"].as_array() {
        Some(calls) => {
            for call in calls {
                let tool = catalog
                    .tool(call["name"].as_str().unwrap_or_default())
                    .ok_or("no such tool")?;
                client.call_listed(tool, &call["arguments"]).await?;
            }
        }
        None => {
            for tool in &catalog.tools {
                client.call_listed(tool, sample_arguments(tool, &catalog.tools[0])).await?;
            }
        }
    }
    for prompt in &catalog.prompts {
        client.get_prompt(prompt.name(), json!({})).await?;
    }
    if !catalog.prompts.is_empty() {
        for resource in client.list_resources().await? {
            client.read_resource(&resource.uri).await?;
        }
    }
    Ok(())
}

/// A tool that asks for a schema gets that of `first`, so the suite sees what survived listing.
fn sample_arguments(tool: &Definition, first: &Definition) -> Value {
    let schema = tool.input_schema();
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let sample = |name: &str| match schema["properties"][name]["type"].as_str() {
        _ if name == "schema" => first.input_schema().clone(),
        Some("number" | "integer") => json!(2),
        Some("boolean") => json!(true),
        _ => json!("text"),
    };
    required.map(|name| (name, sample(name))).collect()
}
