//! What stands behind one MCP URL: a connection or a version of a toolbox, compiled and immutable.
//!
//! Calls, listings and comparisons see only a [`Server`], and so treat both alike. It is built once and
//! replaced whole, which lets a call read it without a lock and costs a rebuild after every edit.

pub(crate) mod diff;
mod name;
pub(crate) mod search;

use std::sync::{Arc, OnceLock};

use connectory_controls::arguments::LazyValidator;
use connectory_mcp::server::{Annotations, ListedTool, ToolList};
use connectory_toolkit::{Effect, InputSchema, Tool, unknown};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::diff::{AddedTool, ChangedTool, Difference, ToolDiff};
pub(crate) use self::name::Namesakes;
pub use self::name::{ServerKind, ServerName};
use crate::connection::{GovernedAction, Snapshot};
use crate::file::{READ_REPLY, read_reply_tool};
use crate::server::search::ToolSearch;
use crate::{Caller, Error, Namespace, Result};

pub struct Server {
    pub(crate) name: ServerName,
    description: Option<String>,
    connections: Vec<Arc<Snapshot>>,
    /// By the name that agents use.
    pub(crate) tools: IndexMap<String, Served>,
    pub(crate) search: Option<ToolSearch>,
    /// For each connection that has no tools here, a sentence that says why and what to do.
    pub(crate) gaps: Vec<String>,
    listing: OnceLock<ToolList>,
    /// The project's name and the server's again, for records to share.
    labels: (Arc<str>, Arc<str>),
}

/// A selected action as one server offers it.
pub(crate) struct Served {
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) selected: Arc<GovernedAction>,
    /// A toolbox fixes its name, schema and description. Its effect is always the connection's.
    pub(crate) tool: Arc<Tool>,
    /// Checks `tool`'s schema, where that is no longer the connection's.
    pub(crate) fixed_schema: Option<Box<LazyValidator>>,
    pub(crate) needs_approval: bool,
    /// Whether a write would wait, whatever this action's own effect.
    pub(crate) gates_writes: bool,
}

/// A tool with what governs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolView {
    pub name: String,
    pub title: String,
    pub description: String,
    #[schema(value_type = Object)]
    pub input_schema: InputSchema,
    pub effect: Effect,
    pub needs_approval: bool,
    pub connection: String,
    /// The operation id.
    pub action: String,
    /// Such as `GET /repos/{owner}/{repo}`.
    pub request: String,
}

impl Server {
    pub(crate) fn new(
        name: ServerName,
        description: Option<String>,
        connections: Vec<Arc<Snapshot>>,
        tools: impl IntoIterator<Item = Served>,
    ) -> Self {
        let tools = tools.into_iter().map(|served| (served.tool.name.clone(), served)).collect();
        let labels = (name.project.as_str().into(), name.name.as_str().into());
        Self {
            name,
            description,
            connections,
            tools,
            search: None,
            gaps: Vec::new(),
            listing: OnceLock::new(),
            labels,
        }
    }

    pub(crate) fn of_connection(snapshot: Arc<Snapshot>) -> Self {
        let tools = snapshot.tools.values().map(|selected| Served {
            snapshot: snapshot.clone(),
            selected: selected.clone(),
            tool: selected.tool.clone(),
            fixed_schema: None,
            needs_approval: selected.needs_approval(None),
            gates_writes: selected.gates_writes(None),
        });
        let tools = Vec::from_iter(tools);
        let name = ServerName::connection(&snapshot.identity.project, &snapshot.identity.name);
        let gaps = Vec::from_iter(snapshot.awaited_tools());
        Self { gaps, ..Self::new(name, snapshot.description.clone(), vec![snapshot], tools) }
    }

    pub fn name(&self) -> &ServerName {
        &self.name
    }

    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// What `tools/list` answers, serialised once.
    pub fn listing(&self) -> &ToolList {
        self.listing.get_or_init(|| {
            let own = self.reads_replies().then(|| (read_reply_tool(), Effect::Read));
            match self.search {
                Some(_) => {
                    list(ToolSearch::tools(self).iter().map(|it| (it, it.effect)).chain(own))
                }
                None => list(
                    self.tools.values().map(|it| (&*it.tool, it.selected.tool.effect)).chain(own),
                ),
            }
        })
    }

