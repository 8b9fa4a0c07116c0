//! Follows a call that the server answers with `input_required`, until it is complete.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::Call;
use crate::connection::Connection;
use crate::{Error, ErrorKind, Outcome, Reply, elicitation};

const MAX_ROUNDS: u32 = 32;
/// A round without a question means "ask again later".
const STATE_ONLY_PAUSE: Duration = Duration::from_millis(50);

impl Call<'_> {
    pub(super) async fn see_through(
        &mut self,
        connection: &Connection,
        mut reply: Reply,
    ) -> Result<Reply, Error> {
        // The tool has begun, so from here on no failure means "not sent".
        self.outcome = Outcome::Unknown;
        for round in 1..=MAX_ROUNDS {
            match reply.raw.parts.incomplete.as_deref() {
                None => return Ok(reply),
                Some("task") => {
                    return self.await_task(connection, reply.raw.result_value()).await;
                }
                Some("input_required") => {}
                Some(other) => {
                    return Err(unfinished(format!("the result type {other:?} is unknown")));
                }
            }
            let result = reply.raw.result_value();
            let mut next = (*self.request).clone();
            match result["inputRequests"].as_object().filter(|questions| !questions.is_empty()) {
                Some(questions) => {
                    next.params["inputResponses"] = self.answer(questions).await?.into()
                }
                None => {
                    self.client
                        .pool
                        .unless_closed(tokio::time::sleep(STATE_ONLY_PAUSE * round))
                        .await?
                }
            }
            if let Some(state) = result.get("requestState") {
                next.params["requestState"] = state.clone();
            }
            reply = self.send(connection, Arc::new(next)).await?;
        }
        Err(unfinished(format!("the server still wanted input after {MAX_ROUNDS} rounds")))
    }

    pub(super) async fn answer(
        &mut self,
        questions: impl IntoIterator<Item = (&String, &Value)>,
    ) -> Result<Map<String, Value>, Error> {
        let (pool, caller) = (&self.client.pool, Arc::clone(&self.request));
        let mut answers = Map::new();
        for (key, question) in questions {
            let hook = match (question["method"].as_str(), &pool.setup.on_question) {
                (Some(elicitation::METHOD), Some(hook)) => hook,
                (Some(elicitation::METHOD), None) => {
                    return Err(unfinished(
                        "the server has a question; answer it in `on_question`",
                    ));
                }
                _ => return Err(unfinished(format!("the server needs {}", question["method"]))),
            };
            let answer = elicitation::ask(hook, &pool.name, Some(&caller), &question["params"]);
            answers.insert(key.clone(), self.off_the_clock(answer).await?);
        }
        Ok(answers)
    }
}

fn unfinished(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, Outcome::Unknown, message)
}
