//! Seeing and deciding approvals.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{Approval, ApprovalFilter, Decision, Namespace};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Document, Query, Routes};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    reason: Option<String>,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_approvals))
        .routes(routes!(show_approval))
        .routes(routes!(approve_call))
        .routes(routes!(deny_call))
}

/// Lists the approvals that wait for a decision.
#[utoipa::path(
    get, path = "/approvals",
    params(ApprovalFilter),
    responses((status = 200, body = Vec<Approval>)),
)]
async fn list_approvals(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(filter): Query<ApprovalFilter>,
) -> ApiResult<Json<Vec<Approval>>> {
    Ok(Json(namespace.approvals(&person, &filter).await?))
}

/// Shows an approval, with the request that would be sent.
#[utoipa::path(get, path = "/approvals/{id}", responses((status = 200, body = Approval)))]
async fn show_approval(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
) -> ApiResult<Json<Approval>> {
    Ok(Json(namespace.approval(&person, &id).await?))
}

/// Lets the agent repeat its call, once.
#[utoipa::path(
    post, path = "/approvals/{id}/approve",
    request_body = Reason,
    responses((status = 200, body = Approval)),
)]
async fn approve_call(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
    Document(why): Document<Reason>,
) -> ApiResult<Json<Approval>> {
    Ok(Json(namespace.decide(&person, &id, Decision::Approve, why.reason.as_deref()).await?))
}

/// Refuses the call. The agent is told the reason.
#[utoipa::path(
    post, path = "/approvals/{id}/deny",
    request_body = Reason,
    responses((status = 200, body = Approval)),
)]
async fn deny_call(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
    Document(why): Document<Reason>,
) -> ApiResult<Json<Approval>> {
    Ok(Json(namespace.decide(&person, &id, Decision::Deny, why.reason.as_deref()).await?))
}
