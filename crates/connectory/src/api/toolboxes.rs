//! Toolboxes and their versions.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{Namespace, Saving, ToolDiff, Toolbox, ToolboxDetail, ToolboxDocument};
use http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::revision::{IfMatch, Tagged};
use super::{ApiKey, ApiResult, Document, Named, Query, Routes};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct At {
    /// The promoted one unless given.
    version: Option<i64>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Between {
    /// The promoted version unless given, or the one before `to` if that is `to`.
    from: Option<i64>,
    /// The latest version unless given.
    to: Option<i64>,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_toolboxes, create_toolbox))
        .routes(routes!(show_toolbox, delete_toolbox))
        .routes(routes!(add_toolbox_version))
        .routes(routes!(promote_toolbox_version))
        .routes(routes!(diff_toolbox))
}

/// Lists a project's toolboxes.
#[utoipa::path(
    get, path = "/projects/{project}/toolboxes",
    responses((status = 200, body = Vec<Toolbox>)),
)]
async fn list_toolboxes(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<Json<Vec<Toolbox>>> {
    Ok(Json(namespace.toolboxes(&person, &project).await?))
}

/// Creates a toolbox, and promotes its first version.
#[utoipa::path(
    post, path = "/projects/{project}/toolboxes",
    request_body = Named<ToolboxDocument>,
    responses((status = 201, body = ToolboxDetail)),
)]
async fn create_toolbox(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
    Document(new): Document<Named<ToolboxDocument>>,
) -> ApiResult<(StatusCode, Tagged<ToolboxDetail>)> {
    let made = namespace.save_toolbox(&person, (&project, &new.name), new.document, Saving::Create);
    Ok((StatusCode::CREATED, tagged(made.await?)))
}

/// Shows a toolbox at one of its versions.
#[utoipa::path(
    get, path = "/projects/{project}/toolboxes/{name}",
    params(At),
    responses((status = 200, body = ToolboxDetail)),
)]
async fn show_toolbox(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(at): Query<At>,
) -> ApiResult<Tagged<ToolboxDetail>> {
    Ok(tagged(namespace.toolbox(&person, &project, &name, at.version).await?))
}

/// Deletes a toolbox and all its versions.
#[utoipa::path(
    delete, path = "/projects/{project}/toolboxes/{name}",
    params(IfMatch),
    responses((status = 204)),
)]
async fn delete_toolbox(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    IfMatch(seen): IfMatch,
) -> ApiResult<StatusCode> {
    namespace.delete_toolbox(&person, (&project, &name), seen).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Makes a new version, without promoting it.
#[utoipa::path(
    post, path = "/projects/{project}/toolboxes/{name}/versions",
    params(IfMatch),
    request_body = ToolboxDocument,
    responses((status = 201, body = ToolboxDetail)),
)]
async fn add_toolbox_version(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    IfMatch(seen): IfMatch,
    Document(document): Document<ToolboxDocument>,
) -> ApiResult<(StatusCode, Tagged<ToolboxDetail>)> {
    let made = namespace.save_toolbox(&person, (&project, &name), document, Saving::update(seen));
    Ok((StatusCode::CREATED, tagged(made.await?)))
}

/// Makes the toolbox's plain URL serve this version.
#[utoipa::path(
    post, path = "/projects/{project}/toolboxes/{name}/versions/{version}/promote",
    params(IfMatch),
    responses((status = 200, body = ToolboxDetail)),
)]
async fn promote_toolbox_version(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name, version)): Path<(String, String, i64)>,
    IfMatch(seen): IfMatch,
) -> ApiResult<Tagged<ToolboxDetail>> {
    Ok(tagged(namespace.promote_toolbox(&person, (&project, &name), version, seen).await?))
}

/// Compares what two versions would serve now, tool by tool.
#[utoipa::path(
    get, path = "/projects/{project}/toolboxes/{name}/diff",
    params(Between),
    responses((status = 200, body = ToolDiff)),
)]
async fn diff_toolbox(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(between): Query<Between>,
) -> ApiResult<Json<ToolDiff>> {
    Ok(Json(namespace.diff_toolbox(&person, (&project, &name), between.from, between.to).await?))
}

fn tagged(detail: ToolboxDetail) -> Tagged<ToolboxDetail> {
    Tagged(detail.revision, detail)
}
