//! The one trait behind every kind of connector.

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::{Credential, Hints, ProgressSink, Reply, Request, Round, Tool, ToolError, Upstream};

pub type Arguments = Map<String, Value>;

/// One operation of a connector, bound to a connection's settings.
#[async_trait]
pub trait Action: Send + Sync {
    fn tool(&self) -> &Tool;

    fn hints(&self) -> &Hints;

    /// Whether every call waits for a person, whatever a manager has configured.
    fn always_needs_approval(&self) -> bool {
        false
    }

    /// The request that has this action's effect. Sends nothing, so it serves to refuse bad
    /// arguments before anyone is asked and, with a masked credential, to show the request.
    fn request(&self, arguments: &Arguments, credential: &Credential)
    -> Result<Request, ToolError>;

    /// Sentences that an approver needs and the request does not show. Only reads.
    async fn consequences(&self, _arguments: &Arguments, _upstream: &Upstream<'_>) -> Vec<String> {
        Vec::new()
    }

    /// Makes the call. The caller has already obtained any approval that it needs.
    async fn run(&self, arguments: &Arguments, upstream: &Upstream<'_>)
    -> Result<Reply, ToolError>;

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
