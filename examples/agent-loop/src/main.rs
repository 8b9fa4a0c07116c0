//! A complete tool loop. Implement [`Model`] with a provider's API to make it an agent.

use std::collections::VecDeque;

use mcp_servers::mcp::agent::{Renderer, ToolDefinition, Toolbox};
use mcp_servers::mcp::{Value, json};
use mcp_servers::tracker;

const MAX_TURNS: usize = 20;

/// What a model does next.
enum Turn {
    Call { tool: String, arguments: Value },
    Answer(String),
}

trait Model {
    async fn next(&mut self, transcript: &[String], tools: &[ToolDefinition]) -> Turn;
}

/// Lets `model` call tools until it answers. Returns the transcript.
async fn run(mut model: impl Model, toolbox: &Toolbox, task: &str) -> Vec<String> {
    let renderer = Renderer::new();
    let mut transcript = vec![format!("user: {task}")];
    for _ in 0..MAX_TURNS {
        // Lists only the servers whose last listing is out of date.
        let inventory = toolbox.inventory().await;
        inventory.failures.iter().for_each(|failure| eprintln!("unavailable: {failure}"));

        match model.next(&transcript, &inventory.tools).await {
            Turn::Call { tool, arguments } => {
                let result = match toolbox.call(&tool, arguments).await {
                    Ok(reply) => renderer.reply(&reply),
                    Err(error) => renderer.error(&error),
                };
                transcript.push(format!("{tool}: {result}"));
            }
            Turn::Answer(answer) => {
                transcript.push(format!("model: {answer}"));
                break;
            }
        }
    }
    transcript
}

/// Stands in for a model: makes its calls, and then says how many tools it was offered.
struct Script(VecDeque<(&'static str, Value)>);

impl Script {
    fn file_and_close() -> Self {
        Self(VecDeque::from([
            ("mcp__tracker__create_issue", json!({ "title": "Typo in the README" })),
            ("mcp__tracker__close_issue", json!({ "id": 2, "reason": "fixed" })),
        ]))
    }
}

impl Model for Script {
    async fn next(&mut self, _: &[String], tools: &[ToolDefinition]) -> Turn {
        match self.0.pop_front() {
            Some((tool, arguments)) => Turn::Call { tool: tool.into(), arguments },
            None => Turn::Answer(format!("done, with {} tools to choose from", tools.len())),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let toolbox = Toolbox::new().with_bindings(&tracker::Client::new());
    println!("{}", run(Script::file_and_close(), &toolbox, "File the typo.").await.join("\n"));
    toolbox.close().await;
}

#[cfg(test)]
mod tests {
    use mcp_servers::mcp::testing::Fake;

    use super::*;

    #[tokio::test]
    async fn the_model_sees_results_and_errors() {
        let fake = Fake::<tracker::Client>::new()
            .on_json("create_issue", |arguments| Ok(json!({ "title": arguments["title"] })))
            .on_json("close_issue", |arguments| {
                Err(format!("there is no issue {}", arguments["id"]))
            });
        let toolbox = Toolbox::new().with_bindings(&fake.client());

        assert_eq!(
            run(Script::file_and_close(), &toolbox, "File the typo.").await,
            [
                "user: File the typo.",
                r#"mcp__tracker__create_issue: {"title":"Typo in the README"}"#,
                "mcp__tracker__close_issue: tracker.close_issue: there is no issue 2 (the call ran)",
                "model: done, with 4 tools to choose from",
            ]
        );
    }
}
