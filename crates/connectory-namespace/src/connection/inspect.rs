//! What a manager can find out about a connection without changing what it offers.

use std::collections::HashSet;
use std::sync::Arc;

use connectory_toolkit::ActionSummary;
use connectory_toolkit::{Effect, ErrorCode, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::discovery::{needs_grant, summaries};
use super::row::Row;
use super::{Connection, ConnectionDocument, ConnectorVersion, Inputs, Snapshot};
use crate::{
    CallError, Error, Namespace, Person, Result, Role, Server, ServerName, ToolDiff, catalog,
};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectionTest {
    #[serde(flatten)]
    pub connection: Connection,
    pub ok: bool,
    /// What was tried, and what came of it.
    pub message: String,
}

/// What accepting the connector as it is now would do to a connection.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ConnectorUpdate {
    #[serde(flatten)]
    pub tools: ToolDiff,
    /// The connector now sends credentials somewhere else.
    pub drops_grants: bool,
    /// Why the connection, as it is written, does not fit the connector any more.
    pub problem: Option<String>,
}

impl Namespace {
    /// Every action that the connection could select.
    pub async fn offered_actions(
        &self,
        person: &Person,
        project: &str,
        name: &str,
    ) -> Result<Vec<ActionSummary>> {
        person.require(Role::Manager, project)?;
        let mut db = self.store.reader().await?;
        let row = Row::load(&mut db, project, name).await?;
        if !self.kinds.discovers(&row.connector) {
            return catalog::actions(&mut db, &row.digest).await;
        }
        let connector = self.definition(&mut db, &row.digest).await?;
        drop(db);
        let Some(discovery) = connector.discovery() else { return Ok(connector.actions()) };
        let snapshot = self.snapshot(project, name).await?;
        let tools = self.offered_tools(person, discovery, &snapshot, &row.document()?).await?;
        Ok(summaries(discovery, tools.ok_or_else(needs_grant)?))
    }

    /// What the connection would serve if it were saved as `document`. Nothing is stored.
    pub async fn preview_connection(
        &self,
        person: &Person,
        place: (&str, &str),
        document: ConnectionDocument,
    ) -> Result<Arc<Server>> {
        person.require(Role::Manager, place.0)?;
        let mut db = self.store.reader().await?;
        let inputs = Inputs::load(self, &mut db, place, document, ConnectorVersion::Kept).await?;
        drop(db);
        Ok(Arc::new(Server::of_connection(
            inputs.for_preview().draft(self, person).await?.snapshot,
        )))
    }

    pub async fn connector_update(
        &self,
        person: &Person,
        project: &str,
        name: &str,
    ) -> Result<ConnectorUpdate> {
        person.require(Role::Manager, project)?;
        let place = (project, name);
        let row = Row::load(&mut *self.store.reader().await?, project, name).await?;
        let mut document = row.document()?;
        let update = self.effect_of_latest(person, place, document.clone()).await?;
        if update.problem.is_none() {
            return Ok(update);
        }
        // An action that is gone must not hide how the others have changed.
        let offered = if self.kinds.discovers(&row.connector) {
            self.offered_actions(person, project, name).await?
        } else {
            let mut db = self.store.reader().await?;
            let latest = catalog::listed(&mut db, &row.connector).await?;
            catalog::actions(&mut db, &latest.digest).await?
        };
        let offered: HashSet<_> =
            offered.iter().filter(|it| it.runnable).map(|it| &it.name).collect();
        document.actions.retain(|entry| offered.contains(&entry.name));
        let rest = self.effect_of_latest(person, place, document).await?;
        Ok(ConnectorUpdate { problem: update.problem, ..rest })
    }

    async fn effect_of_latest(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        document: ConnectionDocument,
    ) -> Result<ConnectorUpdate> {
        let mut db = self.store.reader().await?;
        let inputs =
            Inputs::load(self, &mut db, (project, name), document, ConnectorVersion::Latest);
        let inputs = inputs.await?;
        drop(db);
        let draft = match inputs.for_preview().draft(self, person).await {
            Ok(draft) => draft,
            Err(problem @ Error::Invalid { .. }) => {
                return Ok(ConnectorUpdate {
                    problem: Some(problem.to_string()),
                    ..Default::default()
                });
            }
            Err(error) => return Err(error),
        };
        let before = self.connection_server(&ServerName::connection(project, name)).await?;
        let after = Server::of_connection(draft.snapshot.clone());
        let tools = ToolDiff::between(Some(&before), Some(&after));
        Ok(ConnectorUpdate { tools, drops_grants: draft.outdated_trust().is_some(), problem: None })
    }

    /// Tries the connection with the manager's own grant, or the shared one. It never writes.
    pub async fn test_connection(
        &self,
        person: &Person,
        project: &str,
        name: &str,
    ) -> Result<ConnectionTest> {
        person.require(Role::Manager, project)?;
        let server = self.connection_server(&ServerName::connection(project, name)).await?;
        let snapshot = &server.connections()[0];
        let outcome = self.try_connection(person, &server, snapshot).await;
        // A grant that is missing is nobody's fault, and the status already says so.
        let failure = outcome.as_ref().err().filter(|it| it.code != ErrorCode::ConsentRequired);
        self.note_failure(&snapshot.identity.id, failure.map(|it| it.message.as_str())).await?;
        let connection = self.connection(person, project, name).await?.connection;
        let ok = outcome.is_ok();
        Ok(ConnectionTest { connection, ok, message: outcome.unwrap_or_else(|it| it.message) })
    }

    async fn try_connection(
        &self,
        person: &Person,
        server: &Arc<Server>,
        snapshot: &Arc<Snapshot>,
    ) -> Result<String, ToolError> {
        self.access(person, snapshot).await?;
        if snapshot.connector.capabilities.discovers {
            let place = &snapshot.identity;
            let offered = self.offered_actions(person, &place.project, &place.name).await?;
            return Ok(format!("The server answered, and offers {} tools.", offered.len()));
        }
        let harmless = snapshot.tools.values().find(|selected| {
            selected.action.tool().effect.max(selected.tool.effect) == Effect::Read
                && !selected.needs_approval(None)
                && selected.check(&json!({})).is_ok()
        });
        let Some(read) = harmless else {
            return Ok("The connection is ready. No selected read works without arguments, so \
                       the service was not called."
                .into());
        };
        match self.call_tool(person, server, &read.name, None).await {
            Ok(_) => Ok(format!("The service answered `{}`.", read.name)),
            Err(CallError::Failed(error)) => Err(error),
            Err(CallError::UnknownTool(message)) => {
                Err(ToolError::new(ErrorCode::NotFound, message))
            }
        }
    }
}
