//! A call's audit record, which is handed in however the call ends, even by being dropped.

use std::sync::Arc;
use std::time::Instant;

use connectory_toolkit::{ErrorCode, Reply, ToolError};
use connectory_toolkit::{abridged, visible};
use serde_json::Value;

use super::{CallError, question};
use crate::audit::{ASKED, Kind, OK, Record, Slot};
use crate::server::Served;
use crate::telemetry::{RequestScope, Span, meters};
use crate::{Caller, Namespace, Server, ServerKind};

const LONGEST_NAME: usize = 128;
const LONGEST_ARGUMENTS: usize = 8 * 1024;
/// No database action runs a longer one.
const LONGEST_STATEMENT: usize = 64 * 1024;
/// The agent hung up before a read was answered.
const CANCELLED: &str = "cancelled";

pub(super) struct Trail {
    pub(super) started: Instant,
    /// Taken when the trail is dropped.
    entry: Option<(Slot, Record)>,
    toolbox: Option<Arc<str>>,
    span: Option<Arc<Span>>,
    /// Until then, `throttled` means that one of our own limits turned the call away.
    pub(super) has_left: bool,
    has_ended: bool,
    has_arguments: bool,
}

impl Trail {
    pub(super) fn start(
        namespace: &Namespace,
        caller: &Caller,
        server: &Server,
        name: &str,
    ) -> Result<Self, ToolError> {
        let slot = namespace.audit.reserve()?;
        let (project, target) = server.labels();
        let action = match server.tools.get(name) {
            Some(served) => served.selected.name.clone(),
            None => visible(&name[..name.floor_char_boundary(LONGEST_NAME)]).into(),
        };
        let toolbox = (server.name.kind != ServerKind::Connection).then(|| target.clone());
        let span = RequestScope::current_span();
        if let Some(span) = &span {
            span.set("connectory.project", &*project);
        }
        let mut record = Record::new(caller, Kind::Call, project, action, target);
        record.outcome = CANCELLED;
        Ok(Self {
            started: Instant::now(),
            entry: Some((slot, record)),
            toolbox,
            span,
            has_left: false,
            has_ended: false,
            has_arguments: false,
        })
    }

    /// A call through a toolbox is recorded as a call of its connection's tool.
    pub(super) fn aim(&mut self, served: &Served) {
        if let Some(toolbox) = self.toolbox.clone() {
            let record = self.record();
            record.target = served.snapshot.identity.name.clone();
            record.action = served.selected.name.clone();
            record.note("toolbox", &toolbox);
        }
    }

    /// The text that a call runs is kept even for a read, since its tool's name says so little.
    pub(super) fn with_statement(&mut self, statement: Option<&str>) {
        if let Some(statement) = statement {
            self.record().note("statement", &within_limit(statement));
        }
    }

    /// What a write did is worth its room in the audit; what a read asked for usually is not.
    pub(super) fn with_arguments(&mut self, arguments: &Value) {
        if std::mem::replace(&mut self.has_arguments, true) {
            return;
        }
        let (text, record) = (arguments.to_string(), self.record());
        match text.floor_char_boundary(LONGEST_ARGUMENTS) {
            end if end < text.len() => {
                record.note("arguments", &&text[..end]);
                record.note("truncated", &true);
            }
            _ => record.note("arguments", arguments),
        }
    }

    /// Which file was read, and not what was asked of it.
    pub(super) fn with_handle(&mut self, arguments: &Value) {
        let handle = abridged(arguments["handle"].as_str().unwrap_or_default(), LONGEST_NAME);
        self.record().note("handle", &handle);
    }

    pub(super) fn finish(
        mut self,
        mut outcome: Result<Reply, ToolError>,
    ) -> Result<Reply, ToolError> {
        self.drop_stored_detail();
        self.record().outcome = outcome.as_ref().map_or_else(|error| error.code.as_str(), |_| OK);
        // Calls that our own limits turn away are only counted, and must stay alike.
        if let Err(error) = &outcome
            && (self.has_left || error.code != ErrorCode::Throttled)
        {
            self.record().explain(error);
        }
        if let Ok(Reply { question: Some(asked), .. }) = &mut outcome {
            let record = self.record();
            record.note("questions", &question::recorded(asked));
            record.outcome = ASKED;
            question::sign(asked, &record.target);
        }
        outcome
    }

    /// A name that is no tool's is left out, or each made-up one would be counted apart.
    pub(super) fn turn_away(mut self, server: &Server, name: &str, error: ToolError) -> CallError {
        match server.tools.get(name) {
            Some(served) => self.aim(served),
            None => self.record().action = Arc::default(),
        }
        self.refuse(error.into())
    }

    pub(super) fn refuse(mut self, error: CallError) -> CallError {
        self.record().outcome = match &error {
            CallError::UnknownTool(_) => ErrorCode::NotFound.as_str(),
            CallError::Failed(error) => error.code.as_str(),
        };
        error
    }

    /// The arguments of a call that was recorded before it was sent are in the audit already.
    fn drop_stored_detail(&mut self) {
        if !std::mem::replace(&mut self.has_ended, true) && self.record().call_id.is_some() {
            self.record().detail = None;
        }
    }

    pub(super) fn record(&mut self) -> &mut Record {
        &mut self.entry.as_mut().expect("the entry stays until the trail is dropped").1
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        if self.entry.is_some() {
            self.drop_stored_detail();
        }
        if let Some((slot, mut record)) = self.entry.take() {
            record.duration = self.started.elapsed();
            report(&record, self.span.as_deref());
            match !self.has_left && record.outcome == ErrorCode::Throttled.as_str() {
                true => slot.count(record),
                false => slot.fill(record),
            }
        }
    }
}

fn within_limit(statement: &str) -> &str {
    &statement[..statement.floor_char_boundary(LONGEST_STATEMENT)]
}

fn report(record: &Record, span: Option<&Span>) {
    let (connection, tool, outcome) = (&*record.target, &*record.action, record.outcome);
    meters::count_call(outcome, record.duration);
    tracing::debug!(connection, tool, outcome, "call");
    let Some(span) = span else { return };
    span.name(format!("tools/call {tool}"));
    span.set("mcp.method.name", "tools/call");
    span.set("gen_ai.tool.name", tool);
    span.set("connectory.connection", connection);
    if outcome != OK {
        span.fail(outcome);
    }
}
