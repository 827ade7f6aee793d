//! Company sign-in.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::Namespace;
use connectory_namespace::oidc_client::{Sso, SsoDocument, SsoIdentity};
use http::StatusCode;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Document, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(show_sso, set_sso, remove_sso))
        .routes(routes!(list_sso_identities))
        .routes(routes!(forget_sso_identity))
}

/// Shows the provider and who may sign in, without the client's secret.
#[utoipa::path(get, path = "/sso", responses((status = 200, body = Sso)))]
async fn show_sso(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Sso>> {
    Ok(Json(namespace.sso(&person).await?))
}

/// Sets the OpenID Connect provider, and who may sign in through it.
#[utoipa::path(put, path = "/sso", request_body = SsoDocument, responses((status = 200, body = Sso)))]
async fn set_sso(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(document): Document<SsoDocument>,
) -> ApiResult<Json<Sso>> {
    Ok(Json(namespace.set_sso(&person, document).await?))
}

/// Turns company sign-in off. Its users stay.
#[utoipa::path(delete, path = "/sso", responses((status = 204)))]
async fn remove_sso(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<StatusCode> {
    namespace.remove_sso(&person).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists who has signed in through a provider, and as which user.
#[utoipa::path(get, path = "/sso/identities", responses((status = 200, body = Vec<SsoIdentity>)))]
async fn list_sso_identities(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<SsoIdentity>>> {
    Ok(Json(namespace.sso_identities(&person).await?))
}

/// Forgets a subject, so that its next sign-in is judged as a first one.
#[utoipa::path(delete, path = "/sso/identities/{subject}", responses((status = 204)))]
async fn forget_sso_identity(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(subject): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.forget_sso_identity(&person, &subject).await?;
    Ok(StatusCode::NO_CONTENT)
}
