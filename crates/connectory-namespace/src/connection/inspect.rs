//! What a manager can find out about a connection without changing what it offers.

use std::sync::Arc;

use connectory_toolkit::ActionSummary;

use super::discovery::{needs_grant, summaries};
use super::row::Row;
use super::{ConnectionDocument, ConnectorVersion, Inputs, Snapshot};
use crate::{Namespace, Person, Result, Role, Server, catalog};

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
        let tools = self
            .offered_tools(person, discovery, &snapshot, &row.document()?, &snapshot.headers)
            .await?;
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
}

impl Server {
    /// Where its calls, and its credentials, are sent.
    pub fn destinations(&self) -> Vec<String> {
        self.connections().iter().flat_map(|snapshot| snapshot.destinations()).collect()
    }

    /// Whether saving this in place of `saved` would keep its grants and stored secrets.
    pub fn keeps_secrets_of(&self, saved: &Self) -> bool {
        let mut pairs = saved.connections().iter().zip(self.connections());
        pairs.all(|(saved, new)| saved.trust.carries_over_to(&new.trust))
    }
}

impl Snapshot {
    pub(crate) fn destinations(&self) -> Vec<String> {
        self.origins.iter().map(ToString::to_string).collect()
    }
}
