//! The pages that an app's end users see. None needs a sign-in, or leads to the portal.

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum_extra::extract::CookieJar;
use connectory_namespace::{
    Callback, END_USER_ATTEMPT_LIFETIME, EndUserRequest, EndUserStep, Error, Namespace,
};
use http::HeaderMap;

use super::consent::{refusal_of, typed_secrets};
use super::cookies;
use super::page::Page;
use super::params::Params;
use super::visitor::check_same_origin;
use crate::body::read_body;
use crate::request::status_of;

const LARGEST_FORM: usize = 128 << 10;

#[derive(Template)]
#[template(path = "end_user_consent.html")]
struct ConsentPage {
    link: String,
    asked: EndUserRequest,
    refusal: Option<String>,
    /// The refused form, of which no secret is shown.
    typed: Params,
}

#[derive(Template)]
#[template(path = "end_user_notice.html")]
struct Notice {
    title: &'static str,
    message: String,
    code: Option<String>,
}

struct Refused(http::StatusCode, String);

pub(super) fn router() -> Router<Namespace> {
    Router::new().route("/connect/{link}", get(show_request).post(answer))
}

async fn show_request(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
) -> Result<Page<ConsentPage>, Refused> {
    let asked = namespace.end_user_request(&link).await?;
    Ok(Page(ConsentPage { link, asked, refusal: None, typed: Params::default() }))
}

async fn answer(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refused> {
    check_same_origin(&namespace, &headers)?;
    let asked = namespace.end_user_request(&link).await?;
    let body = read_body(body, LARGEST_FORM, namespace.anonymous_share()).await;
    let form = Params::parse(&body.map_err(|(status, message)| Refused(status, message))?);
    if form.get("decision") == "decline" {
        let message = "Nothing was stored. You can close this page.".into();
        return Ok(match &asked.declined_url {
            Some(url) => Redirect::to(url).into_response(),
            None => Page(Notice { title: "Not connected", message, code: None }).into_response(),
        });
    }
    let typed = typed_secrets(&asked.request, &form);
    match namespace.end_user_consent(&link, form.get("consent_terms"), &typed).await {
        Ok(step) => Ok(onwards(&namespace, step)),
        Err(error) => ask_again(&namespace, link, &error, form).await,
    }
}

/// `path` is where the provider sent the browser back.
pub(super) async fn complete(
    namespace: &Namespace,
    path: &str,
    headers: &HeaderMap,
    callback: Callback,
) -> Response {
    let name = attempt_cookie(callback.end_users_state().unwrap_or_default());
    let Some(ticket) = &cookies::read(namespace, headers, &name) else {
        let message = "This consent is finished, or was started in another browser.";
        return Refused::from(Error::NotFound(message.into())).into_response();
    };
    let link = namespace.link_of_ticket(&callback, ticket);
    let page = match (namespace.complete_end_user_consent(path, callback, ticket).await, link) {
        (Ok(step), _) => Ok(onwards(namespace, step)),
        (Err(error), Some(link)) => ask_again(namespace, link, &error, Params::default()).await,
        (Err(error), None) => Err(error.into()),
    };
    let spent = cookies::removal(namespace, &name);
    (CookieJar::new().add(spent), page).into_response()
}

async fn ask_again(
    namespace: &Namespace,
    link: String,
    error: &Error,
    typed: Params,
) -> Result<Response, Refused> {
    let asked = namespace.end_user_request(&link).await?;
    let refusal = Some(refusal_of(&asked.request, error));
    let page = ConsentPage { link, asked, refusal, typed };
    Ok((status_of(error), Page(page)).into_response())
}

fn onwards(namespace: &Namespace, step: EndUserStep) -> Response {
    match step {
        EndUserStep::Authorize { url, state, ticket } => {
            let kept = cookies::make(
                namespace,
                &attempt_cookie(&state),
                &ticket,
                END_USER_ATTEMPT_LIFETIME,
            );
            (CookieJar::new().add(kept), Redirect::to(&url)).into_response()
        }
        EndUserStep::Return(url) => Redirect::to(&url).into_response(),
        EndUserStep::ShowCode { app_title, code } => {
            let message = format!(
                "Give this code to {app_title} yourself, within ten minutes. Never give it to a \
                 person: they could then act with your account."
            );
            Page(Notice { title: "One more step", message, code: Some(code) }).into_response()
        }
    }
}

/// One for each attempt, so that a second tab or click does not spoil the first.
fn attempt_cookie(state: &str) -> String {
    format!("connectory_{}", String::from_iter(state.chars().take(16)))
}

impl From<Error> for Refused {
    fn from(error: Error) -> Self {
        Self(status_of(&error), error.to_string())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let Self(status, message) = self;
        (status, Page(Notice { title: "That did not work", message, code: None })).into_response()
    }
}
