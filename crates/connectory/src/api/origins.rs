//! The origins that an admin lists, for browser-based clients.

use axum::Json;
use axum::extract::State;
use connectory_namespace::Namespace;
use connectory_namespace::origins::ListedOrigin;
use http::StatusCode;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Document, Query, Routes};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_origins, add_origin, remove_origin))
}

/// Lists the origins whose pages may call MCP URLs.
#[utoipa::path(get, path = "/origins", responses((status = 200, body = Vec<ListedOrigin>)))]
async fn list_origins(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<ListedOrigin>>> {
    Ok(Json(namespace.listed_origins(&person).await?))
}

/// Lists one more origin.
#[utoipa::path(
    post, path = "/origins",
    request_body = ListedOrigin,
    responses((status = 200, body = ListedOrigin)),
)]
async fn add_origin(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(new): Document<ListedOrigin>,
) -> ApiResult<Json<ListedOrigin>> {
    Ok(Json(namespace.add_origin(&person, &new.origin).await?))
}

/// Takes an origin off the list.
#[utoipa::path(delete, path = "/origins", params(ListedOrigin), responses((status = 204)))]
async fn remove_origin(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(listed): Query<ListedOrigin>,
) -> ApiResult<StatusCode> {
    namespace.remove_origin(&person, &listed.origin).await?;
    Ok(StatusCode::NO_CONTENT)
}
