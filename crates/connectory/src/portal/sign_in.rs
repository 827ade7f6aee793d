//! Signing in, by a one-time link or through the company's provider, and signing out.

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, RawQuery, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum_extra::extract::CookieJar;
use connectory_namespace::oauth_server::{Allowance, Parameters};
use connectory_namespace::oidc_client::{ATTEMPT_LIFETIME, CALLBACK_PATH, is_own_path};
use connectory_namespace::{Error, Namespace, PlainToken, Result, SIGN_IN_LIFETIME, SignInOffer};
use http::{HeaderMap, StatusCode};

use super::cookies;
use super::page::{Page, PageResult};
use super::params::Params;
use super::visitor::{SIGN_IN_COOKIE, check_same_origin, signed_in};
use crate::body::read_body;

/// Followed by the attempt's state, so that several tabs can sign in at once.
const ATTEMPT_COOKIE: &str = "connectory-sso-";
/// Cookies travel with every request, and proxies limit their size.
const MOST_ATTEMPTS: usize = 3;
const LARGEST_SIGN_IN_FORM: usize = 1 << 20;
/// The page that a browser wanted, for when it has used a link.
const NEXT_COOKIE: &str = "connectory-next";
const SIGN_IN_PATH: &str = "/sign-in";
const SIGN_OUT_PATH: &str = "/sign-out";

/// Each one makes requests to the provider.
static CALLBACKS: Allowance = Allowance::new(500, 50);

#[derive(Template)]
#[template(path = "sign_in_link.html")]
struct SignInLink {
    offer: SignInOffer,
    link: String,
}

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    title: &'static str,
    has_sso: bool,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/sign-in/{link}", get(show_link).post(use_link))
        .route(SIGN_IN_PATH, get(start))
        .route(CALLBACK_PATH, get(return_from_provider))
        .route(SIGN_OUT_PATH, post(sign_out))
        .route("/signed-out", get(show_signed_out))
}

/// These forms begin and end a sign-in, and each comes to the same when it is sent again.
pub(super) fn needs_no_sign_in(path: &str) -> bool {
    path == SIGN_OUT_PATH || path.starts_with(SIGN_IN_PATH)
}

/// For a browser that has asked for the page at `path`, and is not signed in.
pub(super) async fn invite_to_sign_in(namespace: &Namespace, path: &str) -> Result<Response> {
    if namespace.has_sso().await? {
        let next = String::from_iter(form_urlencoded::byte_serialize(path.as_bytes()));
        // By the public URL, since the provider comes back there and needs the cookie.
        let url = format!("{}{SIGN_IN_PATH}?next={next}", namespace.public_url());
        return Ok(Redirect::to(&url).into_response());
    }
    let mut cookies = CookieJar::new();
    if path != "/" && is_own_path(path) {
        cookies = cookies.add(cookies::make(namespace, NEXT_COOKIE, path, ATTEMPT_LIFETIME));
    }
    let page = Page(SignInPage { title: "Sign in first", has_sso: false });
    Ok((StatusCode::UNAUTHORIZED, cookies, page).into_response())
}

async fn show_signed_out(State(namespace): State<Namespace>) -> PageResult<Page<SignInPage>> {
    Ok(Page(SignInPage { title: "You are signed out", has_sso: namespace.has_sso().await? }))
}

async fn show_link(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
) -> PageResult<Page<SignInLink>> {
    Ok(Page(SignInLink { offer: namespace.open_sign_in_link(&link).await?, link }))
}

