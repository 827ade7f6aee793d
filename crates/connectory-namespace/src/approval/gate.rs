//! The gate that a call must pass. Nothing that the agent sends bears on it but the call itself.
//!
//! Each turn reads what has become of the call so far and takes one step, which changes nothing if
//! a parallel repeat got there first. Then it looks again.

use connectory_controls::arguments::canonical;
use connectory_controls::rules::{CallLimit, Rule, Verdict};
use connectory_controls::shape::mask_error;
use connectory_toolkit::{Arguments, ErrorCode, Preview, ToolError, Upstream};
use serde_json::Value;

use super::attempt::{CallHistory, PastApproval};
use super::content::Content;
use super::request::{Asking, NewApproval, too_many};
use super::standing::Cover;
use super::variation::Sample;
use super::webhook::{Event, Subject};
use super::{ApprovalState, AskedCall, ShownRequest, file};
use crate::audit::{OK, Record};
use crate::connection::{GovernedAction, Snapshot};
use crate::file::Attachments;
use crate::grant::Access;
use crate::store::{clock, from_word, to_json};
use crate::vault::token;
use crate::{Caller, Namespace, Result};

/// Why a call has come to the gate.
#[derive(Clone, Copy)]
pub(crate) enum Gate<'a> {
    /// `require_approval` says so, or the connector does.
    Required,
    AskedBy(&'a Verdict<'a>),
    /// A rule allows it until its user has reached the limit.
    Limited(&'a Rule, CallLimit),
}

pub(crate) struct GatedCall<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) selected: &'a GovernedAction,
    pub(crate) sent: &'a Value,
    pub(crate) pinned: &'a Arguments,
    pub(crate) access: &'a Access<'a>,
    pub(crate) upstream: &'a Upstream<'a>,
    pub(crate) files: &'a Attachments,
}

/// What an approval is bound to.
#[derive(Clone)]
pub(super) struct CallIdentity {
    /// The user, the action and the exact arguments.
    pub(super) fingerprint: String,
    /// The connection's configuration, and the grant.
    pub(super) terms: String,
    /// The user, the action and the terms, if a standing approval may cover the call.
    pub(super) scope: Option<String>,
}

/// An approval that has been used, and waits to hear how its call ends.
pub(crate) struct SpentApproval(Subject);

impl Namespace {
    /// Uses up the call's approval or its share of a limit, and records the call in the same
    /// commit. Otherwise says what the call is waiting for.
    pub(crate) async fn pass_gate(
        &self,
        call: &GatedCall<'_>,
        gate: Gate<'_>,
        record: &mut Record,
    ) -> Result<Option<SpentApproval>, ToolError> {
        let identity = CallIdentity::of(call, gate);
        loop {
            let history = CallHistory::load(&self.store, &identity.fingerprint).await?;
            let Some(open) = history.open(&identity.terms, identity.scope.is_some()) else {
                let preview =
                    call.access.amendments().show(call.selected.action.preview(call.pinned)?);
                if let Gate::Limited(rule, limit) = gate
                    && self.count_against_limit(call, rule, limit, record).await?
                {
                    return Ok(None);
                }
                match self.ask(call, gate, &identity, &history, preview).await? {
                    Some(id) => return Err(self.approval_required(call, &id, &history)),
                    None => continue,
                }
            };
            match from_word(&open.state)? {
                ApprovalState::Approved if self.spend(open, record).await? => {
                    return Ok(Some(SpentApproval(self.subject_of(call, &open.id))));
                }
                ApprovalState::Approved => {}
                ApprovalState::Denied => return Err(denied(open)),
                _ => return Err(self.approval_required(call, &open.id, &history)),
            }
        }
    }

    /// If this fails, the sweep later takes the outcome from the audit.
    pub(crate) async fn complete_approval(
        &self,
        spent: SpentApproval,
        failure: Option<&ToolError>,
    ) {
        let outcome = failure.map_or(OK, |error| error.code.as_str());
        let noted = self.note_outcome(spent.0, outcome.to_owned()).await;
        noted.unwrap_or_else(|error| error.log());
    }

