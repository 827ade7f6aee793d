//! The page on which a person lets a client act as them.

use askama::Template;
use axum::Router;
use axum::extract::{RawQuery, State};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use connectory_namespace::oauth_server::{
    AUTHORIZE_PATH, AuthorizeOutcome, AuthorizePrompt, Parameters, UserDecision,
};
use connectory_namespace::{Namespace, ServerKind};
use http::StatusCode;

use crate::portal::once::act_once;
use crate::portal::page::{Notice, Page, PageResult, with_protections};
use crate::portal::visitor::{NotSignedIn, SignedIn, Submitted};

#[derive(Template)]
#[template(path = "authorize.html")]
struct AuthorizePage {
    user: String,
    form_token: String,
    site: String,
    prompt: AuthorizePrompt,
}

pub(super) fn router(namespace: &Namespace) -> Router<Namespace> {
    Router::new()
        .route(AUTHORIZE_PATH, get(ask).post(answer))
        .route_layer(from_fn_with_state(namespace.clone(), act_once))
        .route_layer(map_response(with_protections))
}

async fn ask(
    State(namespace): State<Namespace>,
    visitor: Result<SignedIn, NotSignedIn>,
    RawQuery(query): RawQuery,
) -> PageResult<Response> {
    let query = Parameters::parse(query.unwrap_or_default().as_bytes());
    let person = visitor.as_ref().ok().map(|SignedIn(person)| person);
    Ok(match (namespace.authorize(person, &query).await?, visitor) {
        (AuthorizeOutcome::Return(url), _) => Redirect::to(&url).into_response(),
        (AuthorizeOutcome::Refuse(refusal), _) => {
            let onward = (format!("Return to {}", refusal.redirect_host), refusal.return_url);
            let message = format!("{} The client was given nothing.", refusal.reason);
            let notice = Notice::new("This client cannot be authorised", message);
            (StatusCode::BAD_REQUEST, Page(notice.leading_to(onward))).into_response()
        }
        (AuthorizeOutcome::Ask(prompt), Ok(SignedIn(person))) => {
            let (user, form_token) = (person.user().to_owned(), person.form_token()?);
            let site = namespace.public_url().to_owned();
            Page(AuthorizePage { user, form_token, site, prompt }).into_response()
        }
        (_, visitor) => visitor.map(drop).into_response(),
    })
}

async fn answer(
    State(namespace): State<Namespace>,
    Submitted { person, form }: Submitted,
) -> PageResult<Redirect> {
    let answer =
        if form.get("decision") == "deny" { UserDecision::Deny } else { UserDecision::Allow };
    let (ticket, server) = (form.get("request"), form.get("server"));
    Ok(Redirect::to(&namespace.answer_authorization(&person, ticket, answer, server).await?))
}
