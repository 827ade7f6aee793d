//! Keeps each replica's memory true to the database.
//!
//! Every edit that outdates something cached appends a numbered row, and every replica reads the
//! new rows several times a second. Nothing can be missed, and the same read shows whether the
//! database is there.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::grant::GrantId;
use crate::store::{Db, Store, from_json, to_json};
use crate::{Error, Namespace, Result, ServerName, clock};

const POLL_EVERY: Duration = Duration::from_millis(200);
const POLL_TIMEOUT: Duration = Duration::from_secs(3);
/// Without the database a revocation cannot be seen, so memory is trusted only this long.
const TRUST_MEMORY_FOR: Duration = Duration::from_secs(30);
const KEEP_FOR: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// A user's roles, keys or sign-ins.
    User(String),
    Connection {
        project: String,
        name: String,
    },
    Toolbox {
        project: String,
        name: String,
    },
    Grant(GrantId),
    Catalog,
    /// Anything else that is cached. Such changes are rare, so everything is loaded again.
    #[serde(other)]
    Everything,
}

pub(crate) struct Feed {
    seen: AtomicI64,
    read_at: AtomicI64,
    reachable: AtomicBool,
}

impl Feed {
    pub(crate) async fn open(store: &Store) -> Result<Self, sqlx::Error> {
        let seen = latest(store).await?.into();
        Ok(Self { seen, read_at: clock::now().into(), reachable: true.into() })
    }

    /// Spares a write the wait for a database that is known to be down.
    pub(crate) fn check_reachable(&self) -> Result<()> {
        if self.reachable.load(SeqCst) { Ok(()) } else { Err(sqlx::Error::PoolTimedOut.into()) }
    }
}

impl Namespace {
    /// Whether the database answered the last time that it was asked, a moment ago.
    pub fn is_ready(&self) -> bool {
        self.feed.check_reachable().is_ok()
    }

    pub(crate) async fn check_memory_is_recent(&self) -> Result<()> {
        if self.feed.read_at.load(SeqCst) >= clock::before(TRUST_MEMORY_FOR) {
            return Ok(());
        }
        self.feed.check_reachable()?;
        Box::pin(self.catch_up()).await
    }

    pub(crate) async fn follow_changes(self) {
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            let read = tokio::time::timeout(POLL_TIMEOUT, self.catch_up()).await;
            let read = read.unwrap_or(Err(Error::Database(sqlx::Error::PoolTimedOut)));
            match (self.feed.reachable.swap(read.is_ok(), SeqCst), read) {
                (true, Err(error)) => error.log(),
                (false, Ok(())) => tracing::info!("the database is back"),
                _ => {}
            }
        }
    }

    pub(crate) async fn catch_up(&self) -> Result<()> {
        let started = clock::now();
        let seen = self.feed.seen.load(SeqCst);
        let latest = latest(&self.store).await?;
        if latest != seen {
            let rows: Vec<(i64, String)> = sqlx::query_as(
                "SELECT revision, changes FROM changes
                 WHERE revision > $1 AND revision <= $2 ORDER BY revision",
            )
            .bind(seen)
            .bind(latest)
            .fetch_all(self.store.readers())
            .await?;
            if rows.len() as i64 == latest - seen {
                for (revision, changes) in rows {
                    let changes = from_json(changes).unwrap_or(vec![Change::Everything]);
                    self.apply_changes(revision, &changes);
                }
            } else {
                // We were away for longer than changes are kept, or the database was restored.
                self.forget(&Change::Everything);
                self.feed.seen.store(latest, SeqCst);
            }
        }
        self.feed.read_at.store(started, SeqCst);
        Ok(())
    }

    pub(crate) fn apply_changes(&self, revision: i64, changes: &[Change]) {
        changes.iter().for_each(|change| self.forget(change));
        let _ = self.feed.seen.compare_exchange(revision - 1, revision, SeqCst, SeqCst);
    }

    fn forget(&self, change: &Change) {
        match change {
            Change::User(user) => {
                self.callers.forget_where(|_, caller| caller.user() == user);
                self.grants.forget_where(|id, _| id.user() == Some(user));
            }
            Change::Connection { project, name } => {
                // In this order, since toolboxes are built from cached connections.
                self.connections.forget(&ServerName::connection(project, name));
                self.toolboxes.forget_where(|toolbox, _| toolbox.project == *project);
            }
            Change::Toolbox { project, name } => {
                self.toolboxes.forget_where(|it, _| it.project == *project && it.name == *name);
            }
            Change::Grant(id) => self.grants.forget(id),
            Change::Catalog => self.catalog.forget_all(),
            Change::Everything => {
                self.callers.forget_all();
                self.connections.forget_all();
                self.toolboxes.forget_all();
                self.grants.forget_all();
                self.catalog.forget_all();
                self.origins.forget_all();
                self.vault.forget_keys();
            }
        }
    }
}

async fn latest(store: &Store) -> Result<i64, sqlx::Error> {
    sqlx::query_scalar("SELECT revision FROM revision").fetch_one(store.readers()).await
}

pub(crate) async fn lock(db: &mut Db) -> Result<(), sqlx::Error> {
    sqlx::query("UPDATE revision SET revision = revision").execute(db).await.map(drop)
}

pub(crate) async fn publish(db: &mut Db, changes: &[Change]) -> Result<i64> {
    let revision =
        sqlx::query_scalar("UPDATE revision SET revision = revision + 1 RETURNING revision")
            .fetch_one(&mut *db)
            .await?;
    sqlx::query("INSERT INTO changes (revision, at, changes) VALUES ($1, $2, $3)")
        .bind(revision)
        .bind(clock::now())
        .bind(to_json(&changes))
        .execute(db)
        .await?;
    Ok(revision)
}

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    let old = sqlx::query("DELETE FROM changes WHERE at < $1").bind(clock::before(KEEP_FOR));
    old.execute(store.writers()).await?;
    Ok(())
}
