//! Keeps each replica's memory true to the database.
//!
//! Every edit that outdates something cached appends a numbered row, and every replica reads the
//! new rows several times a second. Nothing can be missed, and the same read shows whether the
//! database is there. PostgreSQL's notifications only make that read come sooner.

use std::io::ErrorKind::TimedOut;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use tokio::sync::Notify;

use crate::grant::GrantId;
use crate::store::clock;
use crate::store::dial::Target;
use crate::store::{Db, Dialect, Store, from_json, to_json};
use crate::vault::token::HashedToken;
use crate::{Error, Namespace, Result, ServerName};

const POLL_EVERY: Duration = Duration::from_millis(200);
/// Without the database a revocation cannot be seen, so memory is trusted only this long.
const TRUST_MEMORY_FOR: Duration = Duration::from_secs(30);
const KEEP_FOR: Duration = Duration::from_secs(3600);
const CHANNEL: &str = "connectory";
const LISTEN_AGAIN_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// A user's roles, keys or sign-ins.
    User(String),
    /// One credential has ended.
    Token(HashedToken),
    /// An app's settings or keys, by its id.
    App(String),
    Connection {
        project: String,
        name: String,
    },
    /// By its id.
    ConnectionDeleted(String),
    Toolbox {
        project: String,
        name: String,
    },
    Grant(GrantId),
    Catalog,
    /// The vault's data keys.
    Keys,
    /// Anything else that is cached. Such changes are rare, so everything is loaded again.
    #[serde(other)]
    Everything,
}

pub(crate) struct Feed {
    seen: AtomicI64,
    read_at: AtomicI64,
    news: Notify,
}

impl Feed {
    pub(crate) async fn open(store: &Store) -> Result<Self> {
        let seen = latest(&mut *store.reader().await?).await?.into();
        Ok(Self { seen, read_at: clock::now().into(), news: Notify::new() })
    }
}

impl Namespace {
    /// Lets a person see what they have just done at another replica. A failure is left for the
    /// request itself to meet.
    pub async fn see_every_change(&self) {
        if self.store.dialect == Dialect::Postgres {
            let _ = self.catch_up().await;
        }
    }

    pub(crate) async fn check_memory_is_recent(&self) -> Result<()> {
        if self.feed.read_at.load(SeqCst) >= clock::before(TRUST_MEMORY_FOR) {
            return Ok(());
        }
        Box::pin(self.catch_up()).await
    }

    pub(crate) async fn catch_up(&self) -> Result<()> {
        let reading = async { self.read_changes(&mut *self.store.reader().await?).await };
        self.store.bounded(reading).await
    }

    /// Has a connection of its own, so that a busy pool does not look like an outage.
    pub(crate) async fn follow_changes(self) {
        let mut connection = None;
        loop {
            let _ = tokio::time::timeout(POLL_EVERY, self.feed.news.notified()).await;
            let read = self.store.bounded(self.poll(&mut connection)).await;
            if matches!(&read, Err(Error::Database(sqlx::Error::Io(it))) if it.kind() == TimedOut) {
                // As after a failover. Whatever else is connected there would wait in vain too.
                self.store.dialer.sever();
            }
            match (self.store.set_reachable(read.is_ok()), read) {
                (true, Err(error)) => error.log(),
                (false, Ok(())) => tracing::info!("the database is back"),
                _ => {}
            }
        }
    }

    /// A connection that fails, or is given up on, is not put back.
    async fn poll(&self, connection: &mut Option<Db>) -> Result<()> {
        if let Some(mut db) = connection.take()
            && self.read_changes(&mut db).await.is_ok()
        {
            *connection = Some(db);
        } else {
            let mut db = self.store.connect().await?;
            self.read_changes(&mut db).await?;
            *connection = Some(db);
        }
        // A replica that cannot open the newest data key must not start a refresh.
        self.vault.catch_up().await
    }

    pub(crate) async fn listen_for_changes(self) {
        let Target::Postgres(options) = &self.store.dialer.target else { return };
        loop {
            let line = self.store.dialer.line().clone();
            let listening = line.run_until_cancelled(self.pass_on_notifications(options));
            if let Some(Err(cause)) = listening.await {
                tracing::debug!(%cause, "notifications are not arriving");
            }
            tokio::time::sleep(LISTEN_AGAIN_AFTER).await;
        }
    }

    async fn pass_on_notifications(&self, options: &PgConnectOptions) -> Result<(), sqlx::Error> {
        let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(options.clone());
        let mut listener = PgListener::connect_with(&pool).await?;
        listener.listen(CHANNEL).await?;
        while listener.try_recv().await?.is_some() {
            self.feed.news.notify_one();
        }
        Ok(())
    }

    async fn read_changes(&self, db: &mut Db) -> Result<()> {
        let started = clock::now();
        let seen = self.feed.seen.load(SeqCst);
        let latest = latest(db).await?;
        if latest != seen {
            let rows: Vec<(i64, String)> = sqlx::query_as(
                "SELECT revision, changes FROM changes
                 WHERE revision > $1 AND revision <= $2 ORDER BY revision",
            )
            .bind(seen)
            .bind(latest)
            .fetch_all(db)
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
            Change::Token(hash) => self.callers.forget(hash),
            Change::App(id) => {
                // In this order, since callers are built from cached apps.
                self.apps.forget(id);
                self.callers.forget_where(|_, caller| caller.app().is_some_and(|it| it.id == *id));
            }
            Change::Connection { project, name } => {
                self.namesakes.forget(&ServerName::connection(project, name));
                // In this order, since toolboxes are built from cached connections.
                self.connections.forget(&ServerName::connection(project, name));
                self.toolboxes.forget_where(|toolbox, _| toolbox.project == *project);
            }
            Change::Toolbox { project, name } => {
                self.namesakes.forget(&ServerName::connection(project, name));
                self.toolboxes.forget_where(|it, _| it.project == *project && it.name == *name);
            }
            Change::ConnectionDeleted(id) => self.runtimes.end(id),
            Change::Grant(id) => self.grants.forget(id),
            Change::Catalog => self.catalog.forget_all(),
            Change::Keys => self.vault.keys_changed(),
            Change::Everything => {
                self.apps.forget_all();
                self.callers.forget_all();
                self.connections.forget_all();
                self.toolboxes.forget_all();
                self.namesakes.forget_all();
                self.grants.forget_all();
                self.catalog.forget_all();
                self.origins.forget_all();
                self.vault.keys_changed();
            }
        }
    }
}

async fn latest(db: &mut Db) -> Result<i64, sqlx::Error> {
    sqlx::query_scalar("SELECT revision FROM revision").fetch_one(db).await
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
        .execute(&mut *db)
        .await?;
    if db.dialect == Dialect::Postgres {
        sqlx::query("SELECT pg_notify($1, '')::text").bind(CHANNEL).execute(db).await?;
    }
    Ok(revision)
}

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    store.sweep("changes", "at < $1", clock::before(KEEP_FOR)).await
}
