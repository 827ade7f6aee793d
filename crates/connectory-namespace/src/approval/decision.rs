//! Saying yes or no, and who may.

use super::{Approval, ApprovalState, Row};
use crate::audit::{Kind, Record};
use crate::store::clock;
use crate::{Error, Namespace, Person, Result, Role};

const LONGEST_REASON: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Approve,
    Deny,
}

impl Namespace {
    pub async fn decide(
        &self,
        person: &Person,
        id: &str,
        decision: Decision,
        reason: Option<&str>,
    ) -> Result<Approval> {
        let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
        if reason.is_some_and(|reason| reason.len() > LONGEST_REASON || reason.contains('\0')) {
            return Err(Error::in_field(
                "reason",
                format!("Give at most {LONGEST_REASON} bytes of text."),
            ));
        }
        // The call that asked belongs before its decision in the audit, if it can be written.
        self.audit.flush().await.ok();
        let mut edit = self.edit(person).await?;
        let approval = self.approval_view(person, Row::load(edit.db(), person, id).await?)?;
        check_decision(person, &approval, decision)?;
        let (state, action) = match decision {
            Decision::Approve => (ApprovalState::Approved, "approval.approve"),
            Decision::Deny => (ApprovalState::Denied, "approval.deny"),
        };
        sqlx::query(
            "UPDATE approvals SET state = $2, decided_by = $3, reason = $4, expires_at = $5
             WHERE id = $1",
        )
        .bind(id)
        .bind(state.as_str())
        .bind(person.user())
        .bind(reason)
        .bind(clock::after(self.config.approval_lifetime))
        .execute(edit.db())
        .await?;
        let Approval { project, user, call, .. } = approval;
        let detail = serde_json::json!({ "approval": id, "user": user, "tool": call.tool, "reason": reason });
        let record = Record::new(person, Kind::Decision, project, action, call.connection);
        edit.record(record.with_detail(&detail)).await?;
        edit.commit().await?;
        self.approval(person, id).await
    }
}

/// A yes can be taken back until it is used, and anyone may refuse their own agent's call.
pub(super) fn check_decision(
    person: &Person,
    approval: &Approval,
    decision: Decision,
) -> Result<()> {
    let is_own = approval.user == person.user();
    match (approval.state, decision) {
        (ApprovalState::Pending, _) | (ApprovalState::Approved, Decision::Deny) => {}
        (ApprovalState::Expired, _) => {
            let message = "This approval has expired, or its connection has changed. If the agent \
                           repeats its call, it asks afresh.";
            return Err(Error::Conflict(message.into()));
        }
        (state, _) => {
            return Err(Error::Conflict(format!("This approval is already {}.", state.as_str())));
        }
    }
    match decision {
        Decision::Deny if is_own => Ok(()),
        Decision::Approve if is_own && approval.call.needs_second_person => Err(Error::Forbidden(
            "This connection needs a second person: you cannot approve your own call.".into(),
        )),
        Decision::Approve if is_own && approval.call.uses_own_grant => Ok(()),
        _ => person.require(Role::Approver, &approval.project),
    }
}
