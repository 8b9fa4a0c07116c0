//! What this client tells a server about itself, and how it answers the server's requests.

use std::sync::Arc;

use rmcp::model::{
    ClientResult, CustomResult, ErrorCode, ErrorData, Implementation, InitializeRequestParams,
    NumberOrString, ProtocolVersion, ServerNotification, ServerRequest,
};
use rmcp::service::{InboundStreamOrigin, NotificationContext, RequestContext};
use rmcp::{RoleClient, Service};
use serde_json::{Value, json};

use super::Link;
use crate::transport::{Event, Exchange, Switchboard};
use crate::{Answer, Hook, Question, elicitation};

pub struct Handler {
    server: Arc<str>,
    on_question: Option<Hook<Question, Answer>>,
    switchboard: Arc<Switchboard>,
}

impl Handler {
    pub fn new(link: &Link, switchboard: Arc<Switchboard>) -> Self {
        Self {
            server: Arc::clone(&link.name),
            on_question: link.setup.on_question.clone(),
            switchboard,
        }
    }
}

pub fn capabilities(answers_questions: bool) -> Value {
    let mut capabilities = json!({ "extensions": { rmcp::model::TASKS_EXTENSION_ID: {} } });
    if answers_questions {
        capabilities["elicitation"] = json!({ "form": {}, "url": {} });
    }
    capabilities
}

impl Service<RoleClient> for Handler {
    fn get_info(&self) -> InitializeRequestParams {
        let capabilities = serde_json::from_value(capabilities(self.on_question.is_some()));
        let us = Implementation::new("mcp-bindgen", env!("CARGO_PKG_VERSION"));
        // This version is for `initialize`. `server/discover` has a list of its own.
        InitializeRequestParams::new(capabilities.unwrap_or_default(), us)
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
    }

    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let request = serde_json::to_value(request).unwrap_or_default();
        let hook = match (request["method"].as_str().unwrap_or_default(), &self.on_question) {
            ("ping", _) => return Ok(ClientResult::empty(())),
            (elicitation::METHOD, Some(hook)) => hook,
            (method, _) => {
                return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, method.to_owned(), None));
            }
        };
        // Over HTTP, a question comes on its call's stream. Over stdio, any call may be asking.
        let stream = match context.extensions.get() {
            Some(InboundStreamOrigin::OutboundRequest(NumberOrString::Number(id))) => Some(*id),
            _ => None,
        };
        let callers = Asking::new(self.switchboard.waiting(stream));
        let caller = if let [only] = &callers.0[..] { Some(&*only.request) } else { None };
        let answer = elicitation::ask(hook, &self.server, caller, &request["params"]);
        let answer = context.ct.run_until_cancelled(answer).await;
        Ok(ClientResult::CustomResult(CustomResult(
            answer.unwrap_or(json!({ "action": "cancel" })),
        )))
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }
}

/// Stops the clocks of some calls for as long as it lives.
struct Asking(Vec<Arc<Exchange>>);

impl Asking {
    fn new(callers: Vec<Arc<Exchange>>) -> Self {
        callers.iter().for_each(|caller| caller.tell(Event::Asking(true)));
        Self(callers)
    }
}

impl Drop for Asking {
    fn drop(&mut self) {
        self.0.iter().for_each(|caller| caller.tell(Event::Asking(false)));
    }
}
