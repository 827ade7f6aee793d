//! One immutable version of a toolbox, and the server that it makes with today's connections.
//!
//! A version fixes what agents see. It never keeps access alive: what may be called, with which
//! pins and whose grant, is always asked of the connection as it is now.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use connectory_toolkit::{Effect, InputSchema, Tool, unknown};
use serde::{Deserialize, Serialize};

use super::{ToolboxDocument, ToolboxEntry, naming};
use crate::connection::{GovernedAction, Snapshot};
use crate::server::Served;
use crate::server::search::ToolSearch;
use crate::{Error, RequireApproval, Result, Server, ServerName};

const RENEW: &str = "a manager should save a new version of the toolbox and promote it";

/// One connection's share of a version.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    pub(super) connection: String,
    /// A later connection of the same name is another connection.
    pub(super) connection_id: String,
    require_approval: Option<RequireApproval>,
    pub(super) tools: Vec<Fixed>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Fixed {
    action: String,
    name: String,
    title: String,
    description: String,
    effect: Effect,
    input_schema: InputSchema,
}

/// `snapshots` are those of the document's connections, in its order.
pub(super) fn fix(
    document: &ToolboxDocument,
    snapshots: &[Arc<Snapshot>],
    previous: &[Part],
) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    let mut pairs = Vec::new();
    for (entry, snapshot) in document.connections.iter().zip(snapshots) {
        let chosen = choose(entry, snapshot)?;
        pairs.extend(chosen.iter().map(|selected| (entry.name.as_str(), &*selected.name)));
        let fixed = |selected: &&GovernedAction| Fixed {
            action: selected.operation.clone(),
            name: selected.tool.name.clone(),
            title: selected.tool.title.clone(),
            description: selected.tool.description.clone(),
            effect: selected.tool.effect,
            input_schema: selected.tool.input_schema.clone(),
        };
        parts.push(Part {
            connection: entry.name.clone(),
            connection_id: snapshot.identity.id.clone(),
            require_approval: entry.require_approval,
            tools: chosen.iter().map(fixed).collect(),
        });
    }
    let held: HashSet<(&str, &str)> = previous
        .iter()
        .flat_map(|part| part.tools.iter().map(|it| (part.connection.as_str(), it.name.as_str())))
        .collect();
    let names = naming::names(&pairs, |(connection, _), name| held.contains(&(connection, name)));
    let tools = parts.iter_mut().flat_map(|part| &mut part.tools);
    tools.zip(names).for_each(|(fixed, name)| fixed.name = name);
    Ok(parts)
}

/// A tool may be named as the connection names it, or by its operation id.
fn choose<'a>(entry: &ToolboxEntry, snapshot: &'a Snapshot) -> Result<Vec<&'a GovernedAction>> {
    let all = snapshot.tools.values().map(Arc::as_ref);
    let Some(wanted) = &entry.tools else { return Ok(all.collect()) };
    let by_name: HashMap<&str, &GovernedAction> = all.clone().map(|it| (&*it.name, it)).collect();
    let mut chosen = indexmap::IndexMap::new();
    for name in wanted {
        let found =
            by_name.get(name.as_str()).copied().or(snapshot.tools.get(name).map(Arc::as_ref));
        let selected = found.ok_or_else(|| {
            let nearest = || unknown("tool", name, all.clone().map(|it| &*it.name));
            let hint = snapshot.awaited_tools().unwrap_or_else(nearest);
            Error::in_field(format!("connections.{}.tools", entry.name), hint)
        })?;
        chosen.insert(&selected.operation, selected);
    }
    Ok(chosen.into_values().collect())
}

