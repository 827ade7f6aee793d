//! Saying yes or no, to one call or to many, and who may.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::view::ApprovalRow;
use super::webhook::{Event, Subject};
use super::writer::Batch;
use super::{Approval, ApprovalState, standing};
use crate::audit::{Kind, Record};
use crate::store::clock;
use crate::{Caller, Error, Namespace, Person, Result, Role};

const LONGEST_REASON: usize = 2000;
const LARGEST_BATCH: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Approve,
    Deny,
}

/// What came of deciding several approvals. One that cannot be decided holds up no other.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Decisions {
    pub decided: Vec<Approval>,
    pub refused: Vec<RefusedDecision>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RefusedDecision {
    pub id: String,
    pub message: String,
}

/// A decision that its person may make, unless the approval changes first.
pub(super) struct CheckedDecision {
    /// As it will be.
    pub(super) approval: Approval,
    record: Record,
}

impl Namespace {
    pub async fn decide(
        &self,
        person: &Person,
        id: &str,
        decision: Decision,
        reason: Option<&str>,
    ) -> Result<Approval> {
        let checked = self.prepare_decision(person, id, decision, check_reason(reason)?).await?;
        self.flush_asking_calls().await;
        let decided = self.approvals.commit(|batch| Box::pin(checked.apply(batch))).await?;
        decided.ok_or_else(overtaken)
    }

    /// Decides exactly the approvals that are named, in one commit.
    pub async fn decide_all(
        &self,
        person: &Person,
        ids: &[String],
        decision: Decision,
        reason: Option<&str>,
    ) -> Result<Decisions> {
        if !(1..=LARGEST_BATCH).contains(&ids.len()) {
            return Err(Error::in_field("ids", format!("Name 1 to {LARGEST_BATCH} approvals.")));
        }
        let reason = check_reason(reason)?;
        let (mut all, mut outcome) = (Vec::new(), Decisions::default());
        for id in IndexSet::<_>::from_iter(ids) {
            match self.prepare_decision(person, id, decision, reason).await {
                Ok(checked) => all.push(checked),
                Err(error @ (Error::Database(_) | Error::Corrupt(_))) => return Err(error),
                Err(refusal) => outcome.refuse(id.clone(), &refusal),
            }
        }
        self.flush_asking_calls().await;
        let deciding = self.approvals.commit(|batch| {
            Box::pin(async move {
                for checked in all {
                    let id = checked.approval.id.clone();
                    match checked.apply(batch).await? {
                        Some(approval) => outcome.decided.push(approval),
                        None => outcome.refuse(id, &overtaken()),
                    }
                }
                Ok(outcome)
            })
        });
        deciding.await
    }

    /// The call that asked belongs before its decision in the audit, if it can be written.
    pub(super) async fn flush_asking_calls(&self) {
        self.audit.flush().await.ok();
    }

    async fn prepare_decision(
        &self,
        person: &Person,
        id: &str,
        decision: Decision,
        reason: Option<&str>,
    ) -> Result<CheckedDecision> {
        let row = ApprovalRow::load(&mut *self.store.reader().await?, person, id).await?;
        self.check_decision_on(person, &row, decision, reason)
    }

    pub(super) fn check_decision_on(
        &self,
        person: &Person,
        row: &ApprovalRow,
        decision: Decision,
        reason: Option<&str>,
    ) -> Result<CheckedDecision> {
        let mut approval = self.approval_view(person, row)?;
        check_decision(person, &approval, decision)?;
        let (state, action) = match decision {
            Decision::Approve => (ApprovalState::Approved, "approval.approve"),
            Decision::Deny => (ApprovalState::Denied, "approval.deny"),
        };
        approval.state = state;
        approval.decided_by = Some(person.user().to_owned());
        approval.reason = reason.map(str::to_owned);
        approval.covered_by = None;
        approval.expires_at = clock::timestamp(clock::after(self.config.approval_lifetime));
        approval.set_permissions(person, false);
        let Approval { id, project, user, call, .. } = &approval;
        let detail = json!({ "approval": id, "user": user, "tool": call.tool, "reason": reason });
        let record = Record::new(person, Kind::Decision, &**project, action, &*call.connection);
        Ok(CheckedDecision { approval, record: record.with_detail(&detail) })
    }
}