    pub(super) async fn note_outcome(&self, subject: Subject, outcome: String) -> Result<()> {
        let noting = self.approvals.commit(|batch| {
            Box::pin(async move {
                let note = "UPDATE approvals SET outcome = $2 WHERE id = $1 AND outcome IS NULL";
                let note = sqlx::query(note).bind(&subject.id).bind(&outcome);
                if note.execute(batch.db()).await?.rows_affected() == 1 {
                    batch.announce(Event::call_completed(&subject, &outcome)).await?;
                }
                Ok(())
            })
        });
        noting.await
    }

    async fn spend(&self, approval: &PastApproval, record: &mut Record) -> Result<bool> {
        let (id, standing) = (approval.id.clone(), approval.standing_id.clone());
        let call_id = token::new_id();
        let mut intent = record.about_to_send(&call_id);
        intent.note("approval", &id);
        standing.iter().for_each(|standing| intent.note("standing_approval", standing));
        let spending = self.approvals.commit(|batch| {
            Box::pin(async move {
                let spend = sqlx::query(
                    "UPDATE approvals SET state = 'used', used_at = $2, call_id = $3
                     WHERE id = $1 AND state || '' = 'approved' AND expires_at > $2",
                );
                let spend = spend.bind(id).bind(clock::now()).bind(intent.call_id.as_deref());
                let is_spent = spend.execute(batch.db()).await?.rows_affected() == 1;
                if is_spent {
                    batch.record(intent);
                }
                Ok(is_spent)
            })
        });
        recorded_as(call_id, spending.await, record)
    }

    /// The id of the approval that now waits for a person, if it is this turn's.
    async fn ask(
        &self,
        call: &GatedCall<'_>,
        gate: Gate<'_>,
        identity: &CallIdentity,
        history: &CallHistory,
        preview: Preview,
    ) -> Result<Option<String>, ToolError> {
        call.files.keep_alive(self).await?;
        let mut identity = identity.clone();
        // Without a scope, no standing approval covers it, now or while it is pending.
        identity.scope.take_if(|_| history.needs_a_person());
        let cover = self.cover_for(call, &identity, &preview).await?;
        let Content { arguments, request, chunks } = Content::new(call.sent, preview);
        let mut asked = call.describe(arguments, request, gate).await;
        asked.truncated = !chunks.is_empty();
        match history.last_attempt() {
            Some(earlier) if earlier.ran() => asked.already_ran_at = Some(earlier.at),
            failure => asked.consequences.extend(failure.map(|it| it.to_string())),
        }
        let id = token::new_id();
        let new = NewApproval {
            subject: self.subject_of(call, &id),
            connection_id: call.snapshot.identity.id.clone(),
            identity,
            after_serial: history.newest_serial(),
            expires_at: clock::after(self.config.approval_lifetime),
            call: to_json(&asked),
            chunks,
            cover,
        };
        match self.approvals.commit(|batch| Box::pin(new.insert(batch))).await? {
            Asking::Waits => Ok(Some(id)),
            Asking::Covered | Asking::Overtaken => Ok(None),
            Asking::TooMany => Err(too_many()),
        }
    }

    async fn cover_for(
        &self,
        call: &GatedCall<'_>,
        identity: &CallIdentity,
        preview: &Preview,
    ) -> Result<Vec<Cover>> {
        let Some(scope) = &identity.scope else { return Ok(Vec::new()) };
        let statement = match preview {
            Preview::Statement { text, .. } => Some(text.as_str()),
            _ => None,
        };
        self.covers(scope, Sample::new(call.sent, statement), call.snapshot).await
    }

    fn subject_of(&self, call: &GatedCall<'_>, id: &str) -> Subject {
        Subject {
            id: id.to_owned(),
            url: self.approval_url(id),
            project: call.snapshot.identity.project.to_string(),
            connection: call.snapshot.identity.name.to_string(),
            user: call.caller.user().to_owned(),
            tool: call.selected.tool.name.clone(),
            effect: call.selected.tool.effect,
        }
    }

