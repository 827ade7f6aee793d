//! Who is at the browser, and whether a form really came from one of our pages.

use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::response::{IntoResponse, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use connectory_namespace::{Error, Namespace, Person};
use http::request::Parts;
use http::{HeaderMap, Method};

use super::page::PageError;
use super::sign_in::invite_to_sign_in;
use crate::body::LARGEST_BODY;
use crate::request::Site;

/// The hidden field that every form of a signed-in page carries.
const FORM_TOKEN: &str = "form_token";
pub(super) const SIGN_IN_COOKIE: &str = "connectory";

pub(crate) struct SignedIn(pub(crate) Person);

/// What a visitor gets in place of a page that is for users.
pub(crate) enum NotSignedIn {
    /// To sign in, and then to come back.
    Invited(Box<Response>),
    Refused(PageError),
}

/// A form that a signed-in person has sent from one of our own pages.
pub(crate) struct Submitted {
    pub(crate) person: Person,
    pub(crate) form: Form,
}

pub(crate) struct Form(Vec<(String, String)>);

impl Form {
    pub(super) fn parse(body: &[u8]) -> Self {
        Self(form_urlencoded::parse(body).into_owned().collect())
    }

    /// Empty if the field is missing.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.fields().find(|(field, _)| *field == name).map_or("", |(_, value)| value)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl FromRequestParts<Namespace> for SignedIn {
    type Rejection = NotSignedIn;

    async fn from_request_parts(
        parts: &mut Parts,
        namespace: &Namespace,
    ) -> Result<Self, NotSignedIn> {
        match signed_in(namespace, &parts.headers).await {
            Err(Error::Unauthenticated(_)) if is_navigation(parts) => {
                let here = parts.uri.path_and_query().map_or("/", |here| here.as_str());
                Err(NotSignedIn::Invited(Box::new(invite_to_sign_in(namespace, here).await?)))
            }
            outcome => Ok(Self(outcome?)),
        }
    }
}

impl From<Error> for NotSignedIn {
    fn from(error: Error) -> Self {
        Self::Refused(error.into())
    }
}

impl IntoResponse for NotSignedIn {
    fn into_response(self) -> Response {
        match self {
            Self::Invited(response) => *response,
            Self::Refused(error) => error.into_response(),
        }
    }
}

impl FromRequest<Namespace> for Submitted {
    type Rejection = PageError;

    async fn from_request(request: Request, namespace: &Namespace) -> Result<Self, PageError> {
        let (parts, body) = request.into_parts();
        // `once` has checked where it comes from, and waited for the body.
        let person = signed_in(namespace, &parts.headers).await?;
        let body = axum::body::to_bytes(body, LARGEST_BODY).await;
        let form = Form::parse(&body.map_err(|_| Error::invalid("This form is too large."))?);
        person.check_form_token(form.get(FORM_TOKEN))?;
        Ok(Self { person, form })
    }
}

/// Browsers say where a request comes from, and pages cannot make them lie.
pub(crate) fn check_same_origin(namespace: &Namespace, headers: &HeaderMap) -> Result<(), Error> {
    let is_own_site =
        headers.get("sec-fetch-site").is_none_or(|it| it == "same-origin" || it == "none");
    let is_own = is_own_site && Site::new(namespace.public_url()).is_own_origin(headers);
    is_own.then_some(()).ok_or_else(foreign_form)
}

/// `Lax`, since the browser must be known when a provider sends it back.
pub(super) fn cookie(
    namespace: &Namespace,
    name: &str,
    value: &str,
    lifetime: Duration,
) -> Cookie<'static> {
    Cookie::build((cookie_name(namespace, name), value.to_owned()))
        .path("/")
        .http_only(true)
        .secure(is_https(namespace))
        .same_site(SameSite::Lax)
        .max_age(lifetime.try_into().unwrap_or_default())
        .build()
}

/// The prefix keeps a sibling domain from planting a cookie of its own.
pub(super) fn cookie_name(namespace: &Namespace, name: &str) -> String {
    if is_https(namespace) { format!("__Host-{name}") } else { name.to_owned() }
}

fn how_to_sign_in() -> Error {
    Error::Unauthenticated("You are not signed in, so nothing was done.".into())
}

pub(super) async fn signed_in(namespace: &Namespace, headers: &HeaderMap) -> Result<Person, Error> {
    let cookies = CookieJar::from_headers(headers);
    let sign_in = cookies.get(&cookie_name(namespace, SIGN_IN_COOKIE)).map(Cookie::value);
    match namespace.authenticate_browser(sign_in.ok_or_else(how_to_sign_in)?).await {
        Err(Error::Unauthenticated(_)) => Err(how_to_sign_in()),
        outcome => outcome,
    }
}

/// An image or a script cannot go to a provider and come back.
fn is_navigation(parts: &Parts) -> bool {
    parts.method == Method::GET
        && parts.headers.get("sec-fetch-dest").is_none_or(|it| it == "document")
}

fn is_https(namespace: &Namespace) -> bool {
    namespace.public_url().starts_with("https:")
}

fn foreign_form() -> Error {
    Error::Forbidden(
        "This form did not come from Connectory's own page. Open the page again.".into(),
    )
}
