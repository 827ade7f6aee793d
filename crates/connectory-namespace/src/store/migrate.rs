//! Brings a store to this binary's format, or refuses one that is newer.

use sqlx::{AssertSqlSafe, Executor};

use super::{Dialect, Store};
use crate::StartError;

/// A store's format is the number of these that it has run. A released one never changes.
/// They are written for PostgreSQL; SQLite differs only in the names of two types.
const MIGRATIONS: [&str; 1] = [include_str!("0001.sql")];

pub(super) async fn run(store: &Store) -> Result<(), StartError> {
    let mut tx = store.begin().await?;
    if store.dialect == Dialect::Postgres {
        // Replicas that start together take turns. The number only has to be ours.
        tx.execute("SELECT pg_advisory_xact_lock(7420)::text").await?;
    }
    tx.execute("CREATE TABLE IF NOT EXISTS format (version BIGINT PRIMARY KEY)").await?;
    let found: i64 = sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM format")
        .fetch_one(&mut *tx)
        .await?;
    let known = MIGRATIONS.len() as i64;
    if found > known {
        return Err(StartError::NewerStore { found, known });
    }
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
