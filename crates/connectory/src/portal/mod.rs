//! The pages that people use. They are rendered on the server, and work without script.

mod approvals;
mod consent;
pub(crate) mod page;
mod sign_in;
pub(crate) mod visitor;

use axum::Router;
use axum::routing::get;
use connectory_namespace::{Error, Namespace};
use http::header;

use self::page::{Notice, Page, PageError};
use self::visitor::SignedIn;

pub(crate) fn router() -> Router<Namespace> {
    let style = ([(header::CONTENT_TYPE, "text/css")], include_str!("../../static/portal.css"));
    Router::new()
        .route("/", get(home))
        .route("/static/portal.css", get(style))
        .merge(approvals::router())
        .merge(consent::router())
        .merge(sign_in::router())
        .fallback(no_such_page)
        .layer(axum::middleware::map_response(page::with_protections))
}

async fn home(SignedIn(person): SignedIn) -> Page<Notice> {
    Page(Notice::new("You are signed in", format!("This browser acts as {}.", person.user())))
}

async fn no_such_page(_: SignedIn) -> PageError {
    Error::NotFound("There is no such page.".into()).into()
}
