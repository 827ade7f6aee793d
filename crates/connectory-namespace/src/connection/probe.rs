//! Testing a connection with one real read, whether or not any is selected.

use std::sync::Arc;

use connectory_toolkit::{
    ActionSummary, Arguments, Connector, Effect, ErrorCode, MASK, Preview, Probe, ToolError,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::row::Row;
use super::{ActionEntry, Connection, ConnectionDocument, GovernedAction, Snapshot, auth};
use crate::threads::off_thread;
use crate::{CallError, Namespace, Person, Result, Role, Server, ServerName};

/// A working credential may be refused one read, so a few are tried.
const MOST_TRIES: usize = 3;
/// A read with one of these in its path is about the caller, so no service answers it to anyone.
const ABOUT_THE_CALLER: [&str; 6] = ["me", "user", "whoami", "myself", "account", "profile"];

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectionTest {
    #[serde(flatten)]
    pub connection: Connection,
    /// Nothing was found wrong. That says little unless `tested` is true too.
    pub ok: bool,
    /// Whether the service was really called.
    pub tested: bool,
    /// What was tried, and what came of it.
    pub message: String,
}

enum Finding {
    Works(String),
    Fails(ToolError),
    /// A call would be refused here, before it reached the service.
    NotReady(String),
    NothingToCall,
}

impl Namespace {
    /// Tries the connection with the manager's own grant, or the shared one. It never writes.
    pub async fn test_connection(
        &self,
        person: &Person,
        project: &str,
        name: &str,
    ) -> Result<ConnectionTest> {
        person.require(Role::Manager, project)?;
        let row = Row::load(&mut *self.store.reader().await?, project, name).await?;
        let snapshot = self.snapshot(project, name).await?;
        let mut finding = self.probe(person, &row, &snapshot).await?;
        if let Finding::Works(message) = &finding {
            finding = match self.check_actions_of(person, &snapshot).await {
                Ok(remarks) => Finding::Works([vec![message.clone()], remarks].concat().join(" ")),
                Err(error) => Finding::of(error.into()),
            };
        }
        if let Finding::Works(_) | Finding::Fails(_) = finding {
            let error = if let Finding::Fails(error) = &finding { Some(error) } else { None };
            self.note_test(&snapshot, person, error).await?;
        }
        let (ok, tested, message) = match finding {
            Finding::Works(message) => (true, true, message),
            Finding::Fails(error) => (false, true, error.message),
            Finding::NotReady(message) => (false, false, message),
            Finding::NothingToCall => {
                let message = "The service was not called, since none of the connector's reads \
                               works without arguments. Try a tool to find out if it works.";
                (true, false, message.to_owned())
            }
        };
        if ok && tested {
            self.note_failure(&row.id, None).await?;
        }
        let connection = self.connection(person, project, name).await?.connection;
        Ok(ConnectionTest { connection, ok, tested, message })
    }

    async fn probe(&self, person: &Person, row: &Row, snapshot: &Arc<Snapshot>) -> Result<Finding> {
        if let Some(reason) = &snapshot.stopped {
            return Ok(Finding::NotReady(reason.clone()));
        }
        if let Err(error) = self.access(person, snapshot).await {
            return Ok(Finding::of(error));
        }
        if snapshot.connector.capabilities.discovers {
            return Ok(match self.offered_actions(person, &row.project, &row.name).await {
                Ok(tools) => Finding::Works(format!(
                    "The server answered, and offers {} tools.",
                    tools.len()
                )),
                Err(error) => Finding::of(error.into()),
            });
        }
        let connector = self.definition(&mut *self.store.reader().await?, &row.digest).await?;
        let (document, own) = (row.document()?, snapshot.clone());
        let reads = off_thread(move || harmless_reads(&*connector, &document, &own)).await?;

        let mut first_refusal = None;
        for (read, arguments) in reads {
            let (name, server) = (read.name.clone(), Arc::new(Server::of_probe(snapshot, read)));
            match self.call_tool(person, &server, &name, Some(&arguments.to_string())).await {
                Ok(_) => return Ok(Finding::Works(format!("The service answered `{name}`."))),
                Err(CallError::UnknownTool(_)) => {}
                Err(CallError::Failed(error)) => {
                    if !matches!(error.code, ErrorCode::Forbidden | ErrorCode::NotFound) {
                        return Ok(Finding::of(error));
                    }
                    first_refusal.get_or_insert(error);
                }
            }
        }
        Ok(first_refusal.map_or(Finding::NothingToCall, Finding::Fails))
    }
}

impl Finding {
    fn of(error: ToolError) -> Self {
        match error.code {
            ErrorCode::ConsentRequired | ErrorCode::Throttled => Self::NotReady(error.message),
            _ => Self::Fails(error),
        }
    }
}

impl Server {
    /// Serves one read, selected or not, to nobody but a test. Its reply is thrown away.
    fn of_probe(snapshot: &Arc<Snapshot>, read: Arc<GovernedAction>) -> Self {
        let served = crate::server::Served {
            snapshot: snapshot.clone(),
            tool: read.tool.clone(),
            selected: read,
            fixed_schema: None,
            needs_approval: false,
            gates_writes: false,
        };
        let name = ServerName::connection(&snapshot.identity.project, &snapshot.identity.name);
        Self::new(name, None, vec![snapshot.clone()], [served])
    }
}

/// The connector's own probe first, and then the reads that say most about a credential.
fn harmless_reads(
    connector: &dyn Connector,
    document: &ConnectionDocument,
    snapshot: &Snapshot,
) -> Result<Vec<(Arc<GovernedAction>, Value)>> {
    let bound = connector.bind(&auth::binding(connector, document)?, &snapshot.runtime.state)?;
    let mut reads = [connector.actions(), connector.lookups()].concat();
    reads.retain(|action| action.runnable && action.effect == Effect::Read);
    let is_selected = |action: &ActionSummary| snapshot.tools.contains_key(&action.name);
    reads.sort_by_cached_key(|it| (!is_about_the_caller(it), !is_selected(it), it.path.len()));
    let others = reads.into_iter().map(|it| Probe { action: it.name, arguments: Arguments::new() });
    let declared = connector.probe();
    let others = others.filter(|other| declared.as_ref() != Some(other));

    let usable = declared.clone().into_iter().chain(others).filter_map(|probe| {
        let read = match snapshot.tools.get(&probe.action) {
            // What a manager has said of an action holds for a test too.
            Some(selected) if selected.needs_approval(None) => return None,
            Some(selected) => selected.clone(),
            None => {
                let entry = ActionEntry::named(probe.action);
                GovernedAction::compile(connector, &*bound, document, &entry).ok()?.into()
            }
        };
        let arguments = Value::from(probe.arguments);
        let is_usable = read.action.tool().effect.max(read.tool.effect) == Effect::Read
            && !read.action.always_needs_approval()
            && read.action.chosen_origins().iter().all(|it| snapshot.origins.contains(it))
            && read.check(&arguments).is_ok();
        let preview =
            is_usable.then(|| read.action.preview(&read.pinned(arguments.clone())))?.ok()?;
        (!snapshot.trust.needs_grant() || carries_credential(&preview)).then_some((read, arguments))
    });
    Ok(usable.take(MOST_TRIES).collect())
}

fn is_about_the_caller(action: &ActionSummary) -> bool {
    let last = action.path.rsplit('/').next().unwrap_or_default();
    ABOUT_THE_CALLER.iter().any(|word| last.eq_ignore_ascii_case(word))
}

/// A read that sends no credential would pass a wrong one.
fn carries_credential(preview: &Preview) -> bool {
    let Preview::Request(request) = preview else { return true };
    let headers = request.headers().values().map(http::HeaderValue::as_bytes);
    request.headers().contains_key(http::header::AUTHORIZATION)
        || request.uri().to_string().contains(MASK)
        || headers.chain([&request.body()[..]]).any(|it| String::from_utf8_lossy(it).contains(MASK))
}
