//! Standing approvals: one yes that also covers a number of like calls, for a while.
//!
//! Each covered call still gets an approval of its own, already approved. So it is sent at most
//! once, is in the history, and can be denied until it is used, like any other.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::decision::{Authority, CheckedDecision, check_reason, overtaken};
use super::variation::Sample;
use super::view::{ApprovalRow, may_see};
use super::writer::Batch;
use super::{Approval, Decision, content};
use crate::audit::{Kind, Record};
use crate::connection::Snapshot;
use crate::store::{Db, clock, from_json, to_json};
use crate::{Caller, Error, Namespace, Person, Result};

const LONGEST: Duration = Duration::from_secs(24 * 3600);
const MOST_CALLS: u32 = 10_000;
const MOST_VARYING: usize = 32;

/// How far a yes reaches beyond its own call.
#[derive(Clone, Debug)]
pub struct StandingTerms {
    pub duration: Duration,
    pub calls: u32,
    /// The dotted names of the arguments in which those calls may differ.
    pub vary: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StandingApproval {
    /// Also that of the approval that it was given with.
    pub id: String,
    pub project: String,
    pub connection: String,
    pub tool: String,
    /// Whose calls it covers.
    pub user: String,
    pub vary: BTreeSet<String>,
    /// How many further calls it covers, and how many of those have come.
    pub calls: i64,
    pub used: i64,
    pub approved_by: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// False once its time is up or it has been ended.
    pub active: bool,
}

/// A standing approval that a call fits.
pub(super) struct Cover {
    pub(super) id: String,
    pub(super) approved_by: String,
    pub(super) expires_at: i64,
}

#[derive(sqlx::FromRow)]
struct StandingRow {
    id: String,
    project: String,
    connection_id: String,
    user_name: String,
    scope: String,
    pattern: String,
    vary: String,
    calls: i64,
    used: i64,
    approved_by: String,
    created_at: i64,
    expires_at: i64,
    connection_name: String,
    tool: String,
}

impl Namespace {
    /// Approves one call and, on `terms`, those that are like it, pending ones included.
    pub async fn approve_standing(
        &self,
        person: &Person,
        id: &str,
        terms: &StandingTerms,
        reason: Option<&str>,
    ) -> Result<Approval> {
        terms.check()?;
        let mut db = self.store.reader().await?;
        let row = ApprovalRow::load(&mut db, person, id).await?;
        let own = self.check_decision_on(person, &row, Decision::Approve, check_reason(reason)?)?;
        let standing = StandingRow::new(&mut db, person, &row, &own.approval, terms).await?;
        let fitting = self.pending_that_fit(&mut db, person, &standing, terms).await?;
        drop(db);
        let record = standing.record(person, "standing_approval.create");
        self.flush_asking_calls().await;
        let storing = self.approvals.commit(|batch| {
            Box::pin(async move {
                let Some(approval) = own.apply(batch).await? else { return Ok(None) };
                batch.record(record);
                Ok(Some((approval, standing.insert(batch, fitting).await?)))
            })
        });
        let (approval, standing) = storing.await?.ok_or_else(overtaken)?;
        Ok(Approval { standing: Some(standing.view()?), ..approval })
    }

