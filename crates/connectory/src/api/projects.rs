//! Projects, their members and their webhooks.

use axum::Json;
use axum::extract::{Path, State};
use connectory_namespace::{
    Member, Namespace, PresentRole, Project, ProjectDocument, Revision, Role, Saving, Webhook,
    WebhookDocument,
};
use http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::revision::{IfMatch, Tagged};
use super::{ApiKey, ApiResult, Document, Named, Routes};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Membership {
    role: Role,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(show_project, update_project, delete_project))
        .routes(routes!(list_members))
        .routes(routes!(set_member, remove_member))
        .routes(routes!(show_webhook, set_webhook, remove_webhook))
}

/// Lists your projects.
#[utoipa::path(get, path = "/projects", responses((status = 200, body = Vec<Project>)))]
async fn list_projects(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<Json<Vec<Project>>> {
    Ok(Json(namespace.projects(&person).await?))
}

/// Creates a project.
#[utoipa::path(
    post, path = "/projects",
    request_body = Named<ProjectDocument>,
    responses((status = 201, body = Project)),
)]
async fn create_project(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Document(new): Document<Named<ProjectDocument>>,
) -> ApiResult<(StatusCode, Json<Project>)> {
    Ok((
        StatusCode::CREATED,
        Json(namespace.save_project(&person, &new.name, &new.document, Saving::Create).await?),
    ))
}

/// Shows a project.
#[utoipa::path(get, path = "/projects/{project}", responses((status = 200, body = Project)))]
async fn show_project(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<Tagged<Project>> {
    let project = namespace.project(&person, &project).await?;
    Ok(Tagged(project.revision(), project))
}

/// Sets the tiers that a project may use.
#[utoipa::path(
    put, path = "/projects/{project}",
    params(IfMatch),
    request_body = ProjectDocument,
    responses((status = 200, body = Project)),
)]
async fn update_project(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
    IfMatch(seen): IfMatch,
    Document(document): Document<ProjectDocument>,
) -> ApiResult<Tagged<Project>> {
    let saved = namespace.save_project(&person, &project, &document, Saving::update(seen)).await?;
    Ok(Tagged(saved.revision(), saved))
}

/// Deletes an empty project.
#[utoipa::path(delete, path = "/projects/{project}", responses((status = 204)))]
async fn delete_project(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.delete_project(&person, &project).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists a project's members.
#[utoipa::path(
    get, path = "/projects/{project}/members",
    responses((status = 200, body = Vec<Member>)),
)]
async fn list_members(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<Json<Vec<Member>>> {
    Ok(Json(namespace.members(&person, &project).await?))
}

/// Gives a user a role in a project.
#[utoipa::path(
    put, path = "/projects/{project}/members/{user}",
    request_body = Membership,
    responses((status = 204)),
)]
async fn set_member(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, user)): Path<(String, String)>,
    Document(membership): Document<Membership>,
) -> ApiResult<StatusCode> {
    namespace.set_member(&person, (&project, &user), membership.role, PresentRole::Any).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Takes a user out of a project, with their grants in it.
#[utoipa::path(delete, path = "/projects/{project}/members/{user}", responses((status = 204)))]
async fn remove_member(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path((project, user)): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    namespace.remove_member(&person, &project, &user).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Shows where approvals are announced, if anywhere.
#[utoipa::path(
    get, path = "/projects/{project}/webhook",
    responses((status = 200, body = Option<Webhook>)),
)]
async fn show_webhook(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<Tagged<Option<Webhook>>> {
    let webhook = namespace.webhook(&person, &project).await?;
    Ok(Tagged(webhook.as_ref().map_or(Revision::ABSENT, |it| it.revision), webhook))
}

/// Sets where approvals are announced, and shows the signing secret this once.
#[utoipa::path(
    put, path = "/projects/{project}/webhook",
    params(IfMatch),
    request_body = WebhookDocument,
    responses((status = 200, body = Webhook)),
)]
async fn set_webhook(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
    IfMatch(seen): IfMatch,
    Document(document): Document<WebhookDocument>,
) -> ApiResult<Tagged<Webhook>> {
    let saved = namespace.set_webhook(&person, &project, &document, seen).await?;
    Ok(Tagged(saved.revision, saved))
}

/// Stops announcing approvals.
#[utoipa::path(delete, path = "/projects/{project}/webhook", responses((status = 204)))]
async fn remove_webhook(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
    Path(project): Path<String>,
) -> ApiResult<StatusCode> {
    namespace.remove_webhook(&person, &project).await?;
    Ok(StatusCode::NO_CONTENT)
}