    fn approval_required(
        &self,
        call: &GatedCall<'_>,
        id: &str,
        history: &CallHistory,
    ) -> ToolError {
        let url = self.approval_url(id);
        let earlier = history.last_attempt().map(|it| format!("{it} ")).unwrap_or_default();
        if let Some(app) = call.caller.app() {
            // An end user could not sign in to open a link.
            let message = format!(
                "{earlier}This call needs a person's approval, and has not been sent. Tell the user \
                 that it waits in {} and, once it is approved, repeat exactly the same call.",
                app.title()
            );
            return ToolError::new(ErrorCode::ApprovalRequired, message).with_approval(id);
        }
        let message = format!(
            "{earlier}This call needs a person's approval, and has not been sent. Ask the user to \
             open {url} and, once it is approved, repeat exactly the same call."
        );
        ToolError::new(ErrorCode::ApprovalRequired, message).with_url(url).with_approval(id)
    }
}

impl GatedCall<'_> {
    async fn describe(&self, arguments: Value, request: ShownRequest, gate: Gate<'_>) -> AskedCall {
        let Self { snapshot, selected, .. } = self;
        let consequences = selected.action.consequences(self.pinned, self.upstream).await;
        let masked = |sentence| {
            self.access.with_masks(|masks| mask_error(ToolError::upstream(sentence), masks).message)
        };
        AskedCall {
            connection: snapshot.identity.name.to_string(),
            connector: snapshot.connector.name.clone(),
            publisher: snapshot.connector.publisher.clone(),
            tool: selected.tool.name.clone(),
            title: selected.tool.title.clone(),
            effect: selected.tool.effect,
            arguments,
            request,
            truncated: false,
            consequences: self
                .files
                .sentences()
                .chain(consequences)
                .map(masked)
                .chain(gate.explain())
                .collect(),
            already_ran_at: None,
            uses_own_grant: snapshot.trust.per_user,
            needs_second_person: snapshot.second_person,
        }
    }
}

impl Gate<'_> {
    fn explain(self) -> Option<String> {
        match self {
            Self::Required => None,
            Self::AskedBy(verdict) => Some(verdict.to_string()),
            Self::Limited(rule, limit) => {
                Some(format!("The rule `{}` has reached its limit of {limit}.", rule.name))
            }
        }
    }
}

impl CallIdentity {
    fn of(call: &GatedCall<'_>, gate: Gate<'_>) -> Self {
        let (connection, user) = (&call.snapshot.identity, call.caller.user());
        let of_action =
            |last: &str| token::digest(&[user, &connection.id, &call.selected.operation, last]);
        let terms = format!("{}/{}", connection.revision, call.access.granted_at());
        let is_coverable = matches!(gate, Gate::Required)
            && !call.selected.action.always_needs_approval()
            && !file::may_have_nameless_text(&call.selected.tool.input_schema, call.sent);
        Self {
            fingerprint: of_action(&canonical(call.sent)),
            scope: is_coverable.then(|| of_action(&terms)),
            terms,
        }
    }
}

/// Has `record` complete the one that a step wrote ahead of the call, unless the step declined. A
/// commit that failed may yet have happened, and its record must then say that nothing was sent.
pub(super) fn recorded_as(
    call_id: String,
    passed: Result<bool>,
    record: &mut Record,
) -> Result<bool> {
    record.call_id = (!matches!(passed, Ok(false))).then_some(call_id);
    passed
}

fn denied(approval: &PastApproval) -> ToolError {
    let reason =
        approval.reason.as_ref().map(|it| format!(" Their reason: {it}")).unwrap_or_default();
    let by = approval.decided_by.as_deref().unwrap_or_default();
    let message = format!("{by} denied this call, so it was not sent. Do not repeat it.{reason}");
    ToolError::new(ErrorCode::ApprovalDenied, message).with_approval(&approval.id)
}