    /// Those that can still let a call through, newest first. A member sees only their own.
    pub async fn standing_approvals(
        &self,
        person: &Person,
        project: Option<&str>,
    ) -> Result<Vec<StandingApproval>> {
        if let Some(project) = project {
            self.project(person, project).await?;
        }
        let rows: Vec<StandingRow> = sqlx::query_as(
            "SELECT * FROM standing_approvals WHERE expires_at > $1 AND (used < calls OR id IN (
               SELECT standing_id FROM approvals WHERE state = 'approved' AND expires_at > $1))
             ORDER BY created_at DESC",
        )
        .bind(clock::now())
        .fetch_all(self.store.readers())
        .await?;
        let seen = rows.into_iter().filter(|row| {
            project.is_none_or(|it| it == row.project)
                && may_see(person, &row.project, &row.user_name)
        });
        seen.map(StandingRow::view).collect()
    }

    /// Whoever can see one may end it. Calls that it covered and that are not yet sent wait again.
    pub async fn end_standing_approval(&self, person: &Person, id: &str) -> Result<()> {
        let row = StandingRow::find(&mut *self.store.reader().await?, id).await?;
        let row = row.filter(|row| may_see(person, &row.project, &row.user_name));
        let row = row.ok_or_else(|| {
            Error::NotFound("There is no such standing approval, or it is not yours to see.".into())
        })?;
        let record = row.record(person, "standing_approval.end");
        let ending = self.approvals.commit(|batch| {
            Box::pin(async move {
                if end(batch.db(), &row.id).await? {
                    batch.record(record);
                }
                Ok(())
            })
        });
        ending.await
    }

    /// The standing approvals that a call fits, and whose approver could still approve it.
    pub(super) async fn covers(
        &self,
        scope: &str,
        call: Sample<'_>,
        snapshot: &Snapshot,
    ) -> Result<Vec<Cover>> {
        let mut db = self.store.reader().await?;
        let rows: Vec<StandingRow> = sqlx::query_as(
            "SELECT * FROM standing_approvals WHERE scope = $1 AND expires_at > $2 AND used < calls
             ORDER BY expires_at",
        )
        .bind(scope)
        .bind(clock::now())
        .fetch_all(&mut *db)
        .await?;
        let mut covers = Vec::new();
        for row in rows {
            let authority = Authority {
                project: &row.project,
                user: &row.user_name,
                uses_own_grant: snapshot.trust.per_user,
                second_person: snapshot.second_person,
            };
            if call.pattern(&from_json(&row.vary)?).as_ref() == Some(&row.pattern)
                && authority.check(&Caller::without_proof(&mut db, &row.approved_by).await?).is_ok()
            {
                covers.push(row.cover());
            }
        }
        Ok(covers)
    }

    /// Oldest first.
    async fn pending_that_fit(
        &self,
        db: &mut Db,
        person: &Person,
        standing: &StandingRow,
        terms: &StandingTerms,
    ) -> Result<Vec<CheckedDecision>> {
        let rows: Vec<ApprovalRow> = sqlx::query_as(
            "SELECT * FROM approvals WHERE state = 'pending' AND user_name = $1 AND expires_at > $2
             AND scope = $3 AND id <> $4 ORDER BY serial + 0",
        )
        .bind(&standing.user_name)
        .bind(clock::now())
        .bind(&standing.scope)
        .bind(&standing.id)
        .fetch_all(&mut *db)
        .await?;
        let mut fitting = Vec::new();
        for row in rows {
            let Ok(mut yes) = self.check_decision_on(person, &row, Decision::Approve, None) else {
                continue;
            };
            let call = content::restore(db, &row.id, yes.approval.call.clone()).await?;
            if call.sample().pattern(&terms.vary).as_ref() == Some(&standing.pattern) {
                yes.cover(&standing.cover());
                fitting.push(yes);
            }
        }
        Ok(fitting)
    }
}

impl StandingTerms {
    fn check(&self) -> Result<()> {
        if self.duration.is_zero() || self.duration > LONGEST {
            return Err(Error::in_field("for", "A standing approval lasts at most a day."));
        }
        if !(1..=MOST_CALLS).contains(&self.calls) {
            return Err(Error::in_field("calls", format!("Give a number from 1 to {MOST_CALLS}.")));
        }
        if self.vary.len() > MOST_VARYING {
            return Err(Error::in_field("vary", format!("Name at most {MOST_VARYING} arguments.")));
        }
        Ok(())
    }
}

impl StandingApproval {
    pub(super) async fn find(db: &mut Db, id: &str) -> Result<Option<Self>> {
        StandingRow::find(db, id).await?.map(StandingRow::view).transpose()
    }
}

impl Cover {
    /// Counts a call against the first that has one left.
    pub(super) async fn take_one<'a>(
        covers: &'a [Self],
        db: &mut Db,
    ) -> sqlx::Result<Option<&'a Self>> {
        for cover in covers {
            let take = sqlx::query(
                "UPDATE standing_approvals SET used = used + 1
                 WHERE id = $1 AND used < calls AND expires_at > $2",
            );
            if take.bind(&cover.id).bind(clock::now()).execute(&mut *db).await?.rows_affected() == 1
            {
                return Ok(Some(cover));
            }
        }
        Ok(None)
    }
}

