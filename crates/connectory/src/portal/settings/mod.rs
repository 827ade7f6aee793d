//! Settings: a project's members, webhook and apps, and for admins projects, users and OAuth apps.

mod apps;
mod members;
mod oauth_apps;
mod projects;
mod users;
mod webhook;

use axum::Router;
use axum::routing::get;
use connectory_namespace::Namespace;

use super::paging::SHOW;

const ROLES: [(&str, &str); 3] =
    [("member", "Member"), ("approver", "Approver"), ("manager", "Manager")];

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/projects/{project}/members", get(members::show).post(members::change))
        .route("/projects/{project}/webhook", get(webhook::show).post(webhook::change))
        .route("/projects/{project}/apps", get(apps::list).post(apps::create))
        .route("/projects/{project}/apps/{name}", get(apps::show).post(apps::change))
        .route("/settings/projects", get(projects::show).post(projects::change))
        .route("/settings/users", get(users::show).post(users::change))
        .route("/settings/oauth-apps", get(oauth_apps::show).post(oauth_apps::change))
}

/// A list's path, at whichever page has this name.
fn showing(path: &str, name: &str) -> String {
    format!("{path}?{SHOW}={}", String::from_iter(form_urlencoded::byte_serialize(name.as_bytes())))
}
