//! Connections as people see them.

use connectory_toolkit::AuthKind;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::ToSchema;

use super::dependencies::stored_tier_refusal;
use super::row::not_found;
use super::{ConnectionDocument, Trust};
use crate::grant::GrantId;
use crate::identity::check_project;
use crate::store::from_json;
use crate::{Namespace, Person, Result, Role, ServerName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum Status {
    /// It lacks a grant, selected actions, or both.
    Unauthenticated,
    Connected,
    /// Its last test failed, or its project may not use its connector.
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Connection {
    pub name: String,
    pub project: String,
    pub connector: String,
    pub status: Status,
    /// The managed MCP server.
    pub url: String,
    pub tools: Vec<String>,
    pub auth: AuthKind,
    pub per_user: bool,
    /// Why the status is `Error`.
    pub error: Option<String>,
    /// The catalog has a newer definition than the one that this connection keeps.
    pub update_available: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectionDetail {
    #[serde(flatten)]
    pub connection: Connection,
    /// Present while whoever asked has no grant and may supply one.
    pub consent_url: Option<String>,
    /// To register with the OAuth provider.
    pub redirect_uri: Option<String>,
    /// Its tools are learnt from its service, and so can change with no change to the catalog.
    #[serde(default)]
    pub discovers: bool,
    /// Without its secrets, and for managers only, since pins are hidden from others.
    pub document: Option<ConnectionDocument>,
}

#[derive(sqlx::FromRow)]
struct Row {
    project: String,
    name: String,
    connector: String,
    trust: String,
    tools: String,
    failure: Option<String>,
    document: String,
    summary: String,
    tiers: Option<String>,
    outdated: i64,
    granted: i64,
}

fn select(condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT project, c.name, connector, trust, tools, failure, document, summary, tiers,
           CAST(CASE WHEN c.digest = connectors.digest THEN 0 ELSE 1 END AS BIGINT) AS outdated,
           CAST(CASE WHEN EXISTS (SELECT 1 FROM grants WHERE grants.trust_id = c.trust_id)
                THEN 1 ELSE 0 END AS BIGINT) AS granted
         FROM connections c JOIN connectors ON connectors.name = connector
         JOIN projects ON projects.name = project
         WHERE {condition} ORDER BY c.name"
    ))
}

impl Namespace {
    pub async fn connections(&self, person: &Person, project: &str) -> Result<Vec<Connection>> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        check_project(&mut db, project).await?;
        let rows: Vec<Row> =
            sqlx::query_as(select("project = $1")).bind(project).fetch_all(&mut *db).await?;
        rows.into_iter().map(|row| self.view(row)).collect()
    }

    pub async fn connection(
        &self,
        person: &Person,
        project: &str,
        name: &str,
    ) -> Result<ConnectionDetail> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        let found = sqlx::query_as(select("project = $1 AND c.name = $2")).bind(project).bind(name);
        let Some(row): Option<Row> = found.fetch_optional(&mut *db).await? else {
            return Err(not_found(&mut db, project, name).await?);
        };
        drop(db);
        let document = person.has(Role::Manager, project).then(|| from_json(&row.document));
        let document = document.transpose()?;

        let snapshot = self.snapshot(project, name).await?;
        let may_consent = !person.is_host() && snapshot.check_may_consent(person).is_ok();
        let id = GrantId::new(&snapshot, Some(person));
        let mut consent_url = None;
        if may_consent && self.find_grant(&id).await?.is_none() {
            consent_url = Some(self.link_to_consent(&snapshot, person.user(), "").await?.url);
        }
        let provider =
            snapshot.provider.as_ref().filter(|_| snapshot.trust.kind == AuthKind::Oauth2);
        let redirect_uri = provider.map(|provider| provider.redirect_uri.clone());
        let (connection, discovers) = (self.view(row)?, snapshot.connector.capabilities.discovers);
        Ok(ConnectionDetail { connection, consent_url, redirect_uri, discovers, document })
    }

    fn view(&self, row: Row) -> Result<Connection> {
        let (trust, tools): (Trust, Vec<String>) = (from_json(row.trust)?, from_json(row.tools)?);
        let refusal = stored_tier_refusal(&row.project, row.tiers.as_deref(), &row.summary)?;
        let error = refusal.or(row.failure);
        let status = match error {
            Some(_) => Status::Error,
            None if tools.is_empty() || (trust.needs_grant() && row.granted == 0) => {
                Status::Unauthenticated
            }
            None => Status::Connected,
        };
        Ok(Connection {
            url: self.server_url(&ServerName::connection(&row.project, &row.name)),
            name: row.name,
            project: row.project,
            connector: row.connector,
            status,
            tools,
            auth: trust.kind,
            per_user: trust.per_user,
            error,
            update_available: row.outdated != 0,
        })
    }
}
