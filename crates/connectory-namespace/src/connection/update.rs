//! What accepting a connector as it is now would do to a connection.

use std::collections::HashSet;
use std::sync::Arc;

use connectory_toolkit::ActionSummary;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::row::Row;
use super::{ConnectionDocument, ConnectorVersion, Draft, Inputs};
use crate::store::{Db, to_json};
use crate::threads::off_thread;
use crate::{
    Error, Namespace, Person, Result, Revision, Role, Server, ServerName, ToolDiff, catalog,
};

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ConnectorUpdate {
    #[serde(flatten)]
    pub tools: ToolDiff,
    /// The connector now sends credentials somewhere else.
    pub drops_grants: bool,
    /// Why the connection, as it is written, does not fit the connector any more.
    pub problem: Option<String>,
    /// The dotted place in the connection's document that the problem is about.
    pub problem_field: Option<String>,
    /// The selected actions that the connector no longer has, or can no longer run.
    pub missing: Vec<MissingAction>,
    /// Names this update of this connection. Accepting it under this name installs nothing else.
    pub revision: Option<Revision>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MissingAction {
    pub name: String,
    /// An action that is not selected and has the same method and path.
    pub successor: Option<String>,
}

impl Namespace {
    /// `document` stands in for the connection's own, to try a way of fitting the connector again.
    pub async fn connector_update(
        &self,
        person: &Person,
        place @ (project, name): (&str, &str),
        document: Option<ConnectionDocument>,
    ) -> Result<ConnectorUpdate> {
        person.require(Role::Manager, project)?;
        let row = Row::load(&mut *self.store.reader().await?, project, name).await?;
        let mut document = document.map_or_else(|| row.document(), Ok)?;
        let update = self.effect_of_latest(person, &row, document.clone()).await?;
        if update.problem.is_none() {
            return Ok(update);
        }
        let offered = self.latest_actions(person, place).await?;
        let missing = missing(&document, &*self.served_now(&row).await?, &offered);
        // An action that is gone must not hide how the others have changed.
        document.actions.retain(|entry| missing.iter().all(|gone| gone.name != entry.name));
        let rest = self.effect_of_latest(person, &row, document).await?;
        let ConnectorUpdate { problem, problem_field, .. } = update;
        Ok(ConnectorUpdate { problem, problem_field, missing, ..rest })
    }

    /// Those that the connection could select once it has accepted the connector as it is now.
    pub async fn latest_actions(
        &self,
        person: &Person,
        (project, name): (&str, &str),
    ) -> Result<Vec<ActionSummary>> {
        person.require(Role::Manager, project)?;
        let row = Row::load(&mut *self.store.reader().await?, project, name).await?;
        let mut offered = if self.kinds.discovers(&row.connector) {
            self.offered_actions(person, project, name).await?
        } else {
            let mut db = self.store.reader().await?;
            let digest = catalog::listed(&mut db, &row.connector).await?.digest;
            let connector = self.definition(&mut db, &digest).await?;
            [catalog::actions(&mut db, &digest).await?, connector.lookups()].concat()
        };
        offered.retain(|action| action.runnable);
        Ok(offered)
    }

    async fn served_now(&self, row: &Row) -> Result<Arc<Server>> {
        self.catch_up().await?;
        self.connection_server(&ServerName::connection(&row.project, &row.name)).await
    }

    async fn effect_of_latest(
        &self,
        person: &Person,
        row: &Row,
        document: ConnectionDocument,
    ) -> Result<ConnectorUpdate> {
        let (mut db, place) = (self.store.reader().await?, (&*row.project, &*row.name));
        let inputs = Inputs::load(self, &mut db, place, document, ConnectorVersion::Latest).await?;
        drop(db);
        let draft = match inputs.replacing(row.clone()).for_serving_only().draft(self, person).await
        {
            Ok(draft) => draft,
            Err(error) => {
                let problem = Some(error.to_string());
                let Error::Invalid { field: problem_field, .. } = error else { return Err(error) };
                return Ok(ConnectorUpdate { problem, problem_field, ..Default::default() });
            }
        };
        let before = self.served_now(row).await?;
        off_thread(move || {
            let after = Server::of_connection(draft.snapshot.clone());
            Ok(ConnectorUpdate {
                tools: ToolDiff::between(Some(&before), Some(&after)),
                drops_grants: draft.outdated_trust().is_some(),
                revision: draft.update_revision(),
                ..Default::default()
            })
        })
        .await
    }
}

/// The connections of `connector` that are made from another definition, each as `project/name`.
pub(crate) async fn outdated(db: &mut Db, connector: &str, digest: &str) -> Result<Vec<String>> {
    let names = sqlx::query_scalar(
        "SELECT project || '/' || name FROM connections WHERE connector = $1 AND digest <> $2
         ORDER BY project, name",
    );
    Ok(names.bind(connector).bind(digest).fetch_all(db).await?)
}

impl Draft {
    /// Differs if the connection that it replaces does, or the connector that it is made from.
    pub(super) fn update_revision(&self) -> Option<Revision> {
        let previous = self.previous.as_ref()?;
        // A service's tools change with no change to the catalog.
        let is_discovered = self.snapshot.connector.capabilities.discovers;
        let tools = self.snapshot.tools.values().filter(|_| is_discovered).map(|selected| {
            let tool = selected.action.tool();
            (&selected.operation, &tool.title, &tool.description, tool.effect, &tool.input_schema)
        });
        let based_on = previous.tag().to_string();
        Some(Revision::of(&[&based_on, &self.row.digest, &to_json(&Vec::from_iter(tools))]))
    }
}

fn missing(
    document: &ConnectionDocument,
    served: &Server,
    offered: &[ActionSummary],
) -> Vec<MissingAction> {
    let names: HashSet<&str> = offered.iter().map(|action| action.name.as_str()).collect();
    let selected = &served.connections()[0].tools;
    let successor = |name: &str| {
        let hints = selected.get(name)?.action.hints();
        let mut free = offered.iter().filter(|it| !selected.contains_key(&it.name));
        let same = free.find(|it| (&it.method, &it.path) == (&hints.method, &hints.path));
        same.filter(|it| !it.path.is_empty()).map(|it| it.name.clone())
    };
    let gone = document.actions.iter().filter(|entry| !names.contains(entry.name.as_str()));
    gone.map(|it| MissingAction { name: it.name.clone(), successor: successor(&it.name) }).collect()
}
