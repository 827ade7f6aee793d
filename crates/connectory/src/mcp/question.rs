//! A remote tool's own questions on their way to the client, and the answers on their way back.

use connectory_mcp::server::{Call, Response};
use connectory_toolkit::{Question, Round};

use super::Admitted;

impl Admitted<'_> {
    /// `None` unless the server has a tool that may ask, and the client's revision can answer.
    pub(super) fn first_round(&self, call: &Call<'_>) -> Option<Box<Round>> {
        let capabilities = self.server.is_interactive().then(|| call.capabilities())??;
        Some(Box::new(Round::first(capabilities)))
    }

    /// With the client's answers, to a question that came with `state`.
    pub(super) fn round(&self, call: &Call<'_>, state: Option<String>) -> Option<Box<Round>> {
        let mut round = self.first_round(call)?;
        round.responses = call.input_responses();
        round.state = state;
        Some(round)
    }

    pub(super) fn ask(&self, call: &Call<'_>, question: &Question) -> Response {
        call.ask(&question.requests, &self.namespace.seal_question(self.sent(call), question))
    }
}
