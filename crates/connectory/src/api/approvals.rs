//! Seeing and deciding approvals.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use connectory_namespace::{
    Approval, ApprovalFilter, Decision, Decisions, Error, Namespace, Result, StandingApproval,
    StandingTerms,
};
use http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Document, Query, Routes};
use crate::cli;
use crate::download;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    reason: Option<String>,
}

/// With `for` and `calls`, the yes is a standing approval.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Yes {
    reason: Option<String>,
    /// How long it lasts, such as `1h`. At most a day.
    #[serde(rename = "for")]
    duration: Option<String>,
    /// How many further calls it covers.
    calls: Option<u32>,
    /// The dotted names of the arguments in which they may differ.
    #[serde(default)]
    vary: BTreeSet<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Several {
    /// At most 1,000.
    ids: Vec<String>,
    reason: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Patience {
    /// How long to wait for a decision, such as `30s`. At most a minute.
    wait: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct InProject {
    /// Without it, every project in which one may see approvals.
    project: Option<String>,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_approvals))
        .routes(routes!(show_approval))
        .routes(routes!(download_approval_file))
        .routes(routes!(approve_call))
        .routes(routes!(deny_call))
        .routes(routes!(approve_calls))
        .routes(routes!(deny_calls))
        .routes(routes!(list_standing_approvals))
        .routes(routes!(end_standing_approval))
}

/// Lists the approvals that wait for a decision. A large call is cut, and says `truncated`.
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

/// Shows an approval, with the whole request that would be sent.
#[utoipa::path(
    get, path = "/approvals/{id}",
    params(Patience),
    responses((status = 200, body = Approval)),
)]
async fn show_approval(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
    Query(patience): Query<Patience>,
) -> ApiResult<Json<Approval>> {
    Ok(Json(match patience.wait {
        Some(wait) => {
            namespace.approval_when_decided(&person, &id, duration("wait", &wait)?).await?
        }
        None => namespace.approval(&person, &id).await?,
    }))
}

/// Downloads one of an approval's `files`, counted from 0.
#[utoipa::path(
    get, path = "/approvals/{id}/files/{position}",
    responses((status = 200, content_type = "application/octet-stream")),
)]
async fn download_approval_file(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((id, position)): Path<(String, usize)>,
) -> ApiResult<Response> {
    let (file, bytes) = namespace.approval_file(&person, &id, position).await?;
    Ok(download::approval_file(file.name.as_deref(), bytes))
}

/// Lets the agent repeat its call, once, and perhaps make more like it.
#[utoipa::path(
    post, path = "/approvals/{id}/approve",
    request_body = Yes,
    responses((status = 200, body = Approval)),
)]
async fn approve_call(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
    Document(yes): Document<Yes>,
) -> ApiResult<Json<Approval>> {
    let reason = yes.reason.as_deref();
    Ok(Json(match yes.terms()? {
        Some(terms) => namespace.approve_standing(&person, &id, &terms, reason).await?,
        None => namespace.decide(&person, &id, Decision::Approve, reason).await?,
    }))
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

/// Approves each of several calls that can be, and says why any other was not.
#[utoipa::path(
    post, path = "/approvals/approve",
    request_body = Several,
    responses((status = 200, body = Decisions)),
)]
async fn approve_calls(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(Several { ids, reason }): Document<Several>,
) -> ApiResult<Json<Decisions>> {
    Ok(Json(namespace.decide_all(&person, &ids, Decision::Approve, reason.as_deref()).await?))
}

/// Denies each of several calls that can be, and says why any other was not.
#[utoipa::path(
    post, path = "/approvals/deny",
    request_body = Several,
    responses((status = 200, body = Decisions)),
)]
async fn deny_calls(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(Several { ids, reason }): Document<Several>,
) -> ApiResult<Json<Decisions>> {
    Ok(Json(namespace.decide_all(&person, &ids, Decision::Deny, reason.as_deref()).await?))
}

/// Lists the standing approvals that can still let a call through.
#[utoipa::path(
    get, path = "/standing-approvals",
    params(InProject),
    responses((status = 200, body = Vec<StandingApproval>)),
)]
async fn list_standing_approvals(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(InProject { project }): Query<InProject>,
) -> ApiResult<Json<Vec<StandingApproval>>> {
    Ok(Json(namespace.standing_approvals(&person, project.as_deref()).await?))
}

/// Ends a standing approval. Calls that it covered and that are not yet sent wait again.
#[utoipa::path(delete, path = "/standing-approvals/{id}", responses((status = 204)))]
async fn end_standing_approval(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.end_standing_approval(&person, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Yes {
    fn terms(&self) -> Result<Option<StandingTerms>> {
        match (&self.duration, self.calls) {
            (Some(time), Some(calls)) => {
                let (duration, vary) = (duration("for", time)?, self.vary.clone());
                Ok(Some(StandingTerms { duration, calls, vary }))
            }
            (None, None) if self.vary.is_empty() => Ok(None),
            _ => Err(Error::invalid("A standing approval takes both `for` and `calls`.")),
        }
    }
}

fn duration(field: &str, text: &str) -> Result<Duration> {
    cli::duration(text).map_err(|_| Error::in_field(field, "Give a time such as 30s or 1h."))
}
