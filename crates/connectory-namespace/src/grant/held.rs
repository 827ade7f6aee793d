//! The grants that act as a person: their own, and the shared ones that they consented to.
//!
//! A shared grant that comes from consent is someone's own account at the service. So it is listed
//! with their other grants, and ends when they leave its project.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::GrantId;
use super::revocation::Revocable;
use crate::audit::{Kind, Record};
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, clock};
use crate::{Namespace, Person, Principal, Result, Role, approval};

/// That a grant exists, and nothing of what it holds.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct GrantSummary {
    pub project: String,
    pub connection: String,
    pub connector: String,
    /// Every member of the project acts with it.
    #[serde(default)]
    pub shared: bool,
    pub created_at: Timestamp,
}

/// A shared grant that someone consented to.
#[derive(sqlx::FromRow)]
pub(crate) struct SharedGrant {
    pub(crate) given_by: String,
    pub(crate) project: String,
    pub(crate) connection: String,
    connection_id: String,
    trust_id: String,
}

impl Namespace {
    /// Those of `person`, or those of `user` in the projects that `person` manages.
    pub async fn grants(&self, person: &Person, user: Option<&str>) -> Result<Vec<GrantSummary>> {
        let user = user.unwrap_or(person.user());
        let is_own = user == person.user();
        if !is_own && !person.manages_any_project() {
            person.require_admin()?;
        }
        let rows: Vec<(String, String, String, Option<String>, i64)> = sqlx::query_as(
            "SELECT project, name, connector, given_by, grants.created_at
             FROM grants JOIN connections USING (trust_id)
             WHERE user_name = $1 OR given_by = $1 ORDER BY project, name",
        )
        .bind(user)
        .fetch_all(self.store.readers())
        .await?;
        let grants = rows.into_iter().map(|(project, connection, connector, given_by, at)| {
            let (shared, created_at) = (given_by.is_some(), clock::timestamp(at));
            GrantSummary { project, connection, connector, shared, created_at }
        });
        Ok(grants.filter(|grant| is_own || person.has(Role::Manager, &grant.project)).collect())
    }

    /// Those of a user's grants that their providers could be told of, should an edit end them.
    pub(crate) async fn revocable_grants_of(&self, user: &str) -> Result<Vec<Revocable>> {
        let rows: Vec<(String, String, String, Option<String>)> = sqlx::query_as(
            "SELECT project, name, trust_id, user_name FROM grants JOIN connections USING (trust_id)
             WHERE user_name = $1 OR given_by = $1",
        )
        .bind(user)
        .fetch_all(self.store.readers())
        .await?;
        let mut revocable = Vec::new();
        for (project, name, trust, user) in rows {
            let id = GrantId { trust: trust.into(), user: user.map(Into::into) };
            // A broken connection must not keep anyone from being removed.
            if let Ok(snapshot) = self.snapshot(&project, &name).await {
                revocable.extend(self.revocable(snapshot, id).await.ok().flatten());
            }
        }
        Ok(revocable)
    }
}

impl SharedGrant {
    /// There is at most one for each connection.
    pub(crate) async fn all(db: &mut Db) -> Result<Vec<Self>> {
        let all = sqlx::query_as(
            "SELECT given_by, project, name AS connection, connections.id AS connection_id, trust_id
             FROM grants JOIN connections USING (trust_id)
             WHERE given_by IS NOT NULL ORDER BY project, name",
        );
        Ok(all.fetch_all(db).await?)
    }
}

impl GrantId {
    /// Who consented to it, if it is shared.
    pub(crate) async fn giver(&self, db: &mut Db) -> Result<Option<String>> {
        let giver = sqlx::query_scalar("SELECT given_by FROM grants WHERE id = $1");
        Ok(giver.bind(self.stored()).fetch_optional(db).await?.flatten())
    }
}

impl Edit<'_> {
    /// Records that the author of this edit has consented to the grant.
    pub(super) async fn note_giver(&mut self, id: &GrantId) -> Result<()> {
        sqlx::query("UPDATE grants SET given_by = $2 WHERE id = $1 AND user_name IS NULL")
            .bind(id.stored())
            .bind(self.author.user())
            .execute(self.db())
            .await?;
        Ok(())
    }

    /// Ends the shared grants that `user` gave to projects that they are no longer in.
    pub(crate) async fn end_shared_grants_left_by(&mut self, user: &str) -> Result<()> {
        let giver = Principal::load(self.db(), user).await?;
        let mut left = SharedGrant::all(self.db()).await?;
        left.retain(|grant| grant.given_by == user && giver.role(&grant.project).is_none());
        for SharedGrant { project, connection, connection_id, trust_id, .. } in left {
            let id = GrantId { trust: trust_id.into(), user: None };
            let end = sqlx::query("DELETE FROM grants WHERE id = $1").bind(id.stored());
            end.execute(self.db()).await?;
            self.changed(Change::Grant(id));
            approval::void_for_grant(self.db(), &connection_id, None).await?;
            let record =
                Record::new(self.author, Kind::Consent, project, "grant.revoke", connection);
            let detail = serde_json::json!({ "user": null, "shared": true, "given_by": user });
            self.record(record.with_detail(&detail)).await?;
        }
        Ok(())
    }

    /// Tells every replica of each grant that is about to go with its user.
    pub(crate) async fn announce_grants_of(&mut self, user: &str) -> Result<()> {
        let held =
            sqlx::query_scalar("SELECT trust_id FROM grants WHERE user_name = $1").bind(user);
        let held: Vec<String> = held.fetch_all(self.db()).await?;
        for trust in held {
            self.changed(Change::Grant(GrantId { trust: trust.into(), user: Some(user.into()) }));
        }
        Ok(())
    }
}
