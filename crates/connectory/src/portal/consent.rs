//! The consent page, and where a provider sends the browser back.

use std::collections::BTreeMap;

use askama::Template;
use axum::Router;
use axum::extract::{FromRequestParts, Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use connectory_namespace::{
    Callback, ConsentRequest, ConsentStep, Consented, Error, Namespace, Person, Role, document,
};
use http::request::Parts;

use super::end_user;
use super::page::{Notice, Page, PageResult};
use super::params::Params;
use super::visitor::{SignedIn, Submitted};
use crate::request::status_of;

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage {
    link: String,
    user: String,
    form_token: String,
    request: ConsentRequest,
    refusal: Option<String>,
    /// The refused form, of which no secret is shown.
    typed: Params,
    /// The connection's form, for someone who may mend it.
    edit_path: Option<String>,
    /// The portal's page that led here.
    way_back: Option<String>,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/consent/{link}", get(show_request).post(answer))
        .route("/consent/{link}/renew", post(renew_link))
        .route("/consent/given", get(show_given))
        .route("/consent/declined", get(show_declined))
        .route("/oauth/callback", get(call_back))
        .route("/oauth/callback/{id}", get(call_back))
}

async fn show_request(
    State(namespace): State<Namespace>,
    SignedIn(person): SignedIn,
    Path(link): Path<String>,
) -> PageResult<Page<ConsentPage>> {
    Ok(Page(page(&namespace, &person, link).await?))
}

async fn answer(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
    Submitted { person, form }: Submitted,
) -> PageResult<Response> {
    if form.get("decision") == "decline" {
        let way_back = page(&namespace, &person, link).await.ok().and_then(|page| page.way_back);
        return Ok(Redirect::to(way_back.as_deref().unwrap_or("/consent/declined")).into_response());
    }
    let typed = typed_secrets(&namespace.consent_request(&person, &link).await?, &form);
    match namespace.consent(&person, &link, form.get("consent_terms"), &typed).await {
        Ok(ConsentStep::Authorize(url)) => Ok(Redirect::to(&url).into_response()),
        Ok(ConsentStep::Done(consented)) => Ok(onwards(&consented).into_response()),
        Err(error @ (Error::Invalid { .. } | Error::Upstream(_) | Error::Conflict(_))) => {
            Ok(ConsentPage { typed: form, ..page(&namespace, &person, link).await? }
                .refused(&error))
        }
        Err(error) => Err(error.into()),
    }
}

async fn renew_link(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
    Submitted { person, .. }: Submitted,
) -> PageResult<Redirect> {
    Ok(Redirect::to(&namespace.renew_consent_link(&person, &link).await?.url))
}

/// A provider has one address for us, whoever is consenting.
async fn call_back(State(namespace): State<Namespace>, mut parts: Parts) -> PageResult<Response> {
    let query = parts.uri.query().unwrap_or_default();
    let query = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
    let callback: Callback = document::parse_from(query)?;
    if callback.end_users_state().is_some() {
        return Ok(end_user::complete(&namespace, parts.uri.path(), &parts.headers, callback).await);
    }
    match SignedIn::from_request_parts(&mut parts, &namespace).await {
        Ok(SignedIn(person)) => complete(namespace, person, parts.uri.path(), callback).await,
        Err(not_signed_in) => Ok(not_signed_in.into_response()),
    }
}

async fn complete(
    namespace: Namespace,
    person: Person,
    path: &str,
    callback: Callback,
) -> PageResult<Response> {
    let link = namespace.link_of_callback(&callback).await?;
    let error = match namespace.complete_consent(&person, path, callback).await {
        Ok(consented) => return Ok(onwards(&consented).into_response()),
        Err(error) => error,
    };
    // The link has not been used up, so its page can say what went wrong and offer another try.
    let Some(link) = link else { return Err(error.into()) };
    let Ok(page) = page(&namespace, &person, link).await else { return Err(error.into()) };
    Ok(page.refused(&error))
}

async fn show_given(_: SignedIn) -> Page<Notice> {
    Page(Notice::new("Connected", "You can close this page and go back to your agent.".into()))
}

async fn show_declined(_: SignedIn) -> Page<Notice> {
    Page(Notice::new("Not connected", "Nothing was stored. You can close this page.".into()))
}

async fn page(namespace: &Namespace, person: &Person, link: String) -> PageResult<ConsentPage> {
    let request = namespace.consent_request(person, &link).await?;
    let (user, form_token) = (person.user().to_owned(), person.form_token()?);
    let ConsentRequest { project, connection, return_to, .. } = &request;
    let path = format!("/projects/{project}/connections/{connection}");
    let edit_path = person.has(Role::Manager, project).then(|| format!("{path}/edit"));
    let own = format!("{}{path}", namespace.public_url());
    let way_back = return_to.clone().filter(|url| url.starts_with(&own));
    let (refusal, typed) = (None, Params::default());
    Ok(ConsentPage { link, user, form_token, request, refusal, typed, edit_path, way_back })
}

impl ConsentPage {
    fn refused(self, error: &Error) -> Response {
        let refusal = Some(refusal_of(&self.request, error));
        (status_of(error), Page(Self { refusal, ..self })).into_response()
    }
}

/// Names the field that is to blame by its label.
pub(super) fn refusal_of(request: &ConsentRequest, error: &Error) -> String {
    let Error::Invalid { field: Some(place), message } = error else { return error.to_string() };
    let name = place.strip_prefix("secrets.");
    let blamed = request.fields.iter().find(|field| Some(field.name.as_str()) == name);
    blamed.map_or_else(|| message.clone(), |field| format!("{}: {message}", field.title))
}

pub(super) fn typed_secrets(
    request: &ConsentRequest,
    form: &Params,
) -> BTreeMap<String, document::Secret> {
    let names = request.fields.iter().map(|field| &field.name);
    names.map(|name| (name.clone(), form.get(name).to_owned().into())).collect()
}

fn onwards(consented: &Consented) -> Redirect {
    Redirect::to(consented.return_to.as_deref().unwrap_or("/consent/given"))
}
