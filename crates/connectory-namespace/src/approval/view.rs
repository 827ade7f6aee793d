//! An approval as people and programs see it, and its row.

use connectory_toolkit::Effect;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::decision::{Decision, check_decision};
use super::{AttachedFile, ShownRequest, StandingApproval};
use crate::store::{Db, clock, from_json, from_word};
use crate::{Caller, Error, Namespace, Person, Result, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Pending,
    /// The agent has yet to repeat its call.
    Approved,
    Denied,
    Used,
    /// It ran out, or its connection or grant changed, before it was used.
    Expired,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub id: String,
    pub project: String,
    /// Whose agent asks.
    pub user: String,
    pub state: ApprovalState,
    /// How a used approval's call ended: `ok`, or a tool error's code.
    pub outcome: Option<String>,
    #[serde(flatten)]
    pub call: AskedCall,
    /// The files among the arguments. Lists leave them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<AttachedFile>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub decided_by: Option<String>,
    pub reason: Option<String>,
    /// The id of the standing approval that said yes in a person's place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covered_by: Option<String>,
    /// The standing approval that was given with this one. Lists leave it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<StandingApproval>,
    pub url: String,
    /// Whether whoever asked for this view may approve it now.
    pub may_approve: bool,
    /// Whether they may approve like calls with it.
    pub may_approve_standing: bool,
    pub may_deny: bool,
}

/// The call as it was when approval was asked for.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AskedCall {
    pub connection: String,
    pub connector: String,
    pub publisher: String,
    pub tool: String,
    pub title: String,
    pub effect: Effect,
    /// As the agent sent them. `request` has the pins too.
    pub arguments: Value,
    pub request: ShownRequest,
    /// Whether `arguments` and `request` are cut, as those of a large call are in a list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// What else an approver should know: what the connector or a rule says, and any earlier failure.
    pub consequences: Vec<String>,
    /// When the very same call last ran, or may have.
    pub already_ran_at: Option<Timestamp>,
    pub uses_own_grant: bool,
    pub needs_second_person: bool,
}

#[derive(sqlx::FromRow)]
pub(super) struct ApprovalRow {
    pub(super) id: String,
    project: String,
    pub(super) connection_id: String,
    user_name: String,
    state: String,
    created_at: i64,
    expires_at: i64,
    decided_by: Option<String>,
    reason: Option<String>,
    pub(super) call: String,
    pub(super) size: Option<i64>,
    pub(super) scope: Option<String>,
    standing_id: Option<String>,
    pub(super) call_id: Option<String>,
    outcome: Option<String>,
}

impl ApprovalState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Denied => "denied",
            Self::Used => "used",
            Self::Expired => "expired",
        }
    }

    pub(super) fn of_row(state: &str, expires_at: i64) -> Result<Self> {
        Ok(match from_word(state)? {
            Self::Pending | Self::Approved if expires_at <= clock::now() => Self::Expired,
            state => state,
        })
    }
}

impl Approval {
    pub(super) fn set_permissions(&mut self, person: &Person, is_coverable: bool) {
        self.may_approve = check_decision(person, self, Decision::Approve).is_ok();
        self.may_approve_standing = self.may_approve && is_coverable;
        self.may_deny = check_decision(person, self, Decision::Deny).is_ok();
    }
}

impl ApprovalRow {
    pub(super) async fn load(db: &mut Db, person: &Person, id: &str) -> Result<Self> {
        let row: Option<Self> = sqlx::query_as("SELECT * FROM approvals WHERE id = $1")
            .bind(id)
            .fetch_optional(db)
            .await?;
        let unknown =
            || Error::NotFound("There is no such approval, or it is not yours to see.".into());
        row.filter(|row| may_see(person, &row.project, &row.user_name)).ok_or_else(unknown)
    }
}

impl Namespace {
    pub(super) fn approval_url(&self, id: &str) -> String {
        format!("{}/approvals/{id}", self.public_url())
    }

    /// Of a large call, this has only the summary.
    pub(super) fn approval_view(&self, person: &Person, row: &ApprovalRow) -> Result<Approval> {
        let mut approval = Approval {
            id: row.id.clone(),
            project: row.project.clone(),
            user: row.user_name.clone(),
            state: ApprovalState::of_row(&row.state, row.expires_at)?,
            outcome: row.outcome.clone(),
            call: from_json(&row.call)?,
            files: Vec::new(),
            created_at: clock::timestamp(row.created_at),
            expires_at: clock::timestamp(row.expires_at),
            decided_by: row.decided_by.clone(),
            reason: row.reason.clone(),
            covered_by: row.standing_id.clone(),
            standing: None,
            url: self.approval_url(&row.id),
            may_approve: false,
            may_approve_standing: false,
            may_deny: false,
        };
        approval.set_permissions(person, row.scope.is_some());
        Ok(approval)
    }
}

pub(super) fn may_see(viewer: &Caller, project: &str, asker: &str) -> bool {
    let role = if asker == viewer.user() { Role::Member } else { Role::Approver };
    viewer.has(role, project)
}
