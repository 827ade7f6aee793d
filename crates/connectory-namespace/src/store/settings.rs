//! Namespace-wide values that every replica must agree on.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::store::{Db, from_json, to_json};

pub(crate) async fn read<T: DeserializeOwned>(db: &mut Db, name: &str) -> Result<Option<T>> {
    let value: Option<String> = sqlx::query_scalar("SELECT value FROM settings WHERE name = $1")
        .bind(name)
        .fetch_optional(db)
        .await?;
    value.map(from_json).transpose()
}

pub(crate) async fn write(db: &mut Db, name: &str, value: &(impl Serialize + Sync)) -> Result<()> {
    sqlx::query(
        "INSERT INTO settings (name, value) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET value = $2",
    )
    .bind(name)
    .bind(to_json(value))
    .execute(db)
    .await?;
    Ok(())
}
