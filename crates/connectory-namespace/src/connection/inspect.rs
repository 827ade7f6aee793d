//! What a manager can find out about a connection without changing what it offers.

use std::sync::Arc;

use connectory_controls::shape::mask_error;
use connectory_toolkit::{ActionSummary, Effect, ErrorCode, ToolError, Upstream};

use super::discovery::{needs_grant, summaries};
use super::row::Row;
use super::{ConnectionDocument, ConnectorVersion, Inputs, Snapshot};
use crate::{Error, Namespace, Person, Result, Role, Server, catalog};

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
            inputs.for_serving_only().draft(self, person).await?.snapshot,
        )))
    }

    /// Has the service check the statements of a connection or its preview, with the manager's own
    /// grant or the shared one, and runs none. Gives what else the manager should know.
    ///
    /// A statement that the service refuses is [`Error::Invalid`], and a service that cannot be
    /// asked is [`Error::Upstream`].
    pub async fn check_actions(&self, person: &Person, server: &Server) -> Result<Vec<String>> {
        let mut remarks = Vec::new();
        for snapshot in server.connections() {
            person.require(Role::Manager, &snapshot.identity.project)?;
            remarks.extend(self.check_actions_of(person, snapshot).await?);
        }
        Ok(remarks)
    }

    pub(super) async fn check_actions_of(
        &self,
        person: &Person,
        snapshot: &Arc<Snapshot>,
    ) -> Result<Vec<String>> {
        let mut remarks = Vec::new();
        if snapshot.connector.capabilities.statement_language.is_none() {
            return Ok(remarks);
        }
        if let Some(reason) = &snapshot.stopped {
            return Err(Error::Upstream(reason.clone()));
        }
        let access =
            self.access(person, snapshot).await.map_err(|it| Error::Upstream(it.message))?;
        let transport = self.egress.to(access.origins());
        let amending = access.amendments().over(&transport);
        for (name, selected) in &snapshot.tools {
            let upstream = Upstream {
                transport: amending.transport(),
                resolver: &access,
                refresher: Some(&access),
                effect: selected.tool.effect,
                max_reply_bytes: snapshot.max_reply_bytes,
                max_read_bytes: snapshot.max_reply_bytes,
            };
            let failed = |error| {
                let ToolError { code, message, .. } = access.with_masks(|it| mask_error(error, it));
                match code {
                    ErrorCode::InvalidArguments | ErrorCode::Forbidden => Error::in_field(
                        format!("actions.{name}"),
                        format!("In `{name}`: {message}"),
                    ),
                    _ => Error::Upstream(message),
                }
            };
            selected.action.check(&upstream).await.map_err(failed)?;
            if selected.action.may_exceed_a_read() && selected.tool.effect == Effect::Read {
                remarks.extend(selected.action.exceeds_a_read(&upstream).await.map_err(failed)?);
            }
        }
        Ok(remarks)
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
