//! What waits, with like calls together, and the standing approvals.

use askama::Template;
use axum::response::Response;
use connectory_namespace::{Approval, ApprovalFilter, StandingApproval};
use connectory_toolkit::visible;
use indexmap::IndexMap;

use super::{glimpse, progress};
use crate::portal::page::{Page, PageResult};
use crate::portal::paging::Paged;
use crate::portal::visit::{Done, Posted, Visit};

#[derive(Template)]
#[template(path = "approvals.html")]
pub(super) struct InboxPage {
    visit: Visit,
    /// Each with the number of like calls that it stands for.
    lines: Paged<(Approval, usize)>,
    /// How many of those that wait are older than a list reaches.
    left_out: usize,
    standing: Vec<StandingApproval>,
    failing_webhooks: Vec<String>,
}

pub(super) async fn show(visit: Visit) -> PageResult<Page<InboxPage>> {
    let Visit { namespace, person, query, .. } = &visit;
    let history = query.has("history");
    let approvals =
        namespace.approvals(person, &ApprovalFilter { history, ..<_>::default() }).await?;
    let left_out = if history { 0 } else { visit.waiting.saturating_sub(approvals.len()) };
    let mut lines = IndexMap::new();
    for approval in approvals {
        let Approval { id, project, user, call, .. } = &approval;
        let alike = [project, user, &call.connection, if history { id } else { &call.tool }];
        lines.entry(alike.map(String::clone)).or_insert((approval, 0)).1 += 1;
    }
    Ok(Page(InboxPage {
        lines: Paged::new(lines.into_values().collect(), query),
        left_out,
        standing: namespace.standing_approvals(person, None).await?,
        failing_webhooks: namespace.failing_webhooks(person).await?,
        visit,
    }))
}

pub(super) async fn end_standing(Posted(visit, _): Posted) -> PageResult<Response> {
    visit.namespace.end_standing_approval(&visit.person, &visit.name).await?;
    Ok(Done::Revoked.on_to("/approvals"))
}

impl InboxPage {
    /// A count that the page of a group has passed on.
    fn reported(&self, name: &str) -> Option<usize> {
        self.visit.query.get(name).parse().ok().filter(|count| *count > 0)
    }
}
