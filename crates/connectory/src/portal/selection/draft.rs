//! A selection that is not saved yet.
//!
//! It travels in a hidden field as its difference from the saved document. So it is small, any
//! replica can go on with it, and agents see nothing of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use connectory_namespace::{
    ActionEntry, ConnectionDocument, Error, RequireApproval, Result, Server, ServerName,
};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::portal::connection::saved_document;
use crate::portal::visit::Visit;

/// About what tokenisers make of JSON Schema.
const BYTES_PER_TOKEN: usize = 4;

pub(super) struct Draft {
    pub(super) saved: ConnectionDocument,
    before: IndexMap<String, ActionEntry>,
    actions: IndexMap<String, ActionEntry>,
    require_approval: RequireApproval,
    pin: IndexMap<String, Value>,
    /// Known until the selection changes, so that searching and paging compile nothing.
    tokens: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Changes {
    put: Vec<ActionEntry>,
    removed: BTreeSet<String>,
    require_approval: Option<RequireApproval>,
    pin: Option<IndexMap<String, Value>>,
    tokens: Option<usize>,
}

impl Draft {
    pub(super) async fn open(visit: &Visit, carried: &str) -> Result<Self> {
        let changes: Changes = match carried {
            "" => Changes::default(),
            _ => serde_json::from_str(carried)
                .map_err(|_| Error::invalid("This form is damaged. Open the page again."))?,
        };
        let saved = saved_document(visit).await?;
        let by_name = |entry: ActionEntry| (entry.name.clone(), entry);
        let before: IndexMap<_, _> = saved.actions.iter().cloned().map(by_name).collect();
        let mut actions = before.clone();
        actions.retain(|name, _| !changes.removed.contains(name));
        actions.extend(changes.put.into_iter().map(by_name));
        let require_approval = changes.require_approval.unwrap_or(saved.require_approval);
        let pin = changes.pin.unwrap_or_else(|| saved.pin.clone());
        Ok(Self { saved, before, actions, require_approval, pin, tokens: changes.tokens })
    }

    pub(super) fn carried(&self) -> String {
        let changes = Changes {
            put: self.put().cloned().collect(),
            removed: self.removed().cloned().collect(),
            require_approval: Some(self.require_approval)
                .filter(|it| *it != self.saved.require_approval),
            pin: (self.pin != self.saved.pin).then(|| self.pin.clone()),
            tokens: self.tokens,
        };
        serde_json::to_string(&changes).unwrap_or_default()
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
        self.entry(name).is_some_and(|entry| *entry != ActionEntry::named(name))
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

    /// An action that is selected again gets its saved rules back.
    pub(super) fn select(&mut self, name: &str) {
        if !self.has(name) {
            self.set(self.before.get(name).cloned().unwrap_or_else(|| ActionEntry::named(name)));
        }
    }

    pub(super) fn set(&mut self, entry: ActionEntry) {
        self.actions.insert(entry.name.clone(), entry);
        self.tokens = None;
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        let count = self.count();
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
