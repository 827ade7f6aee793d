//! How what one server serves differs from another's, as an agent or an approver would notice.
//!
//! Every preview compares two compiled servers, never two documents, so it cannot say that
//! nothing changes when something does.

mod sample;

use std::collections::BTreeSet;
use std::sync::Arc;

use connectory_toolkit::Effect;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Served;
use crate::connection::Snapshot;
use crate::threads::on_all_cores;
use crate::{Server, ServerKind};

const MANY_TOOLS: usize = 20;
const ADDRESS: &str = "address";
const AUTHENTICATION: &str = "authentication";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolDiff {
    pub added: Vec<String>,
    /// What governs the `added` tools, unless they were only stopped before.
    pub added_tools: Vec<AddedTool>,
    pub removed: Vec<String>,
    /// What is not one tool's comes first, as `The connection itself` or `The toolbox itself`.
    pub changed: Vec<ChangedTool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AddedTool {
    pub name: String,
    pub effect: Effect,
    pub needs_approval: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangedTool {
    pub name: String,
    pub changes: Vec<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    /// A word or two, such as `schema`, `effect`, `approval`, `address` or `authentication`.
    pub what: String,
    pub before: Value,
    pub after: Value,
}

impl ToolDiff {
    /// A server that does not exist yet, or any more, serves nothing.
    pub(crate) fn between(before: Option<&Server>, after: Option<&Server>) -> Self {
        let mut diff = Self::default();
        let mut kept = Vec::new();
        for (name, new) in after.iter().flat_map(|server| &server.tools) {
            let Some(old) = before.and_then(|server| server.tools.get(name)) else {
                let (effect, needs_approval) = (new.selected.tool.effect, new.needs_approval);
                diff.added.push(name.clone());
                diff.added_tools.push(AddedTool { name: name.clone(), effect, needs_approval });
                continue;
            };
            kept.push((name, old, new));
        }
        let changed = on_all_cores(&kept, |(name, old, new)| {
            ChangedTool::of(name, tool_differences(old, new))
        });
        diff.changed.extend(changed.into_iter().flatten());
        let had = before.iter().flat_map(|server| server.tools.keys());
        let lost = had.filter(|name| after.is_none_or(|server| !server.tools.contains_key(*name)));
        diff.removed = BTreeSet::from_iter(lost.cloned()).into_iter().collect();
        if let Some((before, after)) = before.zip(after) {
            let mut changes = server_differences(before, after);
            changes.extend(
                [ADDRESS, AUTHENTICATION].iter().filter_map(|it| diff.take_common(it, kept.len())),
            );
            diff.changed.splice(..0, ChangedTool::of(own_name(after), changes));
        }
        diff
    }

    /// Takes a difference out of the `kept` tools if all of them have it, or most of a long list.
    fn take_common(&mut self, what: &str, kept: usize) -> Option<Difference> {
        let sides =
            self.changed.iter().filter_map(|tool| tool.changes.iter().find(|it| it.what == what));
        let mut sides = Vec::from_iter(sides);
        // Whatever most of them have stands in the middle once they are sorted.
        sides.sort_by_key(|it| (it.before.as_str(), it.after.as_str()));
        let common = (*sides.get(sides.len() / 2)?).clone();
        let count = sides.iter().filter(|it| ***it == common).count();
        if count < kept && count <= MANY_TOOLS.max(kept / 2) {
            return None;
        }
        self.changed.retain_mut(|tool| {
            tool.changes.retain(|change| *change != common);
            !tool.changes.is_empty()
        });
        let what = if count < kept { format!("{what} of {count} tools") } else { what.to_owned() };
        Some(Difference { what, ..common })
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ChangedTool {
    fn of(name: &str, changes: Vec<Difference>) -> Option<Self> {
        (!changes.is_empty()).then(|| Self { name: name.to_owned(), changes })
    }
}

impl Difference {
    #[expect(clippy::needless_pass_by_value, reason = "most sides are made for the comparison")]
    pub fn of<T: PartialEq + Serialize>(what: &str, before: T, after: T) -> Option<Self> {
        (before != after).then(|| Self {
            what: what.to_owned(),
            before: json!(before),
            after: json!(after),
        })
    }
}

/// No tool can have this name.
fn own_name(server: &Server) -> &'static str {
    match server.name.kind {
        ServerKind::Connection => "The connection itself",
        ServerKind::Toolbox { .. } => "The toolbox itself",
    }
}

fn server_differences(before: &Server, after: &Server) -> Vec<Difference> {
    let search = |server: &Server| if server.search.is_some() { "on" } else { "off" };
    let description = |server| Server::description(server).unwrap_or_default();
    let differences = [
        Difference::of("tool search", search(before), search(after)),
        Difference::of("description", description(before), description(after)),
    ];
    let mut differences = Vec::from_iter(differences.into_iter().flatten());
    if let (ServerKind::Connection, [before], [after]) =
        (after.name.kind, before.connections(), after.connections())
    {
        differences.extend(connection_differences(before, after));
    }
    differences
}

fn connection_differences(before: &Snapshot, after: &Snapshot) -> impl Iterator<Item = Difference> {
    let hosts = |it: &Snapshot| it.destinations().join("\n");
    let calls = |it: &Snapshot| if it.stopped.is_some() { "stopped" } else { "allowed" };
    let differences = [
        Difference::of("hosts", hosts(before), hosts(after)),
        Difference::of("credential", credential(before), credential(after)),
        Difference::of("second person", before.second_person, after.second_person),
        Difference::of("calls", calls(before), calls(after)),
    ];
    differences.into_iter().flatten()
}

/// What kind it is, whose, and where it is got.
fn credential(snapshot: &Snapshot) -> String {
    let whose = if snapshot.trust.per_user { "each user's own" } else { "shared" };
    let mut lines = vec![format!("{}, {whose}", snapshot.trust.kind)];
    let typed = snapshot.grant_fields.iter().map(|field| format!("Asks for: {}", field.name));
    lines.extend(typed);
    if let Some(provider) = &snapshot.provider {
        let endpoints = &provider.endpoints;
        lines.extend(endpoints.authorize.iter().map(|url| format!("Signs in at: {url}")));
        lines.push(format!("Tokens from: {}", endpoints.token));
        lines.push(format!("Renewed at: {}", endpoints.refresh));
        lines.push(format!("Scopes: {}", provider.requested_scopes().join(" ")));
    }
    lines.join("\n")
}

fn tool_differences(before: &Served, after: &Served) -> Vec<Difference> {
    let (old, new) = (&before.tool, &after.tool);
    let schema = (old.input_schema != new.input_schema)
        .then(|| Difference::of("schema", old.input_schema.parse(), new.input_schema.parse()));
    let (old_action, new_action) = (&before.selected, &after.selected);
    let template = |served: &Served| {
        let hints = served.selected.action.hints();
        format!("{} {}", hints.method, hints.path)
    };
    let connection = |served: &Served| served.snapshot.identity.name.clone();
    let is_same_connection = before.snapshot.identity.id == after.snapshot.identity.id;
    // Rules are for managers, and two versions of a toolbox have the same for one connection.
    let rules = |served: &Served| {
        let own = served.selected.rules.iter().filter(|_| is_same_connection);
        Vec::from_iter(own.map(|rule| rule.document.to_string()))
    };
    let mut differences = vec![
        schema.flatten(),
        Difference::of("description", &old.description, &new.description),
        Difference::of("title", &old.title, &new.title),
        Difference::of("effect", old_action.tool.effect, new_action.tool.effect),
        Difference::of("approval", before.needs_approval, after.needs_approval),
        Difference::of("rules", rules(before), rules(after)),
        Difference::of("connection", &*connection(before), &*connection(after)),
        Difference::of("action", &old_action.operation, &new_action.operation),
    ];
    let mut request = Difference::of("request", template(before), template(after));
    // A sample shows pins. A member only compares versions of a toolbox, which share their
    // connections' snapshots.
    if is_same_connection
        && !Arc::ptr_eq(&before.snapshot, &after.snapshot)
        && let Some((old, new)) = sample::of_both(old_action, new_action)
    {
        differences.push(Difference::of(ADDRESS, old.address, new.address));
        differences.push(Difference::of(AUTHENTICATION, old.authentication, new.authentication));
        request = request.or_else(|| Difference::of("request", old.request, new.request));
    }
    differences.into_iter().chain([request]).flatten().collect()
}
