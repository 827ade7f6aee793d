//! A remote tool as an action, and its results as replies.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_mcp::Revision;
use connectory_mcp::client::{CallResult, ContentItem, Input, Method, Mirrored, Session};
use connectory_toolkit::{
    Action, Arguments, Content, Credential, DiscoveredTool, Hints, Preview, ProgressSink, Question,
    Reply, Round, Tool, ToolError, Upstream,
};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::conversation::{Answered, Conversation, Failure};
use super::schema::{self, Renames};
use super::{CLIENT, Server, quote, tool};

/// Room in a reply for its envelope and for notifications ahead of it.
const OVERHEAD_BYTES: usize = 1 << 20;

pub(super) struct RemoteAction {
    server: Arc<Server>,
    remote_name: String,
    renames: Renames,
    mirrored: Mirrored,
    tool: Tool,
    hints: Hints,
}

impl RemoteAction {
    pub(super) fn new(server: Arc<Server>, saved: &DiscoveredTool, trust_hints: bool) -> Self {
        let (input_schema, renames) = schema::portable(&saved.input_schema);
        let title = saved.title.clone().unwrap_or_else(|| saved.name.clone());
        let description = if saved.description.is_empty() { &title } else { &saved.description };
        let tool = Tool {
            name: tool::name_for_agents(saved),
            description: description.clone(),
            title,
            effect: tool::effect(saved, trust_hints),
            input_schema: input_schema.into(),
        };
        Self {
            server,
            remote_name: saved.name.clone(),
            renames,
            mirrored: Mirrored::of(&saved.input_schema).unwrap_or_default(),
            tool,
            hints: Hints::default(),
        }
    }

    fn call<'a>(
        &'a self,
        arguments: &'a Arguments,
        wants_progress: bool,
        round: Option<&'a Round>,
    ) -> Method<'a> {
        let (name, mirrored) = (&self.remote_name, &self.mirrored);
        let input = round.map(|round| Input {
            capabilities: &round.capabilities,
            responses: round.responses.as_ref(),
            state: round.state.as_deref(),
        });
        Method::CallTool { name, arguments, mirrored, wants_progress, input }
    }
}

#[async_trait]
impl Action for RemoteAction {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    /// The call without what a session adds to it: its id, revision and `_meta`.
    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        let arguments = self.renames.restore(arguments)?;
        let request = Session::default().request(CLIENT, 1, self.call(&arguments, false, None));
        self.server.address(request, &Credential::masked()).map(Preview::from)
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        self.run_interactively(arguments, upstream, None, None).await
    }

    fn is_interactive(&self) -> bool {
        true
    }

    async fn run_interactively(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
        progress: Option<ProgressSink<'_>>,
        round: Option<&Round>,
    ) -> Result<Reply, ToolError> {
        // A result often comes twice, as escaped text and as `structuredContent`.
        let max_bytes = upstream.max_read_bytes.saturating_mul(3).saturating_add(OVERHEAD_BYTES);
        let arguments = self.renames.restore(arguments)?;
        let call = self.call(&arguments, progress.is_some(), round);
        let (server, effect) = (&*self.server, upstream.effect);
        let conversation = Conversation {
            server,
            upstream,
            effect,
            max_bytes,
            takes_start: true,
            progress,
            round,
        };
        let answered = server.ask(conversation, call).await?;
        match CallResult::read(&answered.result) {
            Ok(CallResult::Complete { content, annotations, structured, is_error: false }) => {
                Ok(Reply {
                    incomplete: answered.stops_short,
                    annotations: if annotations.iter().all(serde_json::Value::is_null) {
                        Vec::new()
                    } else {
                        annotations
                    },
                    ..reply(content, structured)
                })
            }
            Ok(CallResult::Complete { content, structured, is_error: true, .. }) => {
                Err(failure(&content, structured, upstream.max_reply_bytes))
            }
            Ok(CallResult::Interrupted { result_type }) => {
                interruption(&result_type, &answered, round, upstream.max_reply_bytes)
            }
            Err(_) => {
                let failure = Failure::Unanswered("its result is not a tool's result".into());
                Err(failure.into_error(effect))
            }
        }
    }
}

fn reply(items: Vec<ContentItem>, structured: Option<&RawValue>) -> Reply {
    let mut content = Vec::from_iter(items.into_iter().map(|item| match item {
        ContentItem::Text(text) if is_json(&text) => Content::Json(text),
        ContentItem::Text(text) => Content::Text(text),
        ContentItem::Media { media_type, bytes } => {
            Content::Binary { media_type, bytes: bytes.into() }
        }
        ContentItem::Other(item) => Content::Other(item),
    }));
    let structured = structured.map(|json| json.get().to_owned());
    // Where there is text, MCP has it repeat the structured result.
    if !content.iter().any(|item| matches!(item, Content::Json(_) | Content::Text(_))) {
        content.extend(structured.clone().map(Content::Json));
    }
    Reply { content, structured, ..Reply::default() }
}

/// The tool's question, if the agent may and can answer it.
fn interruption(
    result_type: &str,
    answered: &Answered,
    round: Option<&Round>,
    max_bytes: usize,
) -> Result<Reply, ToolError> {
    let refused = |why: &str| {
        ToolError::upstream(format!(
            "The tool stopped with `{}`, wanting more than its arguments, which Connectory does \
             not relay {why}.",
            quote(result_type)
        ))
    };
    if result_type != "input_required" || answered.revision != Some(Revision::V2026_07_28) {
        return Err(refused("in this form"));
    }
    let round = round.ok_or_else(|| {
        refused("for a tool that needs approval or is restricted, or to a client before 2026-07-28")
    })?;
    let json = answered.result.get();
    if json.len() > max_bytes {
        return Err(refused(&format!("past the limit of {max_bytes} bytes")));
    }
    match serde_json::from_str::<Question>(json) {
        Ok(question) if round.can_answer(&question) => {
            Ok(Reply { question: Some(Box::new(question)), ..Reply::default() })
        }
        _ => Err(refused("unless it is a form, sampling or roots that the client has declared")),
    }
}

/// Only what starts as an object or an array is scanned, and no tree is built.
fn is_json(text: &str) -> bool {
    text.trim_ascii_start().starts_with(['{', '['])
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

fn failure(items: &[ContentItem], structured: Option<&RawValue>, max_bytes: usize) -> ToolError {
    let texts = items.iter().filter_map(|item| match item {
        ContentItem::Text(text) => Some(text.as_str()),
        _ => None,
    });
    let mut message = texts.collect::<Vec<_>>().join("\n");
    // The result's own `structuredContent` is Connectory's error, so the server's joins the text.
    if let Some(structured) = structured.filter(|_| !is_json(&message)) {
        message = format!("{message}\n{structured}").trim_start().to_owned();
    }
    if message.trim().is_empty() {
        message = "The tool failed and gave no reason.".to_owned();
    }
    ToolError::upstream(message).cut_at(max_bytes)
}
