//! Who is at the browser, and whether a form really came from one of our pages.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::response::{IntoResponse, Response};
use connectory_namespace::{Error, Namespace, Person};
use http::request::Parts;
use http::{HeaderMap, Method};

use super::cookies;
use super::page::PageError;
use super::params::Params;
use super::sign_in::invite_to_sign_in;
use crate::body::LARGEST_BODY;
use crate::request::Site;

/// The hidden field that every form of a signed-in page carries.
pub(super) const FORM_TOKEN: &str = "form_token";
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
    pub(crate) form: Params,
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
        let body = body.map_err(|_| Error::invalid("This form is too large."))?;
        let form = Params::within_limit(form_urlencoded::parse(&body))?;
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

fn not_signed_in() -> Error {
    Error::Unauthenticated("You are not signed in, so nothing was done.".into())
}

pub(super) async fn signed_in(namespace: &Namespace, headers: &HeaderMap) -> Result<Person, Error> {
    let sign_in = cookies::read(namespace, headers, SIGN_IN_COOKIE).ok_or_else(not_signed_in)?;
    match namespace.authenticate_browser(&sign_in).await {
        Err(Error::Unauthenticated(_)) => Err(not_signed_in()),
        outcome => outcome,
    }
}

/// An image or a script cannot go to a provider and come back.
fn is_navigation(parts: &Parts) -> bool {
    parts.method == Method::GET
        && parts.headers.get("sec-fetch-dest").is_none_or(|it| it == "document")
}

fn foreign_form() -> Error {
    Error::Forbidden(
        "This form did not come from Connectory's own page. Open the page again.".into(),
    )
}
