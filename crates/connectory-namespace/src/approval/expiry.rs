//! How approvals end when what they were given for does, and how old ones are cleared away.

use std::time::Duration;

use connectory_toolkit::ErrorCode;
use sqlx::AssertSqlSafe;

use super::view::ApprovalRow;
use super::webhook::Subject;
use crate::audit::{self, AuditLog};
use crate::store::{Db, clock};
use crate::{Namespace, Person, Result};

/// No call takes this long, so the replica that sent it has stopped.
const ANSWERED_WITHIN: Duration = Duration::from_secs(600);
const DISOWNED_AT_ONCE: i64 = 500;

pub(crate) async fn void_for_connection(db: &mut Db, connection_id: &str) -> Result<()> {
    void(db, "connection_id = $2", &[connection_id]).await
}

/// `user` is `None` for a shared grant.
pub(crate) async fn void_for_grant(
    db: &mut Db,
    connection: &str,
    user: Option<&str>,
) -> Result<()> {
    match user {
        Some(user) => void(db, "connection_id = $2 AND user_name = $3", &[connection, user]).await,
        None => void_for_connection(db, connection).await,
    }
}

pub(crate) async fn void_for_member(db: &mut Db, project: &str, user: &str) -> Result<()> {
    void(db, "project || '' = $2 AND user_name = $3", &[project, user]).await
}

pub(crate) async fn void_for_user(db: &mut Db, user: &str) -> Result<()> {
    void(db, "user_name = $2", &[user]).await?;
    // A later user of the same name has given none of these.
    let given = sqlx::query_scalar(
        "SELECT id FROM standing_approvals WHERE expires_at > $1 AND approved_by = $2",
    );
    let given: Vec<String> = given.bind(clock::now()).bind(user).fetch_all(&mut *db).await?;
    for id in given {
        super::standing::end(db, &id).await?;
    }
    Ok(())
}

/// For a name that is about to be a new user's. Only if a removal was cut short is any left.
pub(crate) async fn disown_all(db: &mut Db, user: &str) -> Result<()> {
    while disown_newest(db, user, i64::MAX).await? {}
    Ok(())
}

/// Takes some of the calls up to `until` from a removed user, so that a later one of the same name
/// does not see them. Says whether there were any.
async fn disown_newest(db: &mut Db, user: &str, until: i64) -> Result<bool> {
    let disown = sqlx::query(
        "UPDATE approvals SET user_name = '(removed) ' || user_name, fingerprint = id
         WHERE serial IN (SELECT serial FROM approvals WHERE user_name = $1 AND created_at <= $2
                          ORDER BY serial DESC LIMIT $3)",
    );
    let disowned = disown.bind(user).bind(until).bind(DISOWNED_AT_ONCE).execute(db).await?;
    Ok(disowned.rows_affected() > 0)
}

/// In `condition`, a `||` keeps the planner off an index of the whole history. Each open state has
/// its own index by user.
async fn void(db: &mut Db, condition: &'static str, values: &[&str]) -> Result<()> {
    // First, as the writer takes it, so that neither waits for a row that the other holds.
    AuditLog::lock(db).await?;
    for (table, open) in [
        ("approvals", "state = 'pending' AND"),
        ("approvals", "state = 'approved' AND"),
        ("standing_approvals", ""),
    ] {
        let sql = format!(
            "UPDATE {table} SET expires_at = $1 WHERE {open} expires_at > $1 AND {condition}"
        );
        let update = sqlx::query(AssertSqlSafe(sql)).bind(clock::now());
        values.iter().fold(update, |update, value| update.bind(*value)).execute(&mut *db).await?;
    }
    Ok(())
}

/// An end user's calls are theirs, so they go with them and not to a namesake.
pub(crate) async fn forget_end_user(db: &mut Db, user: &str) -> Result<()> {
    forget(db, "user_name = $1", user).await
}

/// The names of all its end users begin with `start`.
pub(crate) async fn forget_app(db: &mut Db, start: &str) -> Result<()> {
    forget(db, "substr(user_name, 1, length($1)) = $1", start).await
}

async fn forget(db: &mut Db, condition: &'static str, value: &str) -> Result<()> {
    AuditLog::lock(db).await?;
    for table in ["approvals", "standing_approvals"] {
        let delete = sqlx::query(AssertSqlSafe(format!("DELETE FROM {table} WHERE {condition}")));
        delete.bind(value).execute(&mut *db).await?;
    }
    Ok(())
}

/// A later project of the same name must not show this one's calls.
pub(crate) async fn forget_project(db: &mut Db, project: &str) -> Result<()> {
    AuditLog::lock(db).await?;
    for table in ["approvals", "standing_approvals", "webhook_events"] {
        let delete = sqlx::query(AssertSqlSafe(format!("DELETE FROM {table} WHERE project = $1")));
        delete.bind(project).execute(&mut *db).await?;
    }
    Ok(())
}

impl Namespace {
    /// Those of a user who has been removed, in commits so short that no write waits long.
    pub(crate) async fn disown_approvals(&self, user: &str, until: i64) -> Result<()> {
        loop {
            let mut tx = self.store.begin().await?;
            if !disown_newest(&mut tx, user, until).await? {
                return Ok(());
            }
            tx.commit().await?;
        }
    }

    pub(crate) async fn sweep_approvals(&self) -> Result<()> {
        self.store.sweep("rule_counts", "resets_at < $1", clock::now()).await?;
        self.complete_abandoned_calls().await?;
        if let Some(retention) = self.config.audit_retention {
            let old = "state IN ('pending', 'approved', 'denied', 'used') AND expires_at < $1";
            self.store.sweep("approvals", old, clock::before(retention)).await?;
            self.store
                .sweep("standing_approvals", "expires_at < $1", clock::before(retention))
                .await?;
        }
        self.summarise_large_approvals().await
    }

    async fn complete_abandoned_calls(&self) -> Result<()> {
        let rows: Vec<ApprovalRow> = sqlx::query_as(
            "SELECT * FROM approvals WHERE state = 'used' AND outcome IS NULL AND used_at < $1
             ORDER BY used_at LIMIT 1000",
        )
        .bind(clock::before(ANSWERED_WITHIN))
        .fetch_all(self.store.readers())
        .await?;
        for row in rows {
            let call_id = row.call_id.as_deref().unwrap_or_default();
            let audited = audit::outcome_of(&mut *self.store.reader().await?, call_id).await?;
            let outcome = audited.unwrap_or_else(|| ErrorCode::OutcomeUnknown.as_str().to_owned());
            let subject = Subject::of(&self.approval_view(&Person::host(), &row)?);
            self.note_outcome(subject, outcome).await?;
        }
        Ok(())
    }
}