/// `snapshots` has those of the parts' connections that still exist. `promoted` are the promoted
/// version's parts, unless this is that version.
pub(super) fn serve(
    name: ServerName,
    document: ToolboxDocument,
    parts: Vec<Part>,
    promoted: Option<&[Part]>,
    snapshots: &[Arc<Snapshot>],
) -> Server {
    let by_id: HashMap<&str, _> =
        snapshots.iter().map(|it| (it.identity.id.as_str(), it)).collect();
    let (mut own, mut tools, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
    for (part, entry) in parts.into_iter().zip(&document.connections) {
        let Some(&snapshot) = by_id.get(part.connection_id.as_str()) else { continue };
        own.push(snapshot.clone());
        if part.tools.is_empty() && entry.tools.is_none() {
            gaps.extend(gap(snapshot));
        }
        let floor = promoted.map(|parts| Floor::new(parts, &part.connection_id));
        for Fixed { action, name, title, description, effect, input_schema } in part.tools {
            let Some(selected) = snapshot.tools.get(&action) else { continue };
            let input_schema = as_served(&input_schema, selected);
            let fixed_schema = (input_schema != selected.tool.input_schema).then(Box::default);
            let tool = Arc::new(Tool { name, title, description, effect, input_schema });
            let needs_approval = selected.needs_approval(part.require_approval)
                || (snapshot.second_person && selected.needs_approval(None))
                || floor.as_ref().is_some_and(|floor| floor.needs_approval(selected));
            let gates_writes = selected.gates_writes(None)
                || selected.gates_writes(part.require_approval)
                || floor
                    .as_ref()
                    .is_some_and(|floor| selected.gates_writes(floor.require_approval));
            let (snapshot, selected) = (snapshot.clone(), selected.clone());
            tools.push(Served {
                snapshot,
                selected,
                tool,
                fixed_schema,
                needs_approval,
                gates_writes,
            });
        }
    }
    let mut server = Server::new(name, document.description, own, tools);
    server.gaps = gaps;
    server.search = document.tool_search.then(ToolSearch::default);
    server
}

/// A version's schema without what has been pinned since. Mostly that is the connection's own.
fn as_served(fixed: &InputSchema, selected: &GovernedAction) -> InputSchema {
    let current = &selected.tool.input_schema;
    if fixed != current {
        let mut schema = fixed.parse();
        selected.hide_from(&mut schema);
        if schema != current.parse() {
            return schema.into();
        }
    }
    current.clone()
}

/// What to do about a connection that had no tools when the version was made.
fn gap(snapshot: &Snapshot) -> Option<String> {
    let name = &snapshot.identity.name;
    match snapshot.awaited_tools() {
        Some(reason) => Some(format!("{reason} Then {RENEW}.")),
        None if snapshot.tools.is_empty() => None,
        None => Some(format!("`{name}` had no tools when this version was made, so {RENEW}.")),
    }
}

/// What keeps a version from serving its connections as a manager would expect.
pub(super) fn warnings(server: &Server, document: &ToolboxDocument) -> Vec<String> {
    let mut changed = server.tools.iter().filter(|(_, served)| served.fixed_schema.is_some());
    let changes = changed.next().map(|(name, _)| {
        let others = match changed.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        format!(
            "The arguments of `{name}`{others} have changed since this version was made. A call \
             must suit both the old and the new, so {RENEW}."
        )
    });
    let overruled = document.connections.iter().filter(|entry| {
        let mut tools = server.tools.values().filter(|it| *it.snapshot.identity.name == entry.name);
        tools.any(|it| {
            it.snapshot.second_person
                && it.selected.needs_approval(None)
                && !it.selected.needs_approval(entry.require_approval)
        })
    });
    let overruled = overruled.map(|ToolboxEntry { name, .. }| {
        format!(
            "`{name}` requires a second person, which no toolbox can loosen. Its calls wait as \
             the connection says."
        )
    });
    server.gaps.iter().cloned().chain(changes).chain(overruled).collect()
}

/// How the promoted version gates one connection's tools. No other version is looser.
struct Floor<'a> {
    require_approval: Option<RequireApproval>,
    actions: HashSet<&'a str>,
}

impl<'a> Floor<'a> {
    fn new(promoted: &'a [Part], connection_id: &str) -> Self {
        let part = promoted.iter().find(|part| part.connection_id == connection_id);
        let tools = part.into_iter().flat_map(|part| &part.tools);
        Self {
            require_approval: part.and_then(|part| part.require_approval),
            actions: tools.map(|fixed| fixed.action.as_str()).collect(),
        }
    }

    /// A tool that the promoted version leaves out has no claim on a looser setting there.
    fn needs_approval(&self, selected: &GovernedAction) -> bool {
        selected.needs_approval(self.require_approval)
            || (!self.actions.contains(selected.operation.as_str())
                && selected.needs_approval(None))
    }
}
