//! All the grants of one connection: whose they are, and how they end together.
//!
//! With an app there may be a million, and deleting those in an edit would hold up every other write.
//! A grant counts only while a connection has its trust, so most can be left for the sweep.

use super::{GrantId, Secrets};
use crate::connection::{ConnectionRef, Snapshot};
use crate::store::edit::Edit;
use crate::store::{Db, Store};
use crate::{Namespace, Result, file};

/// No user's name begins with `(`.
const SHARED: &str = "(shared)";
const DELETED_AT_ONCE: i64 = 2000;

/// An app's end users stand as one.
pub(crate) async fn holders(db: &mut Db, project: &str, connection: &str) -> Result<Vec<String>> {
    let Some(connection) = ConnectionRef::named(db, project, connection).await? else {
        return Ok(Vec::new());
    };
    let users = sqlx::query_scalar::<_, Option<String>>(
        "SELECT DISTINCT COALESCE('(end users of ' || app || ')', user_name)
         FROM grants LEFT JOIN users ON users.name = user_name WHERE trust_id = $1 ORDER BY 1",
    );
    let users = users.bind(connection.trust_id).fetch_all(db).await?;
    Ok(users.into_iter().map(|user| user.unwrap_or_else(|| SHARED.to_owned())).collect())
}

pub(crate) async fn shared(namespace: &Namespace, snapshot: &Snapshot) -> Result<Option<Secrets>> {
    Ok(namespace.read_grant(&GrantId::new(snapshot, None)).await?.map(|(_, secrets)| secrets))
}

impl Edit<'_> {
    /// Ends every grant, and every consent under way, for a trust that its connection is giving up.
    pub(crate) async fn end_trust(&mut self, connection_id: &str, trust_id: &str) -> Result<()> {
        let attempts = sqlx::query("DELETE FROM consent_attempts WHERE trust_id = $1");
        attempts.bind(trust_id).execute(self.db()).await?;
        file::end_with_grants_of(self.db(), connection_id).await?;
        let first = sqlx::query(
            "DELETE FROM grants WHERE id IN (SELECT id FROM grants WHERE trust_id = $1 LIMIT $2)",
        );
        first.bind(trust_id).bind(DELETED_AT_ONCE).execute(self.db()).await?;
        // A short count does not show that none is left: another transaction may have taken some.
        let rest = sqlx::query("INSERT INTO ended_trusts (id) VALUES ($1)").bind(trust_id);
        rest.execute(self.db()).await?;
        Ok(())
    }
}

pub(super) async fn sweep(store: &Store) -> Result<()> {
    let any = sqlx::query("SELECT id FROM ended_trusts LIMIT 1");
    if any.fetch_optional(store.readers()).await?.is_none() {
        return Ok(());
    }
    let ended = "trust_id IN (SELECT id FROM ended_trusts) AND created_at <= $1";
    store.sweep("grants", ended, i64::MAX).await?;
    let emptied = sqlx::query(
        "DELETE FROM ended_trusts
         WHERE NOT EXISTS (SELECT 1 FROM grants WHERE trust_id = ended_trusts.id)",
    );
    emptied.execute(store.writers()).await?;
    Ok(())
}
