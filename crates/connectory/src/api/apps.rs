//! Apps, as their project's managers see them.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{
    AppDocument, Application, EndUser, EndUserPage, EndUsers, IssuedAppKey, KeyRotation, Namespace,
    Saving,
};
use http::StatusCode;
use utoipa_axum::routes;

use super::revision::{IfMatch, Tagged};
use super::{ApiKey, ApiResult, Document, Named, Query, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_apps, create_app))
        .routes(routes!(show_app, update_app, delete_app))
        .routes(routes!(rotate_app_key))
        .routes(routes!(list_end_users))
        .routes(routes!(show_end_user, remove_end_user))
        .routes(routes!(revoke_end_user_grant))
}

fn tagged(app: Application) -> Tagged<Application> {
    Tagged(app.document.revision(), app)
}

/// Lists a project's apps.
#[utoipa::path(get, path = "/projects/{project}/apps", responses((status = 200, body = Vec<Application>)))]
async fn list_apps(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<Json<Vec<Application>>> {
    Ok(Json(namespace.applications(&person, &project).await?))
}

/// Creates an app, and shows its key this once.
#[utoipa::path(
    post, path = "/projects/{project}/apps",
    request_body = Named<AppDocument>,
    responses((status = 201, body = Application)),
)]
async fn create_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
    Document(new): Document<Named<AppDocument>>,
) -> ApiResult<(StatusCode, Tagged<Application>)> {
    let place = (&*project, &*new.name);
    let app = namespace.save_application(&person, place, new.document, Saving::Create).await?;
    Ok((StatusCode::CREATED, tagged(app)))
}

/// Shows an app.
#[utoipa::path(get, path = "/projects/{project}/apps/{name}", responses((status = 200, body = Application)))]
async fn show_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
) -> ApiResult<Tagged<Application>> {
    Ok(tagged(namespace.application(&person, (&project, &name)).await?))
}

/// Replaces an app's document.
#[utoipa::path(
    put, path = "/projects/{project}/apps/{name}",
    params(IfMatch),
    request_body = AppDocument,
    responses((status = 200, body = Application)),
)]
async fn update_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    IfMatch(seen): IfMatch,
    Document(document): Document<AppDocument>,
) -> ApiResult<Tagged<Application>> {
    let saving = Saving::update(seen);
    Ok(tagged(namespace.save_application(&person, (&project, &name), document, saving).await?))
}

/// Deletes an app, with its keys and its end users.
#[utoipa::path(delete, path = "/projects/{project}/apps/{name}", params(IfMatch), responses((status = 204)))]
async fn delete_app(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    IfMatch(seen): IfMatch,
) -> ApiResult<StatusCode> {
    namespace.delete_application(&person, (&project, &name), seen).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Gives an app a new key. The earlier ones work until the overlap has passed.
#[utoipa::path(
    post, path = "/projects/{project}/apps/{name}/keys",
    request_body = KeyRotation,
    responses((status = 201, body = IssuedAppKey)),
)]
async fn rotate_app_key(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Document(rotation): Document<KeyRotation>,
) -> ApiResult<(StatusCode, Json<IssuedAppKey>)> {
    let issued = namespace.rotate_app_key(&person, (&project, &name), &rotation).await?;
    Ok((StatusCode::CREATED, Json(issued)))
}

/// Lists an app's end users, a page at a time.
#[utoipa::path(
    get, path = "/projects/{project}/apps/{name}/users",
    params(EndUserPage),
    responses((status = 200, body = EndUsers)),
)]
async fn list_end_users(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name)): Path<(String, String)>,
    Query(page): Query<EndUserPage>,
) -> ApiResult<Json<EndUsers>> {
    let access = namespace.app_access(&person, (&project, &name)).await?;
    Ok(Json(namespace.end_users(&access, &page).await?))
}

/// Shows an end user, with the state of each grant.
#[utoipa::path(get, path = "/projects/{project}/apps/{name}/users/{user}", responses((status = 200, body = EndUser)))]
async fn show_end_user(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name, user)): Path<(String, String, String)>,
) -> ApiResult<Json<EndUser>> {
    let access = namespace.app_access(&person, (&project, &name)).await?;
    Ok(Json(namespace.end_user(&access, &user).await?))
}

/// Ends an end user's tokens, grants, approvals and kept files.
#[utoipa::path(delete, path = "/projects/{project}/apps/{name}/users/{user}", responses((status = 204)))]
async fn remove_end_user(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name, user)): Path<(String, String, String)>,
) -> ApiResult<StatusCode> {
    let access = namespace.app_access(&person, (&project, &name)).await?;
    namespace.remove_end_user(&access, &user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Revokes one of an end user's grants.
#[utoipa::path(
    delete, path = "/projects/{project}/apps/{name}/users/{user}/grants/{connection}",
    responses((status = 204)),
)]
async fn revoke_end_user_grant(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, name, user, connection)): Path<(String, String, String, String)>,
) -> ApiResult<StatusCode> {
    let access = namespace.app_access(&person, (&project, &name)).await?;
    namespace.revoke_end_user_grant(&access, &user, &connection).await?;
    Ok(StatusCode::NO_CONTENT)
}
