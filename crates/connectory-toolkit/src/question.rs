//! A tool that stops to ask its agent for more, and the call that brings the answers.

use serde::Deserialize;
use serde_json::{Map, Value};

/// Its members are those of MCP's `input_required` result.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Question {
    #[serde(default, rename = "inputRequests")]
    pub requests: Map<String, Value>,
    /// What the tool wants back with the answers.
    #[serde(rename = "requestState")]
    pub state: Option<String>,
}

/// One call by an agent that can be asked a [`Question`].
#[derive(Debug)]
pub struct Round {
    pub capabilities: Map<String, Value>,
    pub responses: Option<Map<String, Value>>,
    /// The [`Question::state`] of the round before.
    pub state: Option<String>,
}

impl Round {
    /// Keeps forms, sampling and roots of what a client has declared. Links are left out, since a
    /// tool's own would look just like one for consent or approval.
    pub fn first(mut capabilities: Map<String, Value>) -> Self {
        capabilities.retain(|name, modes| match (name.as_str(), modes) {
            ("elicitation", Value::Object(modes)) => {
                modes.remove("url").is_none() || modes.contains_key("form")
            }
            ("sampling" | "roots", Value::Object(_)) => true,
            _ => false,
        });
        Self { capabilities, responses: None, state: None }
    }

    /// Whether the question asks for something, and for nothing that the agent has not offered.
    pub fn can_answer(&self, question: &Question) -> bool {
        let is_offered = |request: &Value| {
            let capability = match request["method"].as_str() {
                Some("elicitation/create") if request["params"]["mode"] != "url" => "elicitation",
                Some("sampling/createMessage") => "sampling",
                Some("roots/list") => "roots",
                _ => return false,
            };
            self.capabilities.contains_key(capability)
        };
        let is_empty = question.requests.is_empty() && question.state.is_none();
        !is_empty && question.requests.values().all(is_offered)
    }
}
