//! Connections as people see them.

use connectory_toolkit::AuthKind;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::ToSchema;

use super::dependencies::stored_tier_refusal;
use super::revision::revision;
use super::row::not_found;
use super::{ConnectionDocument, Trust};
use crate::grant::GrantId;
use crate::identity::check_project;
use crate::store::{Db, from_json};
use crate::{Namespace, Person, Result, Revision, Role, ServerName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum Status {
    /// It lacks a grant for whoever asks, selected actions, or both.
    Unauthenticated,
    Connected,
    /// Its credential or its service failed when it was last used, or its project may not use its connector.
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
    /// Whether it has tools, and anyone at all a grant to call them with.
    #[serde(skip)]
    pub is_usable_by_anyone: bool,
    /// Whether calls by whoever asks have a grant, or need none.
    #[serde(default)]
    pub has_credential: bool,
    /// A manager has stopped every call, whatever the status.
    #[serde(default)]
    pub disabled: bool,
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
    /// For managers: whose account its shared grant is, if someone consented to that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consented_by: Option<String>,
    /// To register with the OAuth provider.
    pub redirect_uri: Option<String>,
    /// Its tools are learnt from its service, and so can change with no change to the catalog.
    #[serde(default)]
    pub discovers: bool,
    /// Where calls, and credentials, are sent.
    pub destinations: Vec<String>,
    /// Changes with every save.
    pub revision: Revision,
    /// Without its secrets, and for managers only, since pins are hidden from others.
    pub document: Option<ConnectionDocument>,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    revision: i64,
    readdressed_at: i64,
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
    /// When each grant was given. Any grant of a connection that shares one is that one.
    any_grant: Option<i64>,
    own_grant: Option<i64>,
    shared_failure: Option<String>,
    shared_failure_at: Option<i64>,
    own_failure: Option<String>,
    own_failure_at: Option<i64>,
}

/// `$1` is the project, and `$2` whoever asks.
fn select(condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT c.id, revision, readdressed_at,
           project, c.name, connector, trust, tools, failure, document, summary, tiers,
           CAST(CASE WHEN c.digest = connectors.digest THEN 0 ELSE 1 END AS BIGINT) AS outdated,
           (SELECT created_at FROM grants WHERE trust_id = c.trust_id LIMIT 1) AS any_grant,
           (SELECT created_at FROM grants WHERE user_name = $2 AND trust_id || '' = c.trust_id
            LIMIT 1) AS own_grant,
           shared.message AS shared_failure, shared.at AS shared_failure_at,
           own.message AS own_failure, own.at AS own_failure_at
         FROM connections c JOIN connectors ON connectors.name = connector
         JOIN projects ON projects.name = project
         LEFT JOIN service_failures shared ON shared.id = project || '/' || c.name || '/'
         LEFT JOIN service_failures own ON own.id = project || '/' || c.name || '/' || $2
         WHERE {condition} ORDER BY c.name"
    ))
}

impl Row {
    async fn load(db: &mut Db, (project, name): (&str, &str), user: &str) -> Result<Self> {
        let found = sqlx::query_as(select("project = $1 AND c.name = $3"));
        match found.bind(project).bind(user).bind(name).fetch_optional(&mut *db).await? {
            Some(row) => Ok(row),
            None => Err(not_found(db, project, name).await?),
        }
    }
}

impl Namespace {
    pub async fn connections(&self, person: &Person, project: &str) -> Result<Vec<Connection>> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        check_project(&mut db, project).await?;
        let rows: Vec<Row> = sqlx::query_as(select("project = $1"))
            .bind(project)
            .bind(person.user())
            .fetch_all(&mut *db)
            .await?;
        rows.into_iter().map(|row| self.view(person, row)).collect()
    }

    pub async fn connection(
        &self,
        person: &Person,
        project: &str,
        name: &str,
    ) -> Result<ConnectionDetail> {
        person.require(Role::Member, project)?;
        let mut db = self.store.reader().await?;
        let row = Row::load(&mut db, (project, name), person.user()).await?;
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
        let giver = id.giver(&mut *self.store.reader().await?).await?;
        let provider =
            snapshot.provider.as_ref().filter(|_| snapshot.trust.kind == AuthKind::Oauth2);
        let redirect_uri = provider.map(|provider| provider.redirect_uri.clone());
        Ok(ConnectionDetail {
            revision: revision(&row.id, row.revision),
            connection: self.view(person, row)?,
            consent_url,
            consented_by: giver.filter(|_| person.has(Role::Manager, project)),
            redirect_uri,
            discovers: snapshot.connector.capabilities.discovers,
            destinations: snapshot.destinations(),
            document,
        })
    }

    /// The status that `user` would be shown.
    pub async fn connection_status(
        &self,
        person: &Person,
        place @ (project, _): (&str, &str),
        user: &str,
    ) -> Result<Status> {
        person
            .require(if user == person.user() { Role::Member } else { Role::Manager }, project)?;
        let row = Row::load(&mut *self.store.reader().await?, place, user).await?;
        Ok(self.view(person, row)?.status)
    }

    fn view(&self, person: &Person, row: Row) -> Result<Connection> {
        let (trust, tools): (Trust, Vec<String>) = (from_json(row.trust)?, from_json(row.tools)?);
        let refusal = stored_tier_refusal(&row.project, row.tiers.as_deref(), &row.summary)?;
        let (grant, failure, failed_at) = if trust.per_user {
            (row.own_grant, row.own_failure, row.own_failure_at)
        } else {
            (row.any_grant, row.shared_failure, row.shared_failure_at)
        };
        let has_credential = grant.is_some() || !trust.needs_grant();
        let counts_from = grant.unwrap_or_default().max(row.readdressed_at);
        let failure = failure.filter(|_| has_credential && failed_at >= Some(counts_from));
        // Someone's own grant was used to complete the selection.
        let may_see = !trust.per_user || person.has(Role::Manager, &row.project);
        let error = refusal.or(failure).or(row.failure.filter(|_| may_see));
        let status = match error {
            Some(_) => Status::Error,
            None if tools.is_empty() || !has_credential => Status::Unauthenticated,
            None => Status::Connected,
        };
        Ok(Connection {
            url: self.server_url(&ServerName::connection(&row.project, &row.name)),
            is_usable_by_anyone: !tools.is_empty() && (row.any_grant.is_some() || has_credential),
            disabled: from_json::<ConnectionDocument>(&row.document)?.disabled,
            name: row.name,
            project: row.project,
            connector: row.connector,
            status,
            tools,
            auth: trust.kind,
            per_user: trust.per_user,
            has_credential,
            error,
            update_available: row.outdated != 0,
        })
    }
}
