//! What a draft of a connection's rules would have decided for its recent calls.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use super::CallVerdict;
use crate::connection::Inputs;
use crate::{
    AuditFilter, AuditKind, Caller, ConnectionDocument, ConnectorVersion, Namespace, Person,
    Result, Role, Server, ServerName,
};

const CALLS_SEARCHED: u32 = 1000;
const CALLS_SHOWN: usize = 50;

pub struct ReplayedCall {
    pub at: Timestamp,
    pub user: String,
    pub tool: String,
    pub arguments: Value,
    /// Under the rules as they are saved.
    pub now: CallVerdict,
    pub draft: CallVerdict,
}

impl Namespace {
    /// The newest distinct calls whose arguments the audit has. Nothing is saved or sent.
    pub async fn replay_calls(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        draft: ConnectionDocument,
    ) -> Result<Vec<ReplayedCall>> {
        person.require(Role::Manager, project)?;
        let saved = self.server(person, &ServerName::connection(project, name)).await?;
        let mut db = self.store.reader().await?;
        let inputs =
            Inputs::load(self, &mut db, (project, name), draft, ConnectorVersion::Kept).await?;
        drop(db);
        let draft = Server::of_connection(inputs.for_preview().draft(self, person).await?.snapshot);
        let filter = AuditFilter {
            project: Some(project.to_owned()),
            kind: Some(AuditKind::Call),
            target: Some(name.to_owned()),
            limit: Some(CALLS_SEARCHED),
            ..AuditFilter::default()
        };
        let (mut calls, mut callers) = (Vec::<ReplayedCall>::new(), HashMap::new());
        for entry in self.audit(person, &filter).await? {
            let arguments = entry.detail.map(|mut it| it["arguments"].take()).unwrap_or_default();
            let (at, user, tool) = (entry.at, entry.user, entry.action);
            let is_alike = |it: &ReplayedCall| {
                (&it.user, &it.tool, &it.arguments) == (&user, &tool, &arguments)
            };
            if !arguments.is_object() || calls.len() == CALLS_SHOWN || calls.iter().any(is_alike) {
                continue;
            }
            if !callers.contains_key(&user) {
                let caller = Caller::without_proof(&mut *self.store.reader().await?, &user).await?;
                callers.insert(user.clone(), caller);
            }
            let verdict = |server: &Server| {
                let served = server.tools.get(&tool)?;
                let pinned = served.selected.pinned(arguments.clone());
                Some(served.clearance(&callers[&user], &pinned).view())
            };
            if let Some((now, draft)) = verdict(&saved).zip(verdict(&draft)) {
                calls.push(ReplayedCall { at, user, tool, arguments, now, draft });
            }
        }
        Ok(calls)
    }
}
