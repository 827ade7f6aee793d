//! The inbox, and the page at which a person decides one call.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Redirect;
use axum::routing::get;
use connectory_namespace::{Approval, ApprovalFilter, ApprovalState, Decision, Error, Namespace};
use connectory_toolkit::{abridged, visible};
use serde_json::Value;

use super::page::{Page, PageResult};
use super::paging::Paged;
use super::visit::Visit;
use super::visitor::{SignedIn, Submitted};

#[derive(Template)]
#[template(path = "approvals.html")]
struct InboxPage {
    visit: Visit,
    approvals: Paged<Approval>,
}

#[derive(Template)]
#[template(path = "approval.html")]
struct ApprovalPage {
    approval: Approval,
    /// Never cut: a person must be able to see all that they approve.
    request: String,
    form_token: String,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/approvals", get(show_inbox))
        .route("/approvals/{id}", get(show_approval).post(decide))
}

async fn show_inbox(visit: Visit) -> PageResult<Page<InboxPage>> {
    let filter = ApprovalFilter { history: visit.query.has("history"), ..Default::default() };
    let approvals = visit.namespace.approvals(&visit.person, &filter).await?;
    Ok(Page(InboxPage { approvals: Paged::new(approvals, &visit.query), visit }))
}

async fn show_approval(
    State(namespace): State<Namespace>,
    SignedIn(person): SignedIn,
    Path(id): Path<String>,
) -> PageResult<Page<ApprovalPage>> {
    let approval = namespace.approval(&person, &id).await?;
    let request = visible(&approval.call.request.to_string());
    Ok(Page(ApprovalPage { approval, request, form_token: person.form_token()? }))
}

async fn decide(
    State(namespace): State<Namespace>,
    Path(id): Path<String>,
    Submitted { person, form }: Submitted,
) -> PageResult<Redirect> {
    let decision = match form.get("decision") {
        "approve" => Decision::Approve,
        "deny" => Decision::Deny,
        _ => return Err(Error::invalid("Press Approve or Deny.").into()),
    };
    let approval = namespace.decide(&person, &id, decision, Some(form.get("reason"))).await?;
    Ok(Redirect::to(&format!("/approvals/{}", approval.id)))
}

/// Enough of the arguments to tell two calls apart in a list.
fn glimpse(approval: &Approval) -> String {
    visible(&abridged(&approval.call.arguments.to_string(), 160))
}

/// Each argument by its dotted path, with text as it would be read and not as JSON spells it.
fn argument_rows(approval: &Approval) -> Vec<(String, String)> {
    let shown = |value: &Value| match value {
        Value::String(text) if !text.is_empty() => visible(text),
        other => visible(&format!("{other:#}")),
    };
    let mut rows = Vec::new();
    for (name, value) in approval.call.arguments.as_object().into_iter().flatten() {
        match value.as_object().filter(|fields| !fields.is_empty()) {
            None => rows.push((visible(name), shown(value))),
            Some(fields) => rows.extend(
                fields
                    .iter()
                    .map(|(field, value)| (visible(&format!("{name}.{field}")), shown(value))),
            ),
        }
    }
    rows
}

/// A class for the state, and what follows from it.
fn standing(approval: &Approval) -> (&'static str, &'static str) {
    match approval.state {
        ApprovalState::Pending => ("waiting", "Nothing is sent until someone says yes."),
        ApprovalState::Approved => ("good", "The agent may now make this exact call, once."),
        ApprovalState::Used => ("good", "The agent has made the call."),
        ApprovalState::Denied => ("bad", "Nothing was sent, and the agent is told so."),
        ApprovalState::Expired => ("idle", "Nothing was sent. The agent has to ask again."),
    }
}
