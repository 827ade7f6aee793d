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

/// What a client declares, to be asked one kind of [`Question`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Elicitation,
    Sampling,
    Roots,
}

impl Capability {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Elicitation, Self::Sampling, Self::Roots].into_iter().find(|it| it.as_str() == name)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Sampling => "sampling",
            Self::Roots => "roots",
        }
    }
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
        capabilities.retain(|name, modes| match (Capability::named(name), modes) {
            (Some(Capability::Elicitation), Value::Object(modes)) => {
                modes.remove("url").is_none() || modes.contains_key("form")
            }
            (Some(_), Value::Object(_)) => true,
            _ => false,
        });
        Self { capabilities, responses: None, state: None }
    }

    pub fn offers(&self, capability: Capability) -> bool {
        self.capabilities.contains_key(capability.as_str())
    }

    /// Whether the question asks for something, and for nothing that the agent has not offered.
    pub fn can_answer(&self, question: &Question) -> bool {
        let is_offered = |request: &Value| {
            let capability = match request["method"].as_str() {
                Some("elicitation/create") if request["params"]["mode"] != "url" => {
                    Capability::Elicitation
                }
                Some("sampling/createMessage") => Capability::Sampling,
                Some("roots/list") => Capability::Roots,
                _ => return false,
            };
            self.offers(capability)
        };
        let is_empty = question.requests.is_empty() && question.state.is_none();
        !is_empty && question.requests.values().all(is_offered)
    }
}
