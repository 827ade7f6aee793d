//! Keys for Connectory itself.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{IssuedKey, Key, Namespace, NewKey};
use http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Document, Query, Routes};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// Only this user's.
    pub(super) user: Option<String>,
}

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_keys, create_key)).routes(routes!(revoke_key))
}

/// Lists your keys, or for an admin everyone's.
#[utoipa::path(get, path = "/keys", params(Whose), responses((status = 200, body = Vec<Key>)))]
async fn list_keys(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(whose): Query<Whose>,
) -> ApiResult<Json<Vec<Key>>> {
    Ok(Json(namespace.keys(&person, whose.user.as_deref()).await?))
}

/// Makes a key, and shows it this once.
#[utoipa::path(
    post, path = "/keys",
    request_body = NewKey,
    responses((status = 201, body = IssuedKey)),
)]
async fn create_key(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(new): Document<NewKey>,
) -> ApiResult<(StatusCode, Json<IssuedKey>)> {
    Ok((StatusCode::CREATED, Json(namespace.create_key(&person, &new).await?)))
}

/// Revokes a key.
#[utoipa::path(delete, path = "/keys/{id}", responses((status = 204)))]
async fn revoke_key(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.revoke_key(&person, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
