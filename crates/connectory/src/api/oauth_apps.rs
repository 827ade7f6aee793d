//! The namespace's OAuth apps.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{Error, Namespace, OauthApp, OauthAppDocument};
use http::StatusCode;
use utoipa_axum::routes;

use super::revision::{IfMatch, Tagged};
use super::{ApiKey, ApiResult, Document, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_oauth_apps)).routes(routes!(
        show_oauth_app,
        set_oauth_app,
        remove_oauth_app
    ))
}

/// Lists the OAuth apps, without their secrets.
#[utoipa::path(get, path = "/oauth-apps", responses((status = 200, body = Vec<OauthApp>)))]
async fn list_oauth_apps(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<OauthApp>>> {
    Ok(Json(namespace.oauth_apps(&person).await?))
}

/// Shows a connector's OAuth app, without its secret.
#[utoipa::path(get, path = "/oauth-apps/{connector}", responses((status = 200, body = OauthApp)))]
async fn show_oauth_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(connector): Path<String>,
) -> ApiResult<Tagged<OauthApp>> {
    let app = namespace.oauth_apps(&person).await?.into_iter().find(|it| it.connector == connector);
    let app = app.ok_or_else(|| Error::NotFound(format!("`{connector}` has no OAuth app.")))?;
    Ok(Tagged(app.revision(), app))
}

/// Sets the OAuth client that a connector's connections use unless they have their own.
#[utoipa::path(
    put, path = "/oauth-apps/{connector}",
    params(IfMatch),
    request_body = OauthAppDocument,
    responses((status = 200, body = OauthApp)),
)]
async fn set_oauth_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(connector): Path<String>,
    IfMatch(seen): IfMatch,
    Document(document): Document<OauthAppDocument>,
) -> ApiResult<Tagged<OauthApp>> {
    let app = namespace.set_oauth_app(&person, &connector, &document, seen).await?;
    Ok(Tagged(app.revision(), app))
}

/// Removes a connector's OAuth app.
#[utoipa::path(delete, path = "/oauth-apps/{connector}", responses((status = 204)))]
async fn remove_oauth_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(connector): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.remove_oauth_app(&person, &connector).await?;
    Ok(StatusCode::NO_CONTENT)
}