async fn use_link(
    State(namespace): State<Namespace>,
    Path(link): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> PageResult<(CookieJar, Redirect)> {
    // Otherwise another site could sign this browser in as someone else, to catch its consents.
    check_same_origin(&namespace, &headers)?;
    let form =
        Params::parse(&read_body(body, LARGEST_SIGN_IN_FORM, namespace.anonymous_share()).await?);
    let secret = namespace.sign_in(&link, form.get("ticket")).await?;
    let next = cookies::read(&namespace, &headers, NEXT_COOKIE);
    // Browsers read what follows a second slash as a host.
    let next = next.filter(|next| is_own_path(next) && !next[1..].starts_with(['/', '\\']));
    let cookies = CookieJar::new().add(cookies::removal(&namespace, NEXT_COOKIE));
    Ok((with_sign_in(&namespace, cookies, &secret), Redirect::to(next.as_deref().unwrap_or("/"))))
}

/// Goes on to a link that has been pasted, or else to the provider.
async fn start(
    State(namespace): State<Namespace>,
    mut cookies: CookieJar,
    RawQuery(query): RawQuery,
) -> PageResult<(CookieJar, Redirect)> {
    let query = Params::parse(query.unwrap_or_default().as_bytes());
    if let Some(pasted) = query.text("link") {
        let link = pasted.rsplit('/').next().unwrap_or_default();
        namespace.open_sign_in_link(link).await?;
        return Ok((cookies, Redirect::to(&format!("{SIGN_IN_PATH}/{link}"))));
    }
    if !namespace.has_sso().await? {
        return Ok((cookies, Redirect::to("/")));
    }
    let redirect = namespace.start_sso(query.text("next").as_deref().unwrap_or("/")).await?;
    let prefix = cookies::full_name(&namespace, ATTEMPT_COOKIE);
    let states = cookies.iter().filter_map(|cookie| cookie.name().strip_prefix(&prefix));
    for state in Vec::from_iter(states.skip(MOST_ATTEMPTS - 1).map(str::to_owned)) {
        cookies = cookies.add(cookies::removal(&namespace, &attempt_cookie(&state)));
    }
    let name = attempt_cookie(&redirect.state);
    let cookies = cookies.add(cookies::make(&namespace, &name, &redirect.ticket, ATTEMPT_LIFETIME));
    Ok((cookies, Redirect::to(&redirect.url)))
}

async fn return_from_provider(
    State(namespace): State<Namespace>,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> PageResult<(CookieJar, Redirect)> {
    if !CALLBACKS.admit() {
        let message = "Too many people are signing in. Reload this page in a moment.".to_owned();
        return Err((StatusCode::TOO_MANY_REQUESTS, message).into());
    }
    let callback = Parameters::parse(query.unwrap_or_default().as_bytes());
    let mut name = String::new();
    let ticket_for = |state: &str| {
        name = attempt_cookie(state);
        cookies::read(&namespace, &headers, &name)
    };
    let arrival = namespace.complete_sso(&callback, ticket_for).await?;
    let cookies = CookieJar::new().add(cookies::removal(&namespace, &name));
    Ok((with_sign_in(&namespace, cookies, &arrival.sign_in), Redirect::to(&arrival.url)))
}

/// Ends at a page that is open to all, or the provider would sign the browser straight back in.
async fn sign_out(
    State(namespace): State<Namespace>,
    headers: HeaderMap,
) -> PageResult<(CookieJar, Redirect)> {
    // The form's token is not asked for, since its page may be from an earlier sign-in.
    check_same_origin(&namespace, &headers)?;
    match signed_in(&namespace, &headers).await {
        Err(Error::Unauthenticated(_)) => {}
        person => namespace.sign_out(&person?).await?,
    }
    let cookies = CookieJar::new().add(cookies::removal(&namespace, SIGN_IN_COOKIE));
    Ok((cookies, Redirect::to("/signed-out")))
}

fn attempt_cookie(state: &str) -> String {
    format!("{ATTEMPT_COOKIE}{state}")
}

fn with_sign_in(namespace: &Namespace, cookies: CookieJar, secret: &PlainToken) -> CookieJar {
    cookies.add(cookies::make(namespace, SIGN_IN_COOKIE, secret.expose(), SIGN_IN_LIFETIME))
}
