//! SQLite and PostgreSQL behind one set of queries.
//!
//! Queries stay within the SQL that both speak, with `$1` placeholders and only text, integers and
//! bytes as values. What must differ is here.

pub(crate) mod backup;
pub(crate) mod cache;
pub(crate) mod changes;
pub(crate) mod clock;
pub(crate) mod edit;
mod migrate;
pub(crate) mod settings;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool, ConnectOptions, Connection, Executor};

use crate::{Error, Result, StartError};

/// For a connection, or for the answer to a question that takes no work.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) type Db = AnyConnection;
pub(crate) type Transaction = sqlx::Transaction<'static, Any>;

#[derive(Clone, Debug)]
pub enum Database {
    Sqlite(PathBuf),
    /// A `postgres://` URL, which may hold a password.
    Postgres(SecretString),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone)]
pub(crate) struct Store {
    pub(crate) dialect: Dialect,
    readers: AnyPool,
    writers: AnyPool,
    reachable: Arc<AtomicBool>,
}

impl Store {
    pub(crate) async fn open(database: &Database) -> Result<Self, StartError> {
        sqlx::any::install_default_drivers();
        let store = match database {
            Database::Sqlite(path) => {
                migrate::check_file(path).await?;
                Self::sqlite(path)?
            }
            Database::Postgres(url) => Self::postgres(url.expose_secret()).await?,
        };
        migrate::run(&store).await?;
        Ok(store)
    }

    fn sqlite(path: &std::path::Path) -> Result<Self, sqlx::Error> {
        const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                               PRAGMA busy_timeout = 30000; PRAGMA secure_delete = FAST";
        let url = sqlx::sqlite::SqliteConnectOptions::new()
            .filename(std::path::absolute(path)?)
            .create_if_missing(true)
            .to_url_lossy();
        let options = AnyConnectOptions::from_url(&url)?.disable_statement_logging();
        let pool = |size| {
            AnyPoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false)
                .after_connect(|db, _| Box::pin(async move { db.execute(PRAGMAS).await.map(drop) }))
                .connect_lazy_with(options.clone())
        };
        // SQLite has one writer. Queueing for it here is fairer and faster than its busy handler.
        Ok(Self::new(Dialect::Sqlite, pool(4), pool(1)))
    }

    async fn postgres(url: &str) -> Result<Self, sqlx::Error> {
        // A replica that vanishes in mid-edit must not keep the others waiting for its locks.
        const LIMITS: &str =
            "SET idle_in_transaction_session_timeout = '60s'; SET statement_timeout = '90s'";
        let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
        // A pool would retry until its timeout, and then report that in place of the cause.
        within_patience(options.connect()).await?.close().await?;
        let pool = |size| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(PATIENCE)
                .after_connect(|db, _| Box::pin(async move { db.execute(LIMITS).await.map(drop) }))
                // The pool's own check would wait for ever on a connection that has gone silent.
                .after_release(|db, _| {
                    Box::pin(async { within_patience(db.ping()).await.map(|()| true) })
                })
                .connect_lazy_with(options.clone())
        };
        // Apart, so that writers waiting for a lock cannot starve readers.
        Ok(Self::new(Dialect::Postgres, pool(8), pool(8)))
    }

    fn new(dialect: Dialect, readers: AnyPool, writers: AnyPool) -> Self {
        Self { dialect, readers, writers, reachable: Arc::new(true.into()) }
    }

    /// Spares a request the wait for a database that is known to be down.
    pub(crate) fn check_reachable(&self) -> Result<(), sqlx::Error> {
        let down = || std::io::Error::from(std::io::ErrorKind::NotConnected).into();
        self.reachable.load(SeqCst).then_some(()).ok_or_else(down)
    }

    /// Gives what was known before.
    pub(crate) fn set_reachable(&self, reachable: bool) -> bool {
        self.reachable.swap(reachable, SeqCst)
    }

    /// Gives up on a server that neither answers nor hangs up, as after a failover. SQLite can only
    /// be busy, and is waited for.
    pub(crate) async fn bounded<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match self.dialect {
            Dialect::Sqlite => work.await,
            Dialect::Postgres => within_patience(work).await,
        }
    }

    /// A connection outside the pools, which waits for nobody and is tried only once.
    pub(crate) async fn connect(&self) -> Result<Db, sqlx::Error> {
        self.readers.connect_options().connect().await
    }

    pub(crate) fn readers(&self) -> &AnyPool {
        &self.readers
    }

    /// For a change that is one statement.
    pub(crate) fn writers(&self) -> &AnyPool {
        &self.writers
    }

    pub(crate) async fn reader(&self) -> Result<PoolConnection<Any>> {
        self.check_reachable()?;
        Ok(self.readers.acquire().await?)
    }

    pub(crate) async fn begin(&self) -> Result<Transaction, sqlx::Error> {
        self.check_reachable()?;
        match self.dialect {
            Dialect::Sqlite => self.writers.begin_with("BEGIN IMMEDIATE").await,
            Dialect::Postgres => self.writers.begin().await,
        }
    }

    pub(crate) async fn close(&self) {
        let closing = async {
            self.readers.close().await;
            self.writers.close().await;
        };
        let _ = tokio::time::timeout(PATIENCE, closing).await;
    }
}

async fn within_patience<T, E: From<sqlx::Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let silent = |_| Err(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()).into());
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(silent)
}

/// A structured value as a text column holds it.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have text keys and no failing parts")
}

pub(crate) fn from_json<T: DeserializeOwned>(stored: impl AsRef<[u8]>) -> Result<T> {
    serde_json::from_slice(stored.as_ref()).map_err(|error| {
        // Only the place: the message could quote an opened secret.
        let name = std::any::type_name::<T>();
        Error::Corrupt(format!("a stored {name} is unreadable at column {}", error.column()))
    })
}

/// A variant without fields, from its name in a text column.
pub(crate) fn from_word<T: DeserializeOwned>(word: &str) -> Result<T> {
    from_json(to_json(&word))
}
