//! Finding the connections that other folders' rows refer to, many in one query.

use std::collections::{BTreeSet, HashMap};

use sqlx::AssertSqlSafe;

use crate::Result;
use crate::store::{Db, placeholders};

/// Far below what either database lets one statement bind.
const KEYS_PER_QUERY: usize = 500;
const SELECT: &str = "SELECT id, trust_id, project, name, connector FROM connections";

/// All that names a connection.
#[derive(Clone, sqlx::FromRow)]
pub(crate) struct ConnectionRef {
    pub(crate) id: String,
    pub(crate) trust_id: String,
    pub(crate) project: String,
    pub(crate) name: String,
    pub(crate) connector: String,
}

impl ConnectionRef {
    pub(crate) async fn named(db: &mut Db, project: &str, name: &str) -> Result<Option<Self>> {
        let sql = AssertSqlSafe(format!("{SELECT} WHERE project = $1 AND name = $2"));
        Ok(sqlx::query_as(sql).bind(project).bind(name).fetch_optional(db).await?)
    }

    /// Leaves out those that have been deleted.
    pub(crate) async fn by_id(db: &mut Db, ids: BTreeSet<&str>) -> Result<HashMap<String, Self>> {
        let found = Self::having(db, "id", ids).await?;
        Ok(found.into_iter().map(|it| (it.id.clone(), it)).collect())
    }

    /// Leaves out the trusts that have ended.
    pub(crate) async fn by_trust(
        db: &mut Db,
        trust_ids: BTreeSet<&str>,
    ) -> Result<HashMap<String, Self>> {
        let found = Self::having(db, "trust_id", trust_ids).await?;
        Ok(found.into_iter().map(|it| (it.trust_id.clone(), it)).collect())
    }

    async fn having(db: &mut Db, column: &'static str, keys: BTreeSet<&str>) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for keys in Vec::from_iter(keys).chunks(KEYS_PER_QUERY) {
            let sql = format!("{SELECT} WHERE {column} IN ({})", placeholders(keys.len()));
            let query = sqlx::query_as(AssertSqlSafe(sql));
            let query = keys.iter().fold(query, |query, key| query.bind(*key));
            found.extend(query.fetch_all(&mut *db).await?);
        }
        Ok(found)
    }
}

pub(crate) async fn exists(db: &mut Db, project: &str, name: &str) -> Result<bool> {
    Ok(ConnectionRef::named(db, project, name).await?.is_some())
}

/// The project and name of some connection that is made from `connector`.
pub(crate) async fn made_from(db: &mut Db, connector: &str) -> Result<Option<(String, String)>> {
    let any = sqlx::query_as("SELECT project, name FROM connections WHERE connector = $1 LIMIT 1");
    Ok(any.bind(connector).fetch_optional(db).await?)
}

/// The digests of the definitions that connections are made from.
pub(crate) async fn definitions_in_use(db: &mut Db) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar("SELECT DISTINCT digest FROM connections").fetch_all(db).await?)
}
