//! The grants that act as a person: their own, and the shared ones that they consented to.
//!
//! A shared grant that comes from consent is someone's own account at the service. So it is listed
//! with their other grants, and ends when they leave its project.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::GrantId;
use super::revocation::Revocable;
use crate::audit::{Kind, Record};
use crate::connection::ConnectionRef;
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
pub(crate) struct SharedGrant {
    pub(crate) given_by: String,
    pub(crate) project: String,
    pub(crate) connection: String,
}

#[derive(sqlx::FromRow)]
struct HeldRow {
    trust_id: String,
    user_name: Option<String>,
    given_by: Option<String>,
    created_at: i64,
}

impl Namespace {
    /// Those of `person`, or those of `user` in the projects that `person` manages.
    pub async fn grants(&self, person: &Person, user: Option<&str>) -> Result<Vec<GrantSummary>> {
        let user = user.unwrap_or(person.user());
        let is_own = user == person.user();
        if !is_own && !person.manages_any_project() {
            person.require_admin()?;
        }
        let held = HeldRow::acting_as(&mut *self.store.reader().await?, user).await?;
        let grants = held.into_iter().map(|(row, connection)| GrantSummary {
            project: connection.project,
            connection: connection.name,
            connector: connection.connector,
            shared: row.given_by.is_some(),
            created_at: clock::timestamp(row.created_at),
        });
        Ok(grants.filter(|grant| is_own || person.has(Role::Manager, &grant.project)).collect())
    }

    /// Those of a user's grants that their providers could be told of, should an edit end them.
    pub(crate) async fn revocable_grants_of(&self, user: &str) -> Result<Vec<Revocable>> {
        let held = HeldRow::acting_as(&mut *self.store.reader().await?, user).await?;
        let mut revocable = Vec::new();
        for (row, connection) in held {
            // A broken connection must not keep anyone from being removed.
            if let Ok(snapshot) = self.snapshot(&connection.project, &connection.name).await {
                revocable.extend(self.revocable(snapshot, row.id()).await);
            }
        }
        Ok(revocable)
    }
}

impl HeldRow {
    async fn acting_as(db: &mut Db, user: &str) -> Result<Vec<(Self, ConnectionRef)>> {
        let rows = sqlx::query_as(
            "SELECT trust_id, user_name, given_by, created_at FROM grants
             WHERE user_name = $1 OR given_by = $1",
        );
        let rows = rows.bind(user).fetch_all(&mut *db).await?;
        Self::with_connections(db, rows).await
    }

    /// By project and connection, and without those whose trust has ended.
    async fn with_connections(db: &mut Db, rows: Vec<Self>) -> Result<Vec<(Self, ConnectionRef)>> {
        let trusts = BTreeSet::from_iter(rows.iter().map(|row| row.trust_id.as_str()));
        let connections = ConnectionRef::by_trust(db, trusts).await?;
        let mut held = Vec::from_iter(rows.into_iter().filter_map(|row| {
            let connection = connections.get(&row.trust_id)?.clone();
            Some((row, connection))
        }));
        held.sort_by(|(_, a), (_, b)| (&a.project, &a.name).cmp(&(&b.project, &b.name)));
        Ok(held)
    }

    fn id(&self) -> GrantId {
        let user = self.user_name.as_deref().map(Into::into);
        GrantId { trust: self.trust_id.as_str().into(), user }
    }

    async fn delete(&self, db: &mut Db) -> Result<()> {
        sqlx::query("DELETE FROM grants WHERE id = $1")
            .bind(self.id().stored())
            .execute(db)
            .await?;
        Ok(())
    }
}

impl SharedGrant {
    /// There is at most one for each connection.
    pub(crate) async fn all(db: &mut Db) -> Result<Vec<Self>> {
        let rows = sqlx::query_as(
            "SELECT trust_id, user_name, given_by, created_at FROM grants WHERE given_by IS NOT NULL",
        );
        let rows = rows.fetch_all(&mut *db).await?;
        let shared = |(row, ConnectionRef { project, name, .. }): (HeldRow, _)| {
            Some(Self { given_by: row.given_by?, project, connection: name })
        };
        Ok(HeldRow::with_connections(db, rows).await?.into_iter().filter_map(shared).collect())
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
        for (row, ConnectionRef { id, project, name, .. }) in
            HeldRow::acting_as(self.db(), user).await?
        {
            if row.given_by.is_none() || giver.role(&project).is_some() {
                continue;
            }
            row.delete(self.db()).await?;
            self.changed(Change::Grant(row.id()));
            approval::void_for_grant(self.db(), &id, None).await?;
            let record = Record::new(self.author, Kind::Consent, project, "grant.revoke", name);
            let detail = serde_json::json!({ "user": null, "shared": true, "given_by": user });
            self.record(record.with_detail(&detail)).await?;
        }
        Ok(())
    }

    /// Ends the user's own grants there.
    pub(crate) async fn drop_grants_in_project(&mut self, project: &str, user: &str) -> Result<()> {
        for (row, connection) in HeldRow::acting_as(self.db(), user).await? {
            if row.user_name.is_some() && connection.project == project {
                row.delete(self.db()).await?;
            }
        }
        approval::void_for_member(self.db(), project, user).await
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
