//! One operation, ready to call.

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::{Hints, Origin, ProgressSink, Reply, Request, Round, Tool, ToolError, Upstream};

pub type Arguments = Map<String, Value>;

/// What a call would do, for an approver or a dry run. It holds no secret.
#[derive(Debug)]
pub enum Preview {
    /// Built as the real one is, from [`Credential::masked`](crate::Credential::masked).
    Request(Box<Request>),
    Statement {
        destination: String,
        text: String,
        parameters: Vec<Value>,
    },
    Message(String),
}

impl From<Request> for Preview {
    fn from(request: Request) -> Self {
        Self::Request(Box::new(request))
    }
}

/// One operation of a connector, bound to a connection's settings.
#[async_trait]
pub trait Action: Send + Sync {
    fn tool(&self) -> &Tool;

    fn hints(&self) -> &Hints;

    /// Whether every call waits for a person, whatever a manager has configured.
    fn always_needs_approval(&self) -> bool {
        false
    }

    /// Whether it asks its service for just the fields of
    /// [`ActionOptions::select`](crate::ActionOptions::select), so that a reply needs no trimming.
    fn selects_fields(&self) -> bool {
        false
    }

    /// The origins that a manager's pins choose for it, beside its connector's.
    fn chosen_origins(&self) -> Vec<Origin> {
        Vec::new()
    }

    /// Sends nothing, so it also serves to refuse bad arguments before anyone is asked.
    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError>;

    /// Sentences that an approver needs and the preview does not show. Only reads.
    async fn consequences(&self, _arguments: &Arguments, _upstream: &Upstream<'_>) -> Vec<String> {
        Vec::new()
    }

    /// The text that a call runs, which the audit keeps even for a read.
    fn statement<'a>(&'a self, _arguments: &'a Arguments) -> Option<&'a str> {
        None
    }

    /// Whether [`Self::exceeds_a_read`] can have anything to say.
    fn may_exceed_a_read(&self) -> bool {
        false
    }

    /// Why, with the caller's grant, a call cannot be held to reading. It is then governed as a
    /// write is.
    async fn exceeds_a_read(&self, _upstream: &Upstream<'_>) -> Result<Option<String>, ToolError> {
        Ok(None)
    }

    /// Asks the service whether it would take the action as a manager wrote it. Runs nothing.
    async fn check(&self, _upstream: &Upstream<'_>) -> Result<(), ToolError> {
        Ok(())
    }

    /// Makes the call. The caller has already obtained any approval that it needs.
    async fn run(&self, arguments: &Arguments, upstream: &Upstream<'_>)
    -> Result<Reply, ToolError>;

    /// Whether its replies have an [`Original`](crate::Original), so that it need not read a large
    /// one into memory for it to be kept.
    fn streams_replies(&self) -> bool {
        false
    }

    /// Whether [`Self::run_interactively`] may have anything to report or to ask.
    fn is_interactive(&self) -> bool {
        false
    }

    /// As [`Self::run`], for an agent that wants to hear how far the call has come, or that can
    /// answer a question.
    async fn run_interactively(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
        _progress: Option<ProgressSink<'_>>,
        _round: Option<&Round>,
    ) -> Result<Reply, ToolError> {
        self.run(arguments, upstream).await
    }
}
