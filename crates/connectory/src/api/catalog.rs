//! Browsing the catalog.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{
    ActionInputs, CatalogFilter, ConnectorDetail, ConnectorSummary, Namespace,
};
use connectory_toolkit::ActionSummary;
use http::StatusCode;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Query, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_connectors))
        .routes(routes!(show_connector, remove_connector))
        .routes(routes!(list_connector_actions))
        .routes(routes!(show_connector_action))
}

/// Lists or searches the catalog.
#[utoipa::path(
    get, path = "/catalog",
    params(CatalogFilter),
    responses((status = 200, body = Vec<ConnectorSummary>)),
)]
async fn list_connectors(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(filter): Query<CatalogFilter>,
) -> ApiResult<Json<Vec<Arc<ConnectorSummary>>>> {
    Ok(Json(namespace.connectors(&person, &filter).await?))
}

/// Shows a connector, with the ways to authenticate to it.
#[utoipa::path(get, path = "/catalog/{name}", responses((status = 200, body = ConnectorDetail)))]
async fn show_connector(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
) -> ApiResult<Json<ConnectorDetail>> {
    Ok(Json(namespace.connector(&person, &name).await?))
}

/// Removes a connector that no connection uses.
#[utoipa::path(delete, path = "/catalog/{name}", responses((status = 204)))]
async fn remove_connector(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.remove_connector(&person, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists a connector's actions, with their effects and whether they can run.
#[utoipa::path(
    get, path = "/catalog/{name}/actions",
    responses((status = 200, body = Vec<Object>)),
)]
async fn list_connector_actions(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
) -> ApiResult<Json<Vec<ActionSummary>>> {
    Ok(Json(namespace.connector_actions(&person, &name).await?))
}

/// Shows an action's arguments.
#[utoipa::path(
    get, path = "/catalog/{name}/actions/{action}",
    responses((status = 200, body = ActionInputs)),
)]
async fn show_connector_action(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((name, action)): Path<(String, String)>,
) -> ApiResult<Json<ActionInputs>> {
    Ok(Json(namespace.action_inputs(&person, &name, &action).await?))
}
