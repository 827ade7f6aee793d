//! Deleting rows whose time is up, a few at a time, so that no write waits long behind it.

use std::time::{Duration, Instant};

use sqlx::AssertSqlSafe;

use super::{Dialect, Store};
use crate::Result;

/// A row holds anything from a few bytes to megabytes, so batches are sized by their time.
const BATCH_TIME: Duration = Duration::from_millis(25);
const FIRST_BATCH: i64 = 8;
const LARGEST_BATCH: i64 = 2048;

impl Store {
    /// Deletes the rows of `table` that meet `condition`, in which `$1` stands for `moment`.
    pub(crate) async fn sweep(
        &self,
        table: &'static str,
        condition: &'static str,
        moment: i64,
    ) -> Result<()> {
        let rows = format!("FROM {table} WHERE {condition} LIMIT $2");
        let chosen = match self.dialect {
            Dialect::Sqlite => format!("rowid IN (SELECT rowid {rows})"),
            Dialect::Postgres => format!("ctid = ANY(ARRAY(SELECT ctid {rows}))"),
        };
        let sql = format!("DELETE FROM {table} WHERE {chosen}");
        let mut batch = FIRST_BATCH;
        loop {
            let mut db = self.writers.acquire().await?;
            let started = Instant::now();
            let delete = sqlx::query(AssertSqlSafe(sql.clone())).bind(moment).bind(batch);
            if delete.execute(&mut *db).await?.rows_affected() < batch.unsigned_abs() {
                return Ok(());
            }
            drop(db);
            let took = started.elapsed();
            batch = if took < BATCH_TIME { batch * 2 } else { batch / 2 };
            batch = batch.clamp(FIRST_BATCH, LARGEST_BATCH);
            // Leaves the disk to others for half of the time.
            tokio::time::sleep(took).await;
        }
    }
}