impl StandingRow {
    async fn new(
        db: &mut Db,
        person: &Person,
        row: &ApprovalRow,
        approval: &Approval,
        terms: &StandingTerms,
    ) -> Result<Self> {
        let scope = row.scope.clone().ok_or_else(|| {
            Error::invalid(
                "This call can only be approved by itself, since a rule asks about it or its \
                 connector has each such call seen.",
            )
        })?;
        let call = content::restore(db, &row.id, approval.call.clone()).await?;
        call.check_variable(&terms.vary)?;
        Ok(Self {
            id: row.id.clone(),
            project: approval.project.clone(),
            connection_id: row.connection_id.clone(),
            user_name: approval.user.clone(),
            scope,
            pattern: call.sample().pattern(&terms.vary).unwrap_or_default(),
            vary: to_json(&terms.vary),
            calls: terms.calls.into(),
            used: 0,
            approved_by: person.user().to_owned(),
            created_at: clock::now(),
            expires_at: clock::after(terms.duration),
            connection_name: call.connection,
            tool: call.tool,
        })
    }

    async fn find(db: &mut Db, id: &str) -> Result<Option<Self>> {
        let row = sqlx::query_as("SELECT * FROM standing_approvals WHERE id = $1").bind(id);
        Ok(row.fetch_optional(db).await?)
    }

    async fn insert(
        mut self,
        batch: &mut Batch,
        fitting: Vec<CheckedDecision>,
    ) -> sqlx::Result<Self> {
        for yes in fitting {
            if self.used < self.calls && yes.apply(batch).await?.is_some() {
                self.used += 1;
            }
        }
        sqlx::query(
            "INSERT INTO standing_approvals (id, project, connection_id, user_name, scope, pattern,
               vary, calls, used, approved_by, created_at, expires_at, connection_name, tool)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
        )
        .bind(&self.id)
        .bind(&self.project)
        .bind(&self.connection_id)
        .bind(&self.user_name)
        .bind(&self.scope)
        .bind(&self.pattern)
        .bind(&self.vary)
        .bind(self.calls)
        .bind(self.used)
        .bind(&self.approved_by)
        .bind(self.created_at)
        .bind(self.expires_at)
        .bind(&self.connection_name)
        .bind(&self.tool)
        .execute(batch.db())
        .await?;
        Ok(self)
    }

    fn cover(&self) -> Cover {
        let Self { id, approved_by, expires_at, .. } = self;
        Cover { id: id.clone(), approved_by: approved_by.clone(), expires_at: *expires_at }
    }

    fn record(&self, person: &Person, action: &str) -> Record {
        let detail = json!({
            "standing_approval": self.id,
            "user": self.user_name,
            "tool": self.tool,
            "vary": from_json::<Vec<String>>(&self.vary).unwrap_or_default(),
            "calls": self.calls,
            "expires_at": clock::timestamp(self.expires_at),
        });
        Record::new(person, Kind::Decision, &*self.project, action, &*self.connection_name)
            .with_detail(&detail)
    }

    fn view(self) -> Result<StandingApproval> {
        Ok(StandingApproval {
            active: self.expires_at > clock::now(),
            id: self.id,
            project: self.project,
            connection: self.connection_name,
            tool: self.tool,
            user: self.user_name,
            vary: from_json(self.vary)?,
            calls: self.calls,
            used: self.used,
            approved_by: self.approved_by,
            created_at: clock::timestamp(self.created_at),
            expires_at: clock::timestamp(self.expires_at),
        })
    }
}

/// Says whether there was one to end.
pub(super) async fn end(db: &mut Db, id: &str) -> sqlx::Result<bool> {
    let end = "UPDATE standing_approvals SET expires_at = $2 WHERE id = $1 AND expires_at > $2";
    if sqlx::query(end).bind(id).bind(clock::now()).execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(false);
    }
    let reopen = sqlx::query(
        "UPDATE approvals SET state = 'pending', decided_by = NULL, standing_id = NULL
         WHERE state = 'approved' AND expires_at > $2 AND standing_id = $1",
    );
    reopen.bind(id).bind(clock::now()).execute(db).await?;
    Ok(true)
}
