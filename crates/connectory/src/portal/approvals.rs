//! The page at which a person decides one call.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Redirect;
use axum::routing::get;
use connectory_namespace::{Approval, Decision, Error, Namespace, visible};

use super::page::{Page, PageResult};
use super::visitor::{SignedIn, Submitted};

#[derive(Template)]
#[template(path = "approval.html")]
struct ApprovalPage {
    approval: Approval,
    request: String,
    form_token: String,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/approvals/{id}", get(show_approval).post(decide))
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
