//! Connections and their grants.

use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use connectory_namespace::{
    Connection, ConnectionDetail, ConnectionDocument, ConnectionTest, ConnectorUpdate,
    ConnectorVersion, Deleting, GrantSummary, Link, Namespace, Saving,
};
use connectory_toolkit::ActionSummary;
use http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::revision::{IfMatch, Tagged};
use super::{ApiKey, ApiResult, Document, Named, Query, Routes};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Update {
    /// Take the catalog's definition, or the remote server's tools, as they are now.
    #[serde(default)]
    accept_update: bool,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Delete {
    /// Even if a toolbox uses it.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Whose {
    /// You, unless given.
    user: Option<String>,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_connections, create_connection))
        .routes(routes!(show_connection, update_connection, delete_connection))
        .routes(routes!(list_offered_actions))
        .routes(routes!(diff_connection))
        .routes(routes!(test_connection))
        .routes(routes!(create_consent_link))
        .routes(routes!(revoke_grant))
        .routes(routes!(list_grants))
}

/// Lists a project's connections.
#[utoipa::path(
    get, path = "/projects/{project}/connections",
    responses((status = 200, body = Vec<Connection>)),
)]
async fn list_connections(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<Json<Vec<Connection>>> {
    Ok(Json(namespace.connections(&person, &project).await?))
}

/// Creates a connection.
#[utoipa::path(
    post, path = "/projects/{project}/connections",
    request_body = Named<ConnectionDocument>,
    responses((status = 201, body = ConnectionDetail)),
)]
async fn create_connection(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
    Document(new): Document<Named<ConnectionDocument>>,
) -> ApiResult<(StatusCode, Tagged<ConnectionDetail>)> {
    let (place, version) = ((&*project, &*new.name), ConnectorVersion::Latest);
    let saved = namespace.save_connection(&person, place, new.document, Saving::Create, version);
    Ok((StatusCode::CREATED, tagged(saved.await?)))
}

/// Shows a connection, without its secrets.
#[utoipa::path(
    get, path = "/projects/{project}/connections/{name}",
    responses((status = 200, body = ConnectionDetail)),
)]
async fn show_connection(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
) -> ApiResult<Tagged<ConnectionDetail>> {
    Ok(tagged(namespace.connection(&person, &project, &name).await?))
}

/// Replaces a connection's document.
#[utoipa::path(
    put, path = "/projects/{project}/connections/{name}",
    params(Update, IfMatch),
    request_body = ConnectionDocument,
    responses((status = 200, body = ConnectionDetail)),
)]
async fn update_connection(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(update): Query<Update>,
    IfMatch(seen): IfMatch,
    Document(document): Document<ConnectionDocument>,
) -> ApiResult<Tagged<ConnectionDetail>> {
    let version =
        if update.accept_update { ConnectorVersion::Latest } else { ConnectorVersion::Kept };
    let place = (&*project, &*name);
    let saved = namespace.save_connection(&person, place, document, Saving::update(seen), version);
    Ok(tagged(saved.await?))
}

/// Deletes a connection and its grants.
#[utoipa::path(
    delete, path = "/projects/{project}/connections/{name}",
    params(Delete, IfMatch),
    responses((status = 204)),
)]
async fn delete_connection(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(delete): Query<Delete>,
    IfMatch(seen): IfMatch,
) -> ApiResult<StatusCode> {
    let deleting = if delete.force { Deleting::Force } else { Deleting::IfUnused };
    namespace.delete_connection(&person, (&project, &name), deleting, seen).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the actions that a connection could select.
#[utoipa::path(
    get, path = "/projects/{project}/connections/{name}/actions",
    responses((status = 200, body = Vec<Object>)),
)]
async fn list_offered_actions(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
) -> ApiResult<Json<Vec<ActionSummary>>> {
    Ok(Json(namespace.offered_actions(&person, &project, &name).await?))
}

/// Shows what accepting the connector as it is now would change.
///
/// Give its `ETag` as the `If-Match` of the update, to accept nothing but what it shows.
#[utoipa::path(
    get, path = "/projects/{project}/connections/{name}/diff",
    responses((status = 200, body = ConnectorUpdate)),
)]
async fn diff_connection(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
) -> ApiResult<Response> {
    let update = namespace.connector_update(&person, (&project, &name), None).await?;
    Ok(match update.revision {
        Some(revision) => Tagged(revision, update).into_response(),
        None => Json(update).into_response(),
    })
}

/// Tries a connection with a read.
#[utoipa::path(
    post, path = "/projects/{project}/connections/{name}/test",
    responses((status = 200, body = ConnectionTest)),
)]
async fn test_connection(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
) -> ApiResult<Json<ConnectionTest>> {
    Ok(Json(namespace.test_connection(&person, &project, &name).await?))
}

/// Makes a link at which a user consents.
#[utoipa::path(
    post, path = "/projects/{project}/connections/{name}/consent-links",
    params(Whose),
    responses((status = 201, body = Link)),
)]
async fn create_consent_link(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(whose): Query<Whose>,
) -> ApiResult<(StatusCode, Json<Link>)> {
    Ok((
        StatusCode::CREATED,
        Json(
            namespace.consent_link(&person, (&project, &name), whose.user.as_deref(), None).await?,
        ),
    ))
}

/// Revokes a user's grant, or the shared one.
#[utoipa::path(
    delete, path = "/projects/{project}/connections/{name}/grant",
    params(Whose),
    responses((status = 204)),
)]
async fn revoke_grant(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(whose): Query<Whose>,
) -> ApiResult<StatusCode> {
    namespace.revoke_grant(&person, (&project, &name), whose.user.as_deref()).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists your own grants, or another user's in the projects that you manage.
#[utoipa::path(
    get, path = "/grants",
    params(Whose),
    responses((status = 200, body = Vec<GrantSummary>)),
)]
async fn list_grants(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(whose): Query<Whose>,
) -> ApiResult<Json<Vec<GrantSummary>>> {
    Ok(Json(namespace.grants(&person, whose.user.as_deref()).await?))
}

fn tagged(detail: ConnectionDetail) -> Tagged<ConnectionDetail> {
    Tagged(detail.revision, detail)
}
