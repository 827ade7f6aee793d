//! What an app's backend does for its end users, with the app's key.

use axum::Json;
use axum::extract::{FromRequestParts, Path, State};
use connectory_namespace::{
    AppToken, Approval, ApprovalFilter, Backend, Decision, EndUser, EndUserPage, EndUsers,
    ImportedGrant, Link, Namespace, NewAppToken, NewConsentLink,
};
use http::StatusCode;
use http::request::Parts;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{ApiError, ApiResult, Document, Query, Routes};
use crate::request::{admit_backend, bearer};

struct AppKey(Backend);

/// The user of the app's own session, and never one that a browser has named.
#[derive(Deserialize, IntoParams, ToSchema)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Vouched {
    user: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct VouchedDecision {
    user: String,
    reason: Option<String>,
}

impl FromRequestParts<Namespace> for AppKey {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, namespace: &Namespace) -> ApiResult<Self> {
        let backend = Backend::of(bearer(namespace, &parts.headers).await?)?;
        admit_backend(&backend)?;
        Ok(Self(backend))
    }
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(app_create_token))
        .routes(routes!(app_create_consent_link))
        .routes(routes!(app_confirm_consent))
        .routes(routes!(app_list_approvals))
        .routes(routes!(app_show_approval))
        .routes(routes!(app_approve_call))
        .routes(routes!(app_deny_call))
        .routes(routes!(app_list_users))
        .routes(routes!(app_show_user, app_remove_user))
        .routes(routes!(app_import_grant, app_revoke_grant))
}

/// With an app's key: makes a short-lived agent token for one end user at one MCP URL.
#[utoipa::path(post, path = "/app/tokens", request_body = NewAppToken, responses((status = 201, body = AppToken)))]
async fn app_create_token(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Document(new): Document<NewAppToken>,
) -> ApiResult<(StatusCode, Json<AppToken>)> {
    Ok((StatusCode::CREATED, Json(namespace.create_app_token(&backend, &new).await?)))
}

/// With an app's key: makes a link at which an end user consents.
#[utoipa::path(post, path = "/app/consent-links", request_body = NewConsentLink, responses((status = 201, body = Link)))]
async fn app_create_consent_link(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Document(new): Document<NewConsentLink>,
) -> ApiResult<(StatusCode, Json<Link>)> {
    Ok((StatusCode::CREATED, Json(namespace.end_user_consent_link(&backend, &new).await?)))
}

/// With an app's key: says who brought a consent's id. If the link was another's, the grant is destroyed.
#[utoipa::path(post, path = "/app/consents/{id}/confirm", request_body = Vouched, responses((status = 200, body = EndUser)))]
async fn app_confirm_consent(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path(id): Path<String>,
    Document(Vouched { user }): Document<Vouched>,
) -> ApiResult<Json<EndUser>> {
    Ok(Json(namespace.confirm_consent(&backend, &id, &user).await?))
}

/// With an app's key: lists an end user's pending approvals. A large call is cut, and says `truncated`.
#[utoipa::path(get, path = "/app/approvals", params(Vouched), responses((status = 200, body = Vec<Approval>)))]
async fn app_list_approvals(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Query(Vouched { user }): Query<Vouched>,
) -> ApiResult<Json<Vec<Approval>>> {
    Ok(Json(namespace.approvals(&backend.vouch_for(&user)?, &ApprovalFilter::default()).await?))
}

/// With an app's key: shows one of an end user's approvals, with the whole request.
#[utoipa::path(get, path = "/app/approvals/{id}", params(Vouched), responses((status = 200, body = Approval)))]
async fn app_show_approval(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path(id): Path<String>,
    Query(Vouched { user }): Query<Vouched>,
) -> ApiResult<Json<Approval>> {
    Ok(Json(namespace.approval(&backend.vouch_for(&user)?, &id).await?))
}

/// With an app's key: passes on an end user's yes to a call under their own grant.
#[utoipa::path(post, path = "/app/approvals/{id}/approve", request_body = VouchedDecision, responses((status = 200, body = Approval)))]
async fn app_approve_call(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path(id): Path<String>,
    Document(VouchedDecision { user, reason }): Document<VouchedDecision>,
) -> ApiResult<Json<Approval>> {
    let end_user = backend.vouch_for(&user)?;
    Ok(Json(namespace.decide(&end_user, &id, Decision::Approve, reason.as_deref()).await?))
}

/// With an app's key: passes on an end user's no to one of their own calls.
#[utoipa::path(post, path = "/app/approvals/{id}/deny", request_body = VouchedDecision, responses((status = 200, body = Approval)))]
async fn app_deny_call(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path(id): Path<String>,
    Document(VouchedDecision { user, reason }): Document<VouchedDecision>,
) -> ApiResult<Json<Approval>> {
    let end_user = backend.vouch_for(&user)?;
    Ok(Json(namespace.decide(&end_user, &id, Decision::Deny, reason.as_deref()).await?))
}

/// With an app's key: lists its end users, a page at a time.
#[utoipa::path(get, path = "/app/users", params(EndUserPage), responses((status = 200, body = EndUsers)))]
async fn app_list_users(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Query(page): Query<EndUserPage>,
) -> ApiResult<Json<EndUsers>> {
    Ok(Json(namespace.end_users(&backend, &page).await?))
}

/// With an app's key: shows an end user, with the state of each grant.
#[utoipa::path(get, path = "/app/users/{user}", responses((status = 200, body = EndUser)))]
async fn app_show_user(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path(user): Path<String>,
) -> ApiResult<Json<EndUser>> {
    Ok(Json(namespace.end_user(&backend, &user).await?))
}

/// With an app's key: ends an end user's tokens, grants, approvals and kept files.
#[utoipa::path(delete, path = "/app/users/{user}", responses((status = 204)))]
async fn app_remove_user(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path(user): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.remove_end_user(&backend, &user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// With an app's key: stores tokens or a key that the app holds for an end user. Nothing reads them back.
#[utoipa::path(put, path = "/app/users/{user}/grants/{connection}", request_body = ImportedGrant, responses((status = 204)))]
async fn app_import_grant(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path((user, connection)): Path<(String, String)>,
    Document(grant): Document<ImportedGrant>,
) -> ApiResult<StatusCode> {
    namespace.import_grant(&backend, (&user, &connection), grant).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// With an app's key: revokes one of an end user's grants.
#[utoipa::path(delete, path = "/app/users/{user}/grants/{connection}", responses((status = 204)))]
async fn app_revoke_grant(
    State(namespace): State<Namespace>,
    AppKey(backend): AppKey,
    Path((user, connection)): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    namespace.revoke_end_user_grant(&backend, &user, &connection).await?;
    Ok(StatusCode::NO_CONTENT)
}
