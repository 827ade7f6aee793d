//! Which credentials and services failed when they were last used.
//!
//! This is kept as calls are recorded, a batch at a time, so a call pays nothing for it and a
//! success on any replica clears a failure on another. A call speaks for its user and for the
//! connection, and whoever reads the status takes the one that the connection's grants call for.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use connectory_toolkit::{ErrorCode, ToolError, abridged};
use serde::Deserialize;
use sqlx::AssertSqlSafe;

use super::activity::is_failure;
use super::{OK, Record};
use crate::connection::Snapshot;
use crate::store::{Db, clock, from_json, placeholders};
use crate::{Caller, Namespace, Result};

const LONGEST_MESSAGE: usize = 600;
const IDS_AT_ONCE: usize = 64;
/// So that the failures of connections and users that are gone do not stay for ever.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// What a record's detail says of a call that failed.
#[derive(Deserialize)]
pub(super) struct Cause {
    pub(super) error: String,
    #[serde(default)]
    unreachable: bool,
}

impl Record {
    pub(crate) fn explain(&mut self, error: &ToolError) {
        if !is_failure(error.code.as_str()) {
            return;
        }
        self.note("error", &explanation(error));
        if error.is_unreachable {
            self.note("unreachable", &true);
        }
    }

    pub(super) fn cause(&self) -> Option<Cause> {
        from_json(self.detail.as_ref().filter(|_| is_failure(self.outcome))?).ok()
    }

    /// Any other failure may be this one call's alone.
    fn service_failure(&self) -> Option<String> {
        let is = |code: ErrorCode| self.outcome == code.as_str();
        let is_refused = is(ErrorCode::Unauthorized) || is(ErrorCode::EgressRefused);
        match self.cause() {
            Some(Cause { error, unreachable }) => (is_refused || unreachable).then_some(error),
            // The writer drops a detail that the database will not take.
            None => is_refused.then(|| format!("The last call ended with `{}`.", self.outcome)),
        }
    }

    fn ids(&self) -> [String; 2] {
        ["", &self.user].map(|user| id(&self.project, &self.target, user))
    }
}

/// `calls` are in the order in which they ended.
pub(super) async fn follow(
    db: &mut Db,
    calls: impl DoubleEndedIterator<Item = &Record> + Clone + Send,
) -> Result<(), sqlx::Error> {
    let any = sqlx::query("SELECT id FROM service_failures LIMIT 1");
    let may_clear = any.fetch_optional(&mut *db).await?.is_some();
    if !may_clear && calls.clone().all(|call| call.service_failure().is_none()) {
        return Ok(());
    }
    // The last word on each id, in order, so that replicas lock the rows in the same order.
    let (mut latest, mut worked) = (BTreeMap::new(), HashSet::new());
    for call in calls.rev() {
        let failure = call.service_failure().map(|message| (message, call.at));
        if failure.is_some()
            || (call.outcome == OK && worked.insert((&call.project, &call.target, &call.user)))
        {
            for id in call.ids() {
                latest.entry(id).or_insert_with(|| failure.clone());
            }
        }
    }
    let mut cleared = Vec::new();
    for (id, failure) in &latest {
        match failure {
            Some((message, at)) => store(db, id, message, *at).await?,
            None => cleared.push(id.as_str()),
        }
    }
    if cleared.len() < latest.len() {
        let old = sqlx::query("DELETE FROM service_failures WHERE at < $1");
        old.bind(clock::before(KEPT_FOR)).execute(&mut *db).await?;
    }
    clear(db, &cleared).await
}

impl Namespace {
    /// Any failure of a test counts, since its read is one that should work.
    pub(crate) async fn note_test(
        &self,
        snapshot: &Snapshot,
        caller: &Caller,
        error: Option<&ToolError>,
    ) -> Result<()> {
        self.audit.catch_up().await;
        let user = if snapshot.trust.per_user { caller.user() } else { "" };
        let id = id(&snapshot.identity.project, &snapshot.identity.name, user);
        let mut tx = self.store.begin().await?;
        match error {
            Some(error) => store(&mut tx, &id, &explanation(error), clock::now()).await?,
            None => clear(&mut tx, &[&id]).await?,
        }
        Ok(tx.commit().await?)
    }
}

/// An error's message for others to read: short, and without the link that was made for its caller.
fn explanation(error: &ToolError) -> String {
    let link = error.url.as_ref().and_then(|url| error.message.find(url.as_str()));
    let end = link.map(|at| error.message[..at].rfind(" To ").unwrap_or(at));
    let message = &error.message[..end.unwrap_or(error.message.len())];
    abridged(message, LONGEST_MESSAGE).replace('\0', " ")
}

fn id(project: &str, connection: &str, user: &str) -> String {
    format!("{project}/{connection}/{user}")
}

async fn store(db: &mut Db, id: &str, message: &str, at: i64) -> Result<(), sqlx::Error> {
    let stored = sqlx::query(
        "INSERT INTO service_failures (id, at, message) VALUES ($1, $2, $3)
         ON CONFLICT (id) DO UPDATE SET at = $2, message = $3",
    );
    stored.bind(id).bind(at).bind(message).execute(db).await.map(drop)
}

async fn clear(db: &mut Db, ids: &[&str]) -> Result<(), sqlx::Error> {
    let places = placeholders(IDS_AT_ONCE);
    for ids in ids.chunks(IDS_AT_ONCE) {
        let sql = AssertSqlSafe(format!("DELETE FROM service_failures WHERE id IN ({places})"));
        // Repeated to fill the statement, so that it is prepared once.
        let ids = ids.iter().cycle().take(IDS_AT_ONCE);
        ids.fold(sqlx::query(sql), |query, id| query.bind(*id)).execute(&mut *db).await?;
    }
    Ok(())
}

/// No page shows an end user's, and none is kept long after its end user.
pub(crate) async fn sweep_failures_of_end_users(store: &crate::store::Store) -> Result<()> {
    store.sweep("service_failures", "at < $1 AND id LIKE '%/(%) %'", clock::now()).await
}
