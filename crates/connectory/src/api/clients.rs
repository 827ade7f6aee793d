//! OAuth clients, and what users have authorised.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::Namespace;
use connectory_namespace::oauth_server::{
    AuthorizedClient, IssuedClient, NewClient, RegisteredClient,
};
use http::StatusCode;
use utoipa_axum::routes;

use super::keys::Whose;
use super::{ApiKey, ApiResult, Document, Query, Routes};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_authorized_clients))
        .routes(routes!(revoke_authorized_client))
        .routes(routes!(list_registered_clients, register_client))
        .routes(routes!(unregister_client))
}

/// Lists the clients that you have authorised, or for an admin everyone's.
#[utoipa::path(
    get, path = "/authorized-clients",
    params(Whose),
    responses((status = 200, body = Vec<AuthorizedClient>)),
)]
async fn list_authorized_clients(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Query(whose): Query<Whose>,
) -> ApiResult<Json<Vec<AuthorizedClient>>> {
    Ok(Json(namespace.clients_authorized_by(&person, whose.user.as_deref()).await?))
}

/// Ends an authorised client's tokens.
#[utoipa::path(delete, path = "/authorized-clients/{id}", responses((status = 204)))]
async fn revoke_authorized_client(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(id): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.revoke_authorized_client(&person, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the clients that an admin has registered, or that registered themselves and are in use.
#[utoipa::path(get, path = "/clients", responses((status = 200, body = Vec<RegisteredClient>)))]
async fn list_registered_clients(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<RegisteredClient>>> {
    Ok(Json(namespace.registered_clients(&person).await?))
}

/// Registers a client, and shows any secret this once.
#[utoipa::path(
    post, path = "/clients",
    request_body = NewClient,
    responses((status = 201, body = IssuedClient)),
)]
async fn register_client(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(new): Document<NewClient>,
) -> ApiResult<(StatusCode, Json<IssuedClient>)> {
    Ok((StatusCode::CREATED, Json(namespace.register_client(&person, new).await?)))
}

/// Removes a client, and ends its tokens for every user.
#[utoipa::path(delete, path = "/clients/{client_id}", responses((status = 204)))]
async fn unregister_client(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(client_id): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.unregister_client(&person, &client_id).await?;
    Ok(StatusCode::NO_CONTENT)
}
