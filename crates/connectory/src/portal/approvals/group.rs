//! Like calls on one page: what they share once, and what differs as a table.

use askama::Template;
use axum::response::Redirect;
use connectory_namespace::{Approval, ApprovalGroup};
use connectory_toolkit::visible;
use indexmap::{IndexMap, IndexSet};

use super::{arguments, decision};
use crate::portal::page::{Page, PageResult};
use crate::portal::visit::{Posted, Visit};

#[derive(Template)]
#[template(path = "approval_group.html")]
pub(super) struct GroupPage {
    visit: Visit,
    first: Approval,
    left_out: usize,
    shared: IndexMap<String, String>,
    shared_notes: Vec<String>,
    /// The arguments that differ.
    columns: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    approval: Approval,
    arguments: IndexMap<String, String>,
    notes: Vec<String>,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<GroupPage>> {
    let ApprovalGroup { first, calls, left_out } =
        visit.namespace.approval_group(&visit.person, &visit.name).await?;
    let mut rows = Vec::from_iter(calls.into_iter().map(Row::new));
    let (mut shared, mut shared_notes) =
        rows.first().map(|row| (row.arguments.clone(), row.notes.clone())).unwrap_or_default();
    shared.retain(|path, value| rows.iter().all(|row| row.arguments.get(path) == Some(value)));
    shared_notes.retain(|note| rows.iter().all(|row| row.notes.contains(note)));
    for row in &mut rows {
        row.arguments.retain(|path, _| !shared.contains_key(path));
        row.notes.retain(|note| !shared_notes.contains(note));
    }
    let columns = IndexSet::<_>::from_iter(rows.iter().flat_map(|row| row.arguments.keys()));
    let columns = columns.into_iter().cloned().collect();
    Ok(Page(GroupPage { visit, first, left_out, shared, shared_notes, columns, rows }))
}

/// The form names each call, so one that arrived after the page was drawn is never among them.
pub(super) async fn decide(Posted(visit, form): Posted) -> PageResult<Redirect> {
    let ids = Vec::from_iter(form.all("id").map(str::to_owned));
    if ids.is_empty() {
        return Err(connectory_namespace::Error::invalid("Tick at least one call.").into());
    }
    let (pressed, reason) = (form.get("decision"), Some(form.get("reason")));
    let outcome =
        visit.namespace.decide_all(&visit.person, &ids, decision(pressed)?, reason).await?;
    let (decided, refused) = (outcome.decided.len(), outcome.refused.len());
    Ok(Redirect::to(&format!("/approvals?{pressed}={decided}&refused={refused}")))
}

impl GroupPage {
    /// Past this, a table is too wide to read, and each call lists its own differences.
    const MOST_COLUMNS: usize = 6;

    fn is_tabular(&self) -> bool {
        self.columns.len() <= Self::MOST_COLUMNS
    }

    fn has_notes(&self) -> bool {
        self.rows.iter().any(|row| !row.notes.is_empty())
    }

    fn may_approve(&self) -> bool {
        self.rows.iter().any(|row| row.approval.may_approve)
    }
}

impl Row {
    fn new(approval: Approval) -> Self {
        let ran = approval.call.already_ran_at.map(|_| "The same call already ran.".to_owned());
        let notes = ran.into_iter().chain(approval.call.consequences.iter().cloned()).collect();
        Self { arguments: arguments::by_path(&approval), notes, approval }
    }
}
