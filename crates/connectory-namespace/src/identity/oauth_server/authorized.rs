//! What users have authorised, and taking it back.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::identity::stored_server;
use crate::store::changes::Change;
use crate::store::clock;
use crate::{Error, Namespace, Person, Result};

/// One user's yes to one client, for one server.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AuthorizedClient {
    /// The audit names the client's calls by this.
    pub id: String,
    pub user: String,
    pub client_id: String,
    pub client_name: String,
    /// The path of the only server that takes its tokens.
    pub server: String,
    pub redirect_host: String,
    pub created_at: Timestamp,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    user_name: String,
    client_id: String,
    client_name: String,
    server: String,
    redirect_host: String,
    created_at: i64,
}

impl From<Row> for AuthorizedClient {
    fn from(row: Row) -> Self {
        let Row { id, user_name: user, client_id, client_name, server, redirect_host, .. } = row;
        let created_at = clock::timestamp(row.created_at);
        Self { id, user, client_id, client_name, server, redirect_host, created_at }
    }
}

impl Namespace {
    /// The clients that `person` has authorised, oldest first.
    pub async fn authorized_clients(&self, person: &Person) -> Result<Vec<AuthorizedClient>> {
        self.clients_authorized_by(person, Some(person.user())).await
    }

    /// Without a `user`, everyone's for an admin and their own for anyone else.
    pub async fn clients_authorized_by(
        &self,
        person: &Person,
        user: Option<&str>,
    ) -> Result<Vec<AuthorizedClient>> {
        let query = match person.whose(user)? {
            Some(user) => sqlx::query_as(
                "SELECT * FROM authorizations WHERE user_name = $1 ORDER BY created_at",
            )
            .bind(user),
            None => sqlx::query_as("SELECT * FROM authorizations ORDER BY created_at"),
        };
        let rows: Vec<Row> = query.fetch_all(self.store.readers()).await?;
        Ok(rows.into_iter().map(Into::into).collect())
    }

    /// Ends the client's tokens at once. It must ask the user again.
    pub async fn revoke_authorized_client(&self, person: &Person, id: &str) -> Result<()> {
        let mut edit = self.edit(person).await?;
        let removed: Option<(String, String)> =
            sqlx::query_as("DELETE FROM authorizations WHERE id = $1 RETURNING user_name, server")
                .bind(id)
                .fetch_optional(edit.db())
                .await?;
        let (owner, server) = removed
            .filter(|(owner, _)| person.require_self_or_admin(owner).is_ok())
            .ok_or_else(|| Error::NotFound("You have authorised no client with that id.".into()))?;
        edit.changed(Change::User(owner));
        edit.audit(&stored_server(&server)?.project, "client.revoke", id).await?;
        edit.commit().await
    }
}
