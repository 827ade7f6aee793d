//! Brings a store to this binary's format, or refuses one that is newer.

use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor};

use super::{Db, Dialect, Store, WHOLE_STORE};
use crate::StartError;

/// A store's format is the number of these that it has run. A released one never changes.
/// They are written for PostgreSQL; SQLite differs only in the names of two types.
const MIGRATIONS: [&str; 3] =
    [include_str!("0001.sql"), include_str!("0002.sql"), include_str!("0003.sql")];

const FORMAT: &str = "SELECT COALESCE(MAX(version), 0) FROM format";

/// Looks without touching, since merely opening an SQLite file for writing can change it.
pub(super) async fn check_file(path: &Path) -> Result<(), StartError> {
    let mut journal = path.as_os_str().to_owned();
    journal.push("-wal");
    let options = SqliteConnectOptions::new().filename(path).read_only(true);
    // Where there is no journal to read, even a reader would otherwise create one.
    let options = options.immutable(!Path::new(&journal).exists());
    // A store that is new or unreadable is for the migration to deal with.
    let Ok(mut db) = options.connect().await else { return Ok(()) };
    let found = sqlx::query_scalar(FORMAT).fetch_one(&mut db).await;
    db.close().await?;
    check_known(found.unwrap_or(0))
}

fn check_known(found: i64) -> Result<(), StartError> {
    let known = MIGRATIONS.len() as i64;
    if found > known { Err(StartError::NewerStore { found, known }) } else { Ok(()) }
}

/// Agents write in every script. `SQL_ASCII` converts nothing, so it too gives back what it got.
async fn check_encoding(db: &mut Db) -> Result<(), StartError> {
    let encoding: String =
        sqlx::query_scalar("SELECT current_setting('server_encoding')").fetch_one(db).await?;
    match encoding.as_str() {
        "UTF8" | "SQL_ASCII" => Ok(()),
        _ => Err(StartError::Encoding(encoding)),
    }
}

pub(super) async fn run(store: &Store) -> Result<(), StartError> {
    let mut tx = store.begin().await?;
    tx.allow(WHOLE_STORE);
    if store.dialect == Dialect::Postgres {
        check_encoding(&mut tx).await?;
        tx.execute("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0").await?;
        // Replicas that start together take turns. The number only has to be ours.
        tx.execute("SELECT pg_advisory_xact_lock(7420)::text").await?;
    }
    tx.execute("CREATE TABLE IF NOT EXISTS format (version BIGINT PRIMARY KEY)").await?;
    let found = sqlx::query_scalar(FORMAT).fetch_one(&mut *tx).await?;
    check_known(found)?;
    for (version, sql) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > found) {
        let sql = match store.dialect {
            Dialect::Sqlite => sql.replace("BIGSERIAL", "INTEGER").replace("BYTEA", "BLOB"),
            Dialect::Postgres => sql.to_owned(),
        };
        tx.execute(AssertSqlSafe(sql)).await?;
        sqlx::query("INSERT INTO format VALUES ($1)")
            .bind::<i64>(version)
            .execute(&mut *tx)
            .await?;
    }
    Ok(tx.commit().await?)
}
