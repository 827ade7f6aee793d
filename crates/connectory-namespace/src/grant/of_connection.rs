//! What a plan and an export need to know of a connection's grants.

use super::Secrets;
use crate::connection::Snapshot;
use crate::store::Db;
use crate::vault::Table;
use crate::{Namespace, Result};

/// No user's name begins with `(`.
const SHARED: &str = "(shared)";

/// An app's end users stand as one, since they may be a million.
pub(crate) async fn holders(db: &mut Db, project: &str, connection: &str) -> Result<Vec<String>> {
    let users = sqlx::query_scalar::<_, Option<String>>(
        "SELECT DISTINCT COALESCE('(end users of ' || app || ')', user_name)
         FROM grants JOIN connections USING (trust_id) LEFT JOIN users ON users.name = user_name
         WHERE project = $1 AND connections.name = $2 ORDER BY 1",
    );
    let users = users.bind(project).bind(connection).fetch_all(db).await?;
    Ok(users.into_iter().map(|user| user.unwrap_or_else(|| SHARED.to_owned())).collect())
}

pub(crate) async fn shared(namespace: &Namespace, snapshot: &Snapshot) -> Result<Option<Secrets>> {
    let row: Option<(String, Vec<u8>)> =
        sqlx::query_as("SELECT id, sealed FROM grants WHERE trust_id = $1 AND user_name IS NULL")
            .bind(&*snapshot.identity.trust_id)
            .fetch_optional(namespace.store.readers())
            .await?;
    let Some((id, sealed)) = row else { return Ok(None) };
    namespace.vault.unseal(Table::Grants, &id, &sealed).await.map(Some)
}
