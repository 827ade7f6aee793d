//! Approvals: a person's yes or no to one exact call.

mod attempt;
mod decision;
mod gate;
mod shown_request;
mod webhook;

use std::time::Duration;

use connectory_toolkit::Effect;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::AssertSqlSafe;
use utoipa::{IntoParams, ToSchema};

pub(crate) use self::attempt::Attempt;
pub use self::decision::Decision;
use self::decision::check_decision;
pub(crate) use self::gate::GatedCall;
pub use self::shown_request::ShownRequest;
pub use self::webhook::{Webhook, WebhookDocument};
use crate::identity::check_project;
use crate::store::clock;
use crate::store::{Db, Store, from_json, from_word};
use crate::{Error, Namespace, Person, Result, Role};

const HISTORY_PAGE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalState {
    Pending,
    /// The agent has yet to repeat its call.
    Approved,
    Denied,
    Used,
    /// It ran out, or its connection changed, before it was used.
    Expired,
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
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub id: String,
    pub project: String,
    /// Whose agent asks.
    pub user: String,
    pub state: ApprovalState,
    #[serde(flatten)]
    pub call: AskedCall,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub decided_by: Option<String>,
    pub reason: Option<String>,
    pub url: String,
    /// Whether whoever asked for this view may approve it now.
    pub may_approve: bool,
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
    /// What else an approver should know: what the connector says, and any earlier failure.
    pub consequences: Vec<String>,
    /// When the very same call last ran, or may have.
    pub already_ran_at: Option<Timestamp>,
    pub uses_own_grant: bool,
    pub needs_second_person: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApprovalFilter {
    /// Without it, every project in which one may see approvals.
    pub project: Option<String>,
    /// The newest hundred in any state, in place of all that are pending.
    #[serde(default)]
    pub history: bool,
}

#[derive(sqlx::FromRow)]
struct Row {
    serial: i64,
    id: String,
    project: String,
    user_name: String,
    state: String,
    created_at: i64,
    expires_at: i64,
    decided_by: Option<String>,
    reason: Option<String>,
    call: String,
}

impl Namespace {
    /// Newest first. A member sees only their own.
    pub async fn approvals(
        &self,
        person: &Person,
        filter: &ApprovalFilter,
    ) -> Result<Vec<Approval>> {
        let mut db = self.store.reader().await?;
        if let Some(project) = &filter.project {
            person.require(Role::Member, project)?;
            check_project(&mut db, project).await?;
        }
        let project = filter.project.as_deref();
        let mut rows = if filter.history {
            Row::newest(&mut db, person, project).await?
        } else {
            // Few are pending at any time, so the index of states is the one to use.
            sqlx::query_as(
                "SELECT * FROM approvals WHERE state = 'pending' AND expires_at > $1
                 AND project || '' = COALESCE($2, project)",
            )
            .bind(clock::now())
            .bind(project)
            .fetch_all(&mut *db)
            .await?
        };
        drop(db);
        rows.retain(|row| row.is_visible_to(person) && project.is_none_or(|it| it == row.project));
        rows.sort_by_key(|row| std::cmp::Reverse(row.serial));
        rows.dedup_by_key(|row| row.serial);
        if filter.history {
            rows.truncate(HISTORY_PAGE);
        }
        rows.into_iter().map(|row| self.approval_view(person, row)).collect()
    }

    /// How many pending approvals `person` can see, without reading their requests.
    pub async fn count_pending_approvals(&self, person: &Person) -> Result<usize> {
        let pending: Vec<(String, String)> = sqlx::query_as(
            "SELECT project, user_name FROM approvals WHERE state = 'pending' AND expires_at > $1",
        )
        .bind(clock::now())
        .fetch_all(self.store.readers())
        .await?;
        Ok(pending.iter().filter(|(project, user)| may_see(person, project, user)).count())
    }

    pub async fn approval(&self, person: &Person, id: &str) -> Result<Approval> {
        let row = Row::load(&mut *self.store.reader().await?, person, id).await?;
        self.approval_view(person, row)
    }

    fn approval_url(&self, id: &str) -> String {
        format!("{}/approvals/{id}", self.public_url())
    }

    fn approval_view(&self, person: &Person, row: Row) -> Result<Approval> {
        let state = match from_word(&row.state)? {
            ApprovalState::Pending | ApprovalState::Approved if row.expires_at <= clock::now() => {
                ApprovalState::Expired
            }
            state => state,
        };
        let mut approval = Approval {
            url: self.approval_url(&row.id),
            id: row.id,
            project: row.project,
            user: row.user_name,
            state,
            call: from_json(row.call)?,
            created_at: clock::timestamp(row.created_at),
            expires_at: clock::timestamp(row.expires_at),
            decided_by: row.decided_by,
            reason: row.reason,
            may_approve: false,
            may_deny: false,
        };
        approval.may_approve = check_decision(person, &approval, Decision::Approve).is_ok();
        approval.may_deny = check_decision(person, &approval, Decision::Deny).is_ok();
        Ok(approval)
    }
}

impl Row {
    async fn load(db: &mut Db, person: &Person, id: &str) -> Result<Self> {
        let row: Option<Self> = sqlx::query_as("SELECT * FROM approvals WHERE id = $1")
            .bind(id)
            .fetch_optional(db)
            .await?;
        let unknown =
            || Error::NotFound("There is no such approval, or it is not yours to see.".into());
        row.filter(|row| row.is_visible_to(person)).ok_or_else(unknown)
    }

    /// A page for each project in which `person` decides, and one of their own.
    async fn newest(db: &mut Db, person: &Person, project: Option<&str>) -> Result<Vec<Self>> {
        let page = |condition: &str| {
            let sql = format!(
                "SELECT * FROM approvals {condition} ORDER BY serial DESC LIMIT {HISTORY_PAGE}"
            );
            sqlx::query_as::<_, Self>(AssertSqlSafe(sql))
        };
        let (own, mut projects): (_, Vec<String>) = match project {
            None if person.is_admin() => return Ok(page("").fetch_all(db).await?),
            None => {
                let projects =
                    sqlx::query_scalar("SELECT project FROM members WHERE user_name = $1");
                let projects = projects.bind(person.user()).fetch_all(&mut *db).await?;
                (page("WHERE user_name = $1").bind(person.user()), projects)
            }
            Some(project) if person.has(Role::Approver, project) => {
                return Ok(page("WHERE project = $1").bind(project).fetch_all(db).await?);
            }
            Some(project) => {
                let own = page("WHERE user_name = $1 AND project || '' = $2");
                (own.bind(person.user()).bind(project), Vec::new())
            }
        };
        projects.retain(|project| person.has(Role::Approver, project));
        let mut rows: Vec<Self> = own.fetch_all(&mut *db).await?;
        for project in projects {
            rows.extend(page("WHERE project = $1").bind(project).fetch_all(&mut *db).await?);
        }
        Ok(rows)
    }

    fn is_visible_to(&self, person: &Person) -> bool {
        may_see(person, &self.project, &self.user_name)
    }
}

fn may_see(person: &Person, project: &str, asker: &str) -> bool {
    let role = if asker == person.user() { Role::Member } else { Role::Approver };
    person.has(role, project)
}

pub(crate) async fn void_for_connection(db: &mut Db, connection_id: &str) -> Result<()> {
    void(db, "connection_id", connection_id).await
}

pub(crate) async fn void_for_user(db: &mut Db, user: &str) -> Result<()> {
    void(db, "user_name", user).await
}

async fn void(db: &mut Db, column: &'static str, value: &str) -> Result<()> {
    let sql = format!(
        "UPDATE approvals SET expires_at = $2
         WHERE state IN ('pending', 'approved') AND expires_at > $2 AND {column} = $1"
    );
    sqlx::query(AssertSqlSafe(sql)).bind(value).bind(clock::now()).execute(db).await?;
    Ok(())
}

/// A later project of the same name must not show this one's calls.
pub(crate) async fn forget_project(db: &mut Db, project: &str) -> Result<()> {
    sqlx::query("DELETE FROM approvals WHERE project = $1").bind(project).execute(db).await?;
    Ok(())
}

pub(crate) async fn sweep(store: &Store, retention: Duration) -> Result<()> {
    let old = "state IN ('pending', 'approved', 'denied', 'used') AND expires_at < $1";
    store.sweep("approvals", old, clock::before(retention)).await
}
