//! SQLite and PostgreSQL behind one set of queries.
//!
//! Queries stay within the SQL that both speak, with `$1` placeholders and only text, integers and
//! bytes as values. What must differ is here. Every wait for the database has a deadline, which the
//! connection itself keeps, so that no query has one to forget.

pub(crate) mod backup;
pub(crate) mod cache;
pub(crate) mod changes;
pub(crate) mod clock;
mod db;
mod dial;
pub(crate) mod edit;
pub(crate) mod failure;
mod migrate;
mod pool;
pub(crate) mod settings;
mod sweep;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use secrecy::SecretString;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::db::Db;
use self::dial::{Dialer, Limits};
pub(crate) use self::pool::Transaction;
use self::pool::{Pool, Pooled};
use crate::{Error, Result, StartError};

/// For a connection, or for the answer to a question that takes no work.
const PATIENCE: Duration = Duration::from_secs(5);
/// For a migration or a backup, which take as long as the store is large.
const WHOLE_STORE: Duration = Duration::from_secs(24 * 3600);

const USUAL: Limits =
    Limits { queue: PATIENCE, query: Duration::from_secs(60), pause: Duration::from_secs(15) };
/// SQLite has one writer. Queueing for it here is fairer and faster than its busy handler.
const SQLITE: Limits = Limits { queue: Duration::from_secs(30), ..USUAL };
/// Every write at every replica waits behind the audit's transactions, which are all short.
const AUDIT: Limits = Limits { query: Duration::from_secs(10), pause: PATIENCE, ..USUAL };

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
    dialer: Arc<Dialer>,
    readers: Pool,
    /// Apart, so that writers waiting for a lock cannot starve readers.
    writers: Pool,
    audit: Pool,
    reachable: Arc<AtomicBool>,
}

impl Store {
    pub(crate) async fn open(database: &Database) -> Result<Self, StartError> {
        if let Database::Sqlite(path) = database {
            migrate::check_file(path).await?;
        }
        let dialer = Arc::new(Dialer::new(database)?);
        let (dialect, pool) = (dialer.dialect(), |size, limits| Pool::new(&dialer, size, limits));
        let (readers, writers, audit) = match dialect {
            Dialect::Sqlite => {
                let writer = pool(1, SQLITE);
                (pool(4, SQLITE), writer.clone(), writer)
            }
            // The log and the approvals each have one task that writes.
            Dialect::Postgres => (pool(8, USUAL), pool(6, USUAL), pool(2, AUDIT)),
        };
        let reachable = Arc::new(true.into());
        let store = Self { dialect, dialer, readers, writers, audit, reachable };
        migrate::run(&store).await?;
        Ok(store)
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

    /// For work that should take no time. SQLite can only be busy, and is waited for.
    pub(crate) async fn bounded<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match self.dialect {
            Dialect::Sqlite => work.await,
            Dialect::Postgres => within_patience(work).await,
        }
    }

    /// A connection outside the pools, which waits for nobody and is tried only once.
    pub(crate) async fn connect(&self) -> Result<Db, sqlx::Error> {
        self.dialer.dial(USUAL).await
    }

    pub(crate) fn readers(&self) -> &Pool {
        &self.readers
    }

    /// For a change that is one statement.
    pub(crate) fn writers(&self) -> &Pool {
        &self.writers
    }

    pub(crate) async fn reader(&self) -> Result<Pooled> {
        self.check_reachable()?;
        Ok(self.readers.acquire().await?)
    }

    pub(crate) async fn begin(&self) -> Result<Transaction, sqlx::Error> {
        self.check_reachable()?;
        self.writers.begin().await
    }

    /// On PostgreSQL, this does not queue behind edits for a connection.
    pub(crate) async fn begin_audit(&self) -> Result<Transaction, sqlx::Error> {
        self.check_reachable()?;
        self.audit.begin().await
    }

    pub(crate) async fn close_unused_connections(&self) {
        self.readers.close_unused().await;
        self.writers.close_unused().await;
    }

    pub(crate) async fn close(&self) {
        let closing = async {
            for pool in [&self.readers, &self.writers, &self.audit] {
                pool.close().await;
            }
        };
        let _ = tokio::time::timeout(PATIENCE, closing).await;
    }
}

async fn within_patience<T, E: From<sqlx::Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let silent = |_| Err(db::timed_out().into());
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(silent)
}

/// `$1, $2` and so on, for a list of `count` values.
pub(crate) fn placeholders(count: usize) -> String {
    Vec::from_iter((1..=count).map(|number| format!("${number}"))).join(", ")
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
