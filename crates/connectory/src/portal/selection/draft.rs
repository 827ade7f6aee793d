//! A selection that is not saved yet.
//!
//! It travels in a hidden field as its difference from the saved document. So it is small, any
//! replica can go on with it, and agents see nothing of it. It names the revision that it started
//! from, so that saving it cannot undo what someone else has saved meanwhile.

use std::collections::BTreeSet;
use std::sync::Arc;

use connectory_namespace::{
    ActionEntry, ConnectionDocument, Error, RequireApproval, Result, Revision, Server, ServerName,
    document,
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::portal::connection::{document_as_of, saved_document};
use crate::portal::visit::Visit;

/// About what tokenisers make of JSON Schema.
const BYTES_PER_TOKEN: usize = 4;

pub(super) struct Draft {
    pub(super) saved: ConnectionDocument,
    pub(super) revision: Revision,
    before: IndexMap<String, ActionEntry>,
    /// Unticked, with rules that are not saved. Ticking one again brings them back.
    set_aside: Vec<ActionEntry>,
    actions: IndexMap<String, ActionEntry>,
    require_approval: RequireApproval,
    pin: IndexMap<String, Value>,
    /// Known until the selection changes, so that searching and paging compile nothing.
    tokens: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Changes {
    revision: Option<Revision>,
    put: Vec<ActionEntry>,
    set_aside: Vec<ActionEntry>,
    removed: BTreeSet<String>,
    require_approval: Option<RequireApproval>,
    pin: Option<IndexMap<String, Value>>,
    tokens: Option<usize>,
}

impl Changes {
    fn read(carried: &str) -> Result<Self> {
        match carried {
            "" => Ok(Self::default()),
            _ => serde_json::from_str(carried)
                .map_err(|_| Error::invalid("This form is damaged. Open the page again.")),
        }
    }
}

impl Draft {
    pub(super) async fn of_saved(visit: &Visit) -> Result<Self> {
        let (saved, revision) = saved_document(visit).await?;
        Ok(Self::new(saved, revision, Changes::default()))
    }

    /// Nothing, if the document that it started from is no longer kept.
    pub(super) async fn open(visit: &Visit, carried: &str) -> Result<Option<Self>> {
        let changes = Changes::read(carried)?;
        let base = document_as_of(visit, changes.revision).await?;
        Ok(base.map(|(saved, revision)| Self::new(saved, revision, changes)))
    }

    /// What a draft that cannot be opened had selected and unticked.
    pub(super) fn in_words(carried: &str) -> Result<String> {
        let Changes { put, removed, .. } = Changes::read(carried)?;
        let put = put.iter().map(|entry| format!("Selected: {:#}\n", serde_json::json!(entry)));
        Ok(put.chain(removed.iter().map(|name| format!("Unticked: {name}\n"))).collect())
    }

    /// The same changes, on what is saved now. What this draft left alone is as it is there.
    pub(super) async fn rebased(&self, visit: &Visit) -> Result<Self> {
        let (saved, revision) = saved_document(visit).await?;
        let mut changes = Changes { tokens: None, ..self.changes() };
        changes.pin = changes.pin.map(|pin| merged(&self.saved.pin, &pin, &saved.pin));
        for entry in &mut changes.put {
            let Some(theirs) = saved.actions.iter().find(|it| it.name == entry.name) else {
                continue;
            };
            let unruled = ActionEntry::named(&entry.name);
            let before = self.before.get(&entry.name).unwrap_or(&unruled);
            let mut both = merged(&rules(before), &rules(entry), &rules(theirs));
            both.insert("name".into(), entry.name.as_str().into());
            *entry = document::parse(Value::from_iter(both))?;
        }
        Ok(Self::new(saved, revision, changes))
    }

    fn new(saved: ConnectionDocument, revision: Revision, changes: Changes) -> Self {
        let by_name = |entry: ActionEntry| (entry.name.clone(), entry);
        let before: IndexMap<_, _> = saved.actions.iter().cloned().map(by_name).collect();
        let mut actions = before.clone();
        actions.retain(|name, _| !changes.removed.contains(name));
        actions.extend(changes.put.into_iter().map(by_name));
        let require_approval = changes.require_approval.unwrap_or(saved.require_approval);
        let pin = changes.pin.unwrap_or_else(|| saved.pin.clone());
        let Changes { set_aside, tokens, .. } = changes;
        Self { saved, revision, before, set_aside, actions, require_approval, pin, tokens }
    }

    pub(super) fn carried(&self) -> String {
        serde_json::to_string(&self.changes()).unwrap_or_default()
    }

    fn changes(&self) -> Changes {
        Changes {
            revision: Some(self.revision),
            set_aside: self.set_aside.clone(),
            put: self.put().cloned().collect(),
            removed: self.removed().cloned().collect(),
            require_approval: Some(self.require_approval)
                .filter(|it| *it != self.saved.require_approval),
            pin: (self.pin != self.saved.pin).then(|| self.pin.clone()),
            tokens: self.tokens,
        }
    }

    pub(super) fn document(&self) -> ConnectionDocument {
        ConnectionDocument {
            actions: self.actions.values().cloned().collect(),
            require_approval: self.require_approval,
            pin: self.pin.clone(),
            ..self.saved.clone()
        }
    }

    pub(super) fn entry(&self, name: &str) -> Option<&ActionEntry> {
        self.actions.get(name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.actions.contains_key(name)
    }

    pub(super) fn has_rules(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| *entry != entry.without_rules())
    }

    /// The actions that a manager wrote.
    pub(super) fn statements(&self) -> impl Iterator<Item = &ActionEntry> {
        self.actions.values().filter(|entry| entry.statements().next().is_some())
    }

    pub(super) fn pin(&self, path: &str) -> Option<&Value> {
        self.pin.get(path)
    }

    pub(super) fn count(&self) -> usize {
        self.actions.len()
    }

    /// Whether this is the connection's first selection.
    pub(super) fn is_first(&self) -> bool {
        self.before.is_empty()
    }

    pub(super) fn is_new(&self, name: &str) -> bool {
        !self.before.contains_key(name)
    }

    pub(super) fn removed(&self) -> impl Iterator<Item = &String> {
        self.before.keys().filter(|name| !self.has(name))
    }

    /// An action that is selected again gets its rules back.
    pub(super) fn select(&mut self, name: &str) {
        if !self.has(name) {
            let set_aside = self.set_aside.extract_if(.., |entry| entry.name == name).last();
            let earlier = set_aside.or_else(|| self.before.get(name).cloned());
            self.set(earlier.unwrap_or_else(|| ActionEntry::named(name)));
        }
    }

    pub(super) fn set(&mut self, entry: ActionEntry) {
        self.actions.insert(entry.name.clone(), entry);
        self.tokens = None;
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        let count = self.count();
        let is_unsaved = |it: &&ActionEntry| self.has_rules(&it.name) || !self.is_new(&it.name);
        let leaving = self.put().filter(|entry| !is_kept(&entry.name)).filter(is_unsaved);
        let leaving = Vec::from_iter(leaving.cloned());
        self.set_aside.extend(leaving);
        self.actions.retain(|name, _| is_kept(name));
        self.tokens = self.tokens.filter(|_| self.count() == count);
    }

    pub(super) fn govern(&mut self, approval: RequireApproval, pin: IndexMap<String, Value>) {
        (self.require_approval, self.pin, self.tokens) = (approval, pin, None);
    }

    /// What agents would be served.
    pub(super) async fn preview(&mut self, visit: &Visit) -> Result<Arc<Server>> {
        let Visit { namespace, person, project, name, .. } = visit;
        let is_saved = self.actions == self.before
            && (self.require_approval, &self.pin) == (self.saved.require_approval, &self.saved.pin);
        let server = if is_saved {
            namespace.server(person, &ServerName::connection(project, name)).await?
        } else {
            namespace.preview_connection(person, visit.place(), self.document()).await?
        };
        self.tokens = Some(server.listing().to_json().len() / BYTES_PER_TOKEN);
        Ok(server)
    }

    /// To three digits, since it is an estimate.
    pub(super) fn tokens(&self) -> Option<usize> {
        self.tokens.map(|tokens| {
            let unit = 10_usize.pow(tokens.max(1).ilog10().saturating_sub(2));
            (tokens + unit / 2) / unit * unit
        })
    }

    fn put(&self) -> impl Iterator<Item = &ActionEntry> {
        self.actions.values().filter(|entry| self.before.get(&entry.name) != Some(*entry))
    }
}

fn rules(entry: &ActionEntry) -> IndexMap<String, Value> {
    // One without rules is written as its name alone.
    serde_json::from_value(serde_json::json!(entry)).unwrap_or_default()
}

/// `theirs`, with whatever `mine` has changed of `base`.
fn merged(
    base: &IndexMap<String, Value>,
    mine: &IndexMap<String, Value>,
    theirs: &IndexMap<String, Value>,
) -> IndexMap<String, Value> {
    let members = |value: Option<&Value>| -> IndexMap<_, _> {
        value.and_then(Value::as_object).cloned().into_iter().flatten().collect()
    };
    let mut both = theirs.clone();
    let names = indexmap::IndexSet::<&String>::from_iter(base.keys().chain(mine.keys()));
    for name in names.into_iter().filter(|name| base.get(*name) != mine.get(*name)) {
        let (base, mine, theirs) = (base.get(name), mine.get(name), theirs.get(name));
        if theirs.is_some_and(Value::is_object)
            && theirs != base
            && mine.is_none_or(Value::is_object)
        {
            let inner = merged(&members(base), &members(mine), &members(theirs));
            both.insert(name.clone(), Value::from_iter(inner));
        } else if let Some(mine) = mine {
            both.insert(name.clone(), mine.clone());
        } else {
            both.shift_remove(name);
        }
    }
    both
}
