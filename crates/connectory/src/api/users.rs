//! The namespace's users.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{Link, Namespace, NewUser, User};
use http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{ApiKey, ApiResult, Document, Routes};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UserChange {
    admin: bool,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(show_self))
        .routes(routes!(list_users, add_user))
        .routes(routes!(show_user, update_user, remove_user))
        .routes(routes!(create_sign_in_link))
}

/// Shows the user whose key this is.
#[utoipa::path(get, path = "/me", responses((status = 200, body = User)))]
async fn show_self(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<User>> {
    Ok(Json(namespace.user(&person, person.user()).await?))
}

/// Lists every user.
#[utoipa::path(get, path = "/users", responses((status = 200, body = Vec<User>)))]
async fn list_users(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<User>>> {
    Ok(Json(namespace.users(&person).await?))
}

/// Adds a user, or gives one who exists a role.
#[utoipa::path(
    post, path = "/users",
    request_body = NewUser,
    responses((status = 201, body = User)),
)]
async fn add_user(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(new): Document<NewUser>,
) -> ApiResult<(StatusCode, Json<User>)> {
    Ok((StatusCode::CREATED, Json(namespace.add_user(&person, &new).await?)))
}

/// Shows a user and their roles.
#[utoipa::path(get, path = "/users/{name}", responses((status = 200, body = User)))]
async fn show_user(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
) -> ApiResult<Json<User>> {
    Ok(Json(namespace.user(&person, &name).await?))
}

/// Makes a user an admin, or no longer one.
#[utoipa::path(
    patch, path = "/users/{name}",
    request_body = UserChange,
    responses((status = 200, body = User)),
)]
async fn update_user(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
    Document(change): Document<UserChange>,
) -> ApiResult<Json<User>> {
    Ok(Json(namespace.set_admin(&person, &name, change.admin).await?))
}

/// Removes a user, with their sign-ins, keys, tokens and grants.
#[utoipa::path(delete, path = "/users/{name}", responses((status = 204)))]
async fn remove_user(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.remove_user(&person, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Makes a link that signs a browser in, once.
#[utoipa::path(post, path = "/users/{name}/sign-in-links", responses((status = 201, body = Link)))]
async fn create_sign_in_link(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(name): Path<String>,
) -> ApiResult<(StatusCode, Json<Link>)> {
    Ok((StatusCode::CREATED, Json(namespace.create_sign_in_link(&person, &name).await?)))
}
