//! The pages that people use. They are rendered on the server, and work without script.
//!
//! Every form builds the same document that the REST API takes, and acts once however often it is
//! sent. Script only spares a reload, which keeps the content security policy strict and costs a round
//! trip for each step.

mod account;
mod activity;
mod agent_setup;
mod approvals;
mod arguments;
pub(crate) mod assets;
mod catalog;
mod chart;
mod connection;
mod consent;
mod cookies;
mod differences;
mod end_user;
mod explanation;
mod fields;
mod home;
mod logo;
pub(crate) mod once;
pub(crate) mod page;
mod paging;
mod params;
mod selection;
mod settings;
mod sign_in;
mod tool_table;
mod toolbox;
mod trial;
mod typed;
mod upload;
mod visit;
pub(crate) mod visitor;
mod words;

use axum::Router;
use connectory_namespace::{Error, Namespace};
use http::StatusCode;

use self::page::PageError;
use self::visitor::SignedIn;

pub(crate) fn router(namespace: &Namespace) -> Router<Namespace> {
    Router::new()
        .merge(account::router())
        .merge(activity::router())
        .merge(agent_setup::router())
        .merge(approvals::router())
        .merge(assets::router())
        .merge(catalog::router())
        .merge(connection::router())
        .merge(consent::router())
        .merge(home::router())
        .merge(selection::router())
        .merge(settings::router())
        .merge(sign_in::router())
        .merge(toolbox::router())
        .merge(trial::router())
        .route_layer(axum::middleware::map_response(visit::remember_project))
        .route_layer(axum::middleware::from_fn_with_state(namespace.clone(), once::act_once))
        .merge(end_user::router())
        .fallback(no_such_page)
        .method_not_allowed_fallback(no_page_to_open)
        .layer(axum::middleware::map_response(page::with_protections))
}

async fn no_such_page(_: SignedIn) -> PageError {
    Error::NotFound("There is no such page.".into()).into()
}

/// A browser that is restored, or whose address is entered again, asks for where a form was sent.
async fn no_page_to_open() -> PageError {
    let message = "This address takes only what its own form sends, so nothing was done.";
    (StatusCode::METHOD_NOT_ALLOWED, message.to_owned()).into()
}
