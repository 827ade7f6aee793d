//! One line of the audit, and how lines are written.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::ErrorCode;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::ToSchema;

use crate::store::{Db, to_json};
use crate::{Caller, clock};

/// The outcome of anything that did not fail. A call that did has its error's code.
pub(crate) const OK: &str = "ok";

const COLUMNS: usize = 11;
/// Few sizes of statement, so that each is prepared once.
const ROWS_PER_STATEMENT: [usize; 3] = [64, 8, 1];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AuditKind)]
pub enum Kind {
    Call,
    Decision,
    Consent,
    Change,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Decision => "decision",
            Self::Consent => "consent",
            Self::Change => "change",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    at: i64,
    project: Arc<str>,
    kind: Kind,
    user: Arc<str>,
    via: Arc<str>,
    pub(crate) target: Arc<str>,
    pub(crate) action: Arc<str>,
    pub(crate) outcome: &'static str,
    pub(crate) duration: Duration,
    pub(crate) call_id: Option<String>,
    pub(crate) detail: Option<String>,
}

impl Record {
    pub(crate) fn new(
        caller: &Caller,
        kind: Kind,
        project: impl Into<Arc<str>>,
        action: impl Into<Arc<str>>,
        target: impl Into<Arc<str>>,
    ) -> Self {
        Self {
            at: clock::now(),
            project: project.into(),
            kind,
            user: caller.shared_user(),
            via: caller.via(),
            target: target.into(),
            action: action.into(),
            outcome: OK,
            duration: Duration::ZERO,
            call_id: None,
            detail: None,
        }
    }

    pub(crate) fn with_detail(self, detail: &impl Serialize) -> Self {
        Self { detail: Some(to_json(detail)), ..self }
    }

    /// What stays in the audit if the server dies before the call is answered.
    pub(crate) fn about_to_send(&self, call_id: &str) -> Self {
        let outcome = ErrorCode::OutcomeUnknown.as_str();
        Self { outcome, call_id: Some(call_id.to_owned()), ..self.clone() }
    }

    pub(crate) async fn insert(&self, db: &mut Db) -> Result<(), sqlx::Error> {
        insert_all(db, std::slice::from_ref(self)).await
    }

    /// Completes the record that was written before this call was sent.
    pub(super) async fn settle(&self, db: &mut Db) -> Result<(), sqlx::Error> {
        sqlx::query("UPDATE audit SET outcome = $2, micros = $3 WHERE call_id = $1")
            .bind(self.call_id.as_deref())
            .bind(self.outcome)
            .bind(self.micros())
            .execute(db)
            .await
            .map(drop)
    }

    fn micros(&self) -> i64 {
        i64::try_from(self.duration.as_micros()).unwrap_or(i64::MAX)
    }
}

pub(crate) async fn insert_all(db: &mut Db, mut records: &[Record]) -> Result<(), sqlx::Error> {
    for rows in ROWS_PER_STATEMENT {
        while let Some((chunk, rest)) = records.split_at_checked(rows) {
            let mut query = sqlx::query(AssertSqlSafe(insert_statement(rows)));
            for record in chunk {
                query = query
                    .bind(record.at)
                    .bind(&*record.project)
                    .bind(record.kind.as_str())
                    .bind(&*record.user)
                    .bind(&*record.via)
                    .bind(&*record.target)
                    .bind(&*record.action)
                    .bind(record.outcome)
                    .bind(record.micros())
                    .bind(record.call_id.as_deref())
                    .bind(record.detail.as_deref());
            }
            query.execute(&mut *db).await?;
            records = rest;
        }
    }
    Ok(())
}

fn insert_statement(rows: usize) -> String {
    let mut sql = "INSERT INTO audit (at, project, kind, user_name, via, target, action, outcome,
                   micros, call_id, detail) VALUES ("
        .to_owned();
    for number in 1..=rows * COLUMNS {
        let after = match number % COLUMNS {
            0 if number == rows * COLUMNS => ")",
            0 => "),(",
            _ => ",",
        };
        let _ = write!(sql, "${number}{after}");
    }
    sql
}