impl CheckedDecision {
    /// The yes is a standing approval's, and ends with it.
    pub(super) fn cover(&mut self, standing: &standing::Cover) {
        let approval = &mut self.approval;
        approval.covered_by = Some(standing.id.clone());
        approval.expires_at = approval.expires_at.min(clock::timestamp(standing.expires_at));
        self.record.note("standing_approval", &standing.id);
    }

    /// `None` if the approval has changed since it was checked.
    pub(super) async fn apply(self, batch: &mut Batch) -> sqlx::Result<Option<Approval>> {
        let Self { approval, record } = self;
        // A no also takes back a yes that came in between.
        let decided = sqlx::query(
            "UPDATE approvals
             SET state = $2, decided_by = $3, reason = $4, standing_id = $5, expires_at = $6
             WHERE id = $1 AND expires_at > $7 AND state <> $2
             AND state || '' IN ('pending', 'approved')",
        )
        .bind(&approval.id)
        .bind(approval.state.as_str())
        .bind(approval.decided_by.as_deref())
        .bind(approval.reason.as_deref())
        .bind(approval.covered_by.as_deref())
        .bind(approval.expires_at.as_millisecond())
        .bind(clock::now())
        .execute(batch.db())
        .await?;
        if decided.rows_affected() == 0 {
            return Ok(None);
        }
        if approval.state == ApprovalState::Denied {
            standing::end(batch.db(), &approval.id).await?;
        }
        batch.record(record);
        batch.decided(&approval.id);
        batch.announce(Event::approval_decided(&Subject::of(&approval), &approval)).await?;
        Ok(Some(approval))
    }
}

impl Decisions {
    fn refuse(&mut self, id: String, refusal: &Error) {
        self.refused.push(RefusedDecision { id, message: refusal.to_string() });
    }
}

/// A yes can be taken back until it is used, and anyone may refuse their own agent's call.
pub(super) fn check_decision(
    person: &Person,
    approval: &Approval,
    decision: Decision,
) -> Result<()> {
    match (approval.state, decision) {
        (ApprovalState::Pending, _) | (ApprovalState::Approved, Decision::Deny) => {}
        (ApprovalState::Expired, _) => {
            let message = "This approval has expired, or its connection or grant has changed. If \
                           the agent repeats its call, it asks afresh.";
            return Err(Error::Conflict(message.into()));
        }
        (state, _) => {
            return Err(Error::Conflict(format!("This approval is already {}.", state.as_str())));
        }
    }
    let Approval { project, user, call, .. } = approval;
    match decision {
        Decision::Deny if user == person.user() => Ok(()),
        Decision::Deny => person.require(Role::Approver, project),
        Decision::Approve => {
            let (uses_own_grant, second_person) = (call.uses_own_grant, call.needs_second_person);
            Authority { project, user, uses_own_grant, second_person }.check(person)
        }
    }
}

/// What decides who may approve a call.
pub(super) struct Authority<'a> {
    pub(super) project: &'a str,
    pub(super) user: &'a str,
    pub(super) uses_own_grant: bool,
    pub(super) second_person: bool,
}

impl Authority<'_> {
    pub(super) fn check(&self, approver: &Caller) -> Result<()> {
        match self.user == approver.user() {
            true if self.second_person => Err(Error::Forbidden(
                "This connection needs a second person: you cannot approve your own call.".into(),
            )),
            true if self.uses_own_grant => Ok(()),
            _ => approver.require(Role::Approver, self.project),
        }
    }
}

pub(super) fn check_reason(reason: Option<&str>) -> Result<Option<&str>> {
    let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
    // A browser counts a line break once, and sends it as two characters.
    let length = |reason: &str| reason.chars().filter(|it| *it != '\r').count();
    let is_too_long = |it: &str| length(it) > LONGEST_REASON || it.len() > 4 * LONGEST_REASON;
    if reason.is_some_and(|reason| is_too_long(reason) || reason.contains('\0')) {
        let message = format!("Give at most {LONGEST_REASON} characters of text.");
        return Err(Error::in_field("reason", message));
    }
    Ok(reason)
}

pub(super) fn overtaken() -> Error {
    Error::Conflict("This approval was already decided, used or ended a moment ago.".into())
}