    /// Whether it has the tool `read_reply`.
    pub(crate) fn reads_replies(&self) -> bool {
        self.connections.iter().any(|it| it.keeps_replies) && !self.tools.contains_key(READ_REPLY)
    }

    /// As [`Self::tools`], with the one that Connectory answers itself.
    pub fn callable_tools(&self) -> Vec<ToolView> {
        let own = self.reads_replies().then(read_reply_tool).map(|tool| ToolView {
            name: tool.name.clone(),
            title: tool.title.clone(),
            description: tool.description.clone(),
            input_schema: tool.input_schema.clone(),
            effect: tool.effect,
            needs_approval: false,
            connection: String::new(),
            action: tool.name.clone(),
            request: String::new(),
        });
        self.tools.values().map(Served::view).chain(own).collect()
    }

    /// Every tool that can be called, including those that only search would find.
    pub fn tools(&self) -> Vec<ToolView> {
        self.tools.values().map(Served::view).collect()
    }

    pub fn tool(&self, name: &str) -> Result<ToolView> {
        self.find(name).map(|position| self.tools[position].view()).map_err(Error::NotFound)
    }

    pub(crate) fn connections(&self) -> &[Arc<Snapshot>] {
        &self.connections
    }

    pub(crate) fn labels(&self) -> (Arc<str>, Arc<str>) {
        self.labels.clone()
    }

    /// The tool's position, or a sentence that suggests the nearest name.
    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        self.tools.get_index_of(name).ok_or_else(|| self.unknown_tool(name, &[]))
    }

    /// `others` are names that it answers to beside its tools'.
    pub(crate) fn unknown_tool(&self, name: &str, others: &[&str]) -> String {
        let known = self.tools.keys().map(String::as_str).chain(others.iter().copied());
        let known = known.chain(self.reads_replies().then_some(READ_REPLY));
        self.gaps.iter().fold(unknown("tool", name, known), |said, gap| format!("{said} {gap}"))
    }
}

impl Served {
    fn view(&self) -> ToolView {
        let hints = self.selected.action.hints();
        ToolView {
            name: self.tool.name.clone(),
            title: self.tool.title.clone(),
            description: self.tool.description.clone(),
            input_schema: self.tool.input_schema.clone(),
            effect: self.selected.tool.effect,
            needs_approval: self.needs_approval,
            connection: self.snapshot.identity.name.to_string(),
            action: self.selected.operation.clone(),
            request: format!("{} {}", hints.method, hints.path).trim().to_owned(),
        }
    }
}

fn list<'a>(tools: impl Iterator<Item = (&'a Tool, Effect)>) -> ToolList {
    let tools =
        Vec::from_iter(tools.map(|(tool, effect)| (tool, tool.input_schema.listed(), effect)));
    ToolList::new(tools.iter().map(|(tool, schema, effect)| listed(tool, schema, *effect)))
}

fn listed<'a>(tool: &'a Tool, schema: &'a InputSchema, effect: Effect) -> ListedTool<'a> {
    ListedTool {
        name: &tool.name,
        title: &tool.title,
        description: &tool.description,
        input_schema: schema.text(),
        annotations: Annotations {
            read_only_hint: effect == Effect::Read,
            destructive_hint: effect == Effect::Destructive,
            idempotent_hint: effect == Effect::Read,
            open_world_hint: true,
        },
    }
}

impl Namespace {
    pub async fn server(&self, caller: &Caller, name: &ServerName) -> Result<Arc<Server>> {
        caller.require_server(name)?;
        let server = match name.kind {
            ServerKind::Connection => self.connection_server(name).await?,
            ServerKind::Toolbox { version } => self.toolbox_server(name, version).await?,
        };
        caller.app().map_or(Ok(()), |app| app.check_reaches(name, &server))?;
        Ok(server)
    }

    /// `None` for one that is gone or broken, which must not stop the work on others.
    pub(crate) async fn server_if_sound(
        &self,
        caller: &Caller,
        name: &ServerName,
    ) -> Result<Option<Arc<Server>>> {
        match self.server(caller, name).await {
            Err(error @ Error::Database(_)) => Err(error),
            other => Ok(other.ok()),
        }
    }
}
