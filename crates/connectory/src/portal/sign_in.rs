//! Signing in by a one-time link, and signing out.

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::response::Redirect;
use axum::routing::{get, post};
use axum_extra::extract::CookieJar;
use connectory_namespace::Namespace;
use http::HeaderMap;

use super::page::{Page, PageResult};
use super::visitor::{Submitted, check_same_origin, sign_in_cookie};

#[derive(Template)]
#[template(path = "sign_in_link.html")]
struct SignInLink {
    user: String,
    link: String,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/sign-in/{link}", get(show_link).post(use_link))
        .route("/sign-out", post(sign_out))
}

async fn show_link(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
) -> PageResult<Page<SignInLink>> {
    Ok(Page(SignInLink { user: namespace.sign_in_link_user(&link).await?, link }))
}

async fn use_link(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
    headers: HeaderMap,
) -> PageResult<(CookieJar, Redirect)> {
    // Otherwise another site could sign this browser in as someone else, to catch its consents.
    check_same_origin(&namespace, &headers)?;
    let cookie = sign_in_cookie(&namespace, &namespace.sign_in(&link).await?);
    Ok((CookieJar::new().add(cookie), Redirect::to("/")))
}

async fn sign_out(
    State(namespace): State<Namespace>,
    submitted: Submitted,
) -> PageResult<Redirect> {
    namespace.sign_out(&submitted.person).await?;
    Ok(Redirect::to("/"))
}
