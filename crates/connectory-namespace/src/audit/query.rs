//! Reading the audit, newest first, and forgetting it when its time is up.

use std::fmt::Write;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::AssertSqlSafe;
use utoipa::{IntoParams, ToSchema};

use super::{Kind, OK};
use crate::identity::check_project;
use crate::store::{Db, Store, from_json, from_word};
use crate::{Error, Namespace, Person, Result, Role, clock};

const USUAL_PAGE: u32 = 100;
pub const LARGEST_AUDIT_PAGE: u32 = 10_000;
const SWEEP_BATCH: i64 = 10_000;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: Timestamp,
    /// Empty for a change to the whole namespace.
    pub project: String,
    pub kind: Kind,
    pub user: String,
    /// The id of the key that was used, `browser` or `server`.
    pub via: String,
    /// The connection that was called, or whatever was changed.
    pub target: String,
    /// The tool that was called, or a verb such as `connection.update`.
    pub action: String,
    /// `ok`, `cancelled` or a tool error's code. A write is `outcome_unknown` until it is answered.
    pub outcome: String,
    pub duration_ms: f64,
    pub detail: Option<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    /// Without it, an admin reads the whole namespace's audit.
    pub project: Option<String>,
    pub kind: Option<Kind>,
    pub user: Option<String>,
    pub target: Option<String>,
    pub action: Option<String>,
    pub outcome: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// The `id` of the last entry of the page before.
    pub before: Option<i64>,
    /// 100 unless given, and at most 10,000.
    pub limit: Option<u32>,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: i64,
    at: i64,
    project: String,
    kind: String,
    user_name: String,
    via: String,
    target: String,
    action: String,
    outcome: String,
    micros: i64,
    detail: Option<String>,
}

impl Namespace {
    pub async fn audit(&self, person: &Person, filter: &AuditFilter) -> Result<Vec<AuditEntry>> {
        match &filter.project {
            Some(project) => {
                person.require(Role::Manager, project)?;
                check_project(&mut *self.store.reader().await?, project).await?;
            }
            None => person.require_admin()?,
        }
        let limit = filter.limit.unwrap_or(USUAL_PAGE);
        if !(1..=LARGEST_AUDIT_PAGE).contains(&limit) {
            let message = format!("A page has 1 to {LARGEST_AUDIT_PAGE} entries.");
            return Err(Error::in_field("limit", message));
        }
        // What is already stored can be read even while nothing more can be written.
        if let Err(error) = self.audit.flush().await {
            error.log();
        }
        let rows = select(&mut *self.store.reader().await?, filter, limit).await?;
        rows.into_iter().map(Row::into_entry).collect()
    }
}

async fn select(db: &mut Db, filter: &AuditFilter, limit: u32) -> Result<Vec<Row>> {
    let texts = [
        ("project =", filter.project.as_deref()),
        ("kind =", filter.kind.map(Kind::as_str)),
        ("user_name =", filter.user.as_deref()),
        ("target =", filter.target.as_deref()),
        ("action =", filter.action.as_deref()),
        ("outcome =", filter.outcome.as_deref()),
    ];
    let numbers = [
        ("at >=", filter.since.map(Timestamp::as_millisecond)),
        ("at <", filter.until.map(Timestamp::as_millisecond)),
        ("id <", filter.before),
    ];
    let texts = texts.into_iter().filter_map(|(test, value)| Some((test, value?)));
    let numbers = numbers.into_iter().filter_map(|(test, value)| Some((test, value?)));

    let mut sql = "SELECT * FROM audit WHERE 1 = 1".to_owned();
    let tests = texts.clone().map(|(test, _)| test).chain(numbers.clone().map(|(test, _)| test));
    for (number, test) in (1..).zip(tests) {
        let _ = write!(sql, " AND {test} ${number}");
    }
    // Spelt out, so that the planner may use the partial indexes.
    if filter.outcome.as_deref().is_some_and(|outcome| outcome != OK) {
        sql.push_str(" AND outcome <> 'ok'");
    }
    if filter.kind.is_some_and(|kind| kind != Kind::Call) {
        sql.push_str(" AND kind <> 'call'");
    }
    let _ = write!(sql, " ORDER BY id DESC LIMIT {limit}");

    let query = sqlx::query_as(AssertSqlSafe(sql));
    let query = texts.fold(query, |query, (_, value)| query.bind(value));
    let query = numbers.fold(query, |query, (_, value)| query.bind(value));
    Ok(query.fetch_all(db).await?)
}

impl Row {
    fn into_entry(self) -> Result<AuditEntry> {
        Ok(AuditEntry {
            id: self.id,
            at: clock::timestamp(self.at),
            project: self.project,
            kind: from_word(&self.kind)?,
            user: self.user_name,
            via: self.via,
            target: self.target,
            action: self.action,
            outcome: self.outcome,
            duration_ms: self.micros as f64 / 1000.0,
            detail: self.detail.map(from_json).transpose()?,
        })
    }
}

/// How a call that was recorded before it was sent has turned out.
pub(crate) async fn outcome_of(db: &mut Db, call_id: &str) -> Result<Option<String>> {
    let outcome = sqlx::query_scalar("SELECT outcome FROM audit WHERE call_id = $1").bind(call_id);
    Ok(outcome.fetch_optional(db).await?)
}

/// Deletes in batches from the oldest end, so that no write waits long behind it.
pub(crate) async fn sweep(store: &Store, retention: Duration) -> Result<()> {
    loop {
        let deleted = sqlx::query(
            "DELETE FROM audit WHERE id < (SELECT MIN(id) FROM audit) + $1 AND at < $2",
        )
        .bind(SWEEP_BATCH)
        .bind(clock::before(retention))
        .execute(store.writers())
        .await?;
        if deleted.rows_affected() == 0 {
            return Ok(());
        }
    }
}
