//! The page on which a person lets a client act as them.

use askama::Template;
use axum::Router;
use axum::extract::{RawQuery, State};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use connectory_namespace::Namespace;
use connectory_namespace::oauth_server::{
    AUTHORIZE_PATH, AuthorizeOutcome, AuthorizePrompt, Parameters, UserDecision,
};

use crate::portal::once::act_once;
use crate::portal::page::{Page, PageResult, with_protections};
use crate::portal::visitor::{NotSignedIn, SignedIn, Submitted};

#[derive(Template)]
#[template(path = "authorize.html")]
struct AuthorizePage {
    user: String,
    form_token: String,
    server_url: String,
    question: AuthorizePrompt,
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
        (AuthorizeOutcome::Ask(question), Ok(SignedIn(person))) => {
            let (user, form_token) = (person.user().to_owned(), person.form_token()?);
            let server_url = namespace.server_url(&question.server);
            Page(AuthorizePage { user, form_token, server_url, question }).into_response()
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
    Ok(Redirect::to(&namespace.answer_authorization(&person, form.get("request"), answer).await?))
}
