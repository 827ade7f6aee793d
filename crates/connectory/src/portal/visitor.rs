//! Who is at the browser, and whether a form really came from one of our pages.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use connectory_namespace::{Error, Namespace, Person, PlainToken, SIGN_IN_LIFETIME};
use http::HeaderMap;
use http::request::Parts;

use super::page::PageError;
use crate::request::{LARGEST_BODY, Site, read_body};

/// The hidden field that every form of a signed-in page carries.
const FORM_TOKEN: &str = "form_token";

pub(crate) struct SignedIn(pub(crate) Person);

/// A form that a signed-in person has sent from one of our own pages.
pub(crate) struct Submitted {
    pub(crate) person: Person,
    pub(crate) form: Form,
}

pub(crate) struct Form(Vec<(String, String)>);

impl Form {
    /// Empty if the field is missing.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.fields().find(|(field, _)| *field == name).map_or("", |(_, value)| value)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl FromRequestParts<Namespace> for SignedIn {
    type Rejection = PageError;

    async fn from_request_parts(
        parts: &mut Parts,
        namespace: &Namespace,
    ) -> Result<Self, PageError> {
        let cookies = CookieJar::from_headers(&parts.headers);
        let sign_in = cookies.get(cookie_name(namespace)).map(Cookie::value);
        let signed_out = || {
            let message = "Open your sign-in link in this browser, then come back to this page. An \
                           admin makes one with `connectory user sign-in-link`.";
            Error::Unauthenticated(message.into())
        };
        match namespace.authenticate_browser(sign_in.ok_or_else(signed_out)?).await {
            Err(Error::Unauthenticated(_)) => Err(signed_out().into()),
            outcome => Ok(Self(outcome?)),
        }
    }
}

impl FromRequest<Namespace> for Submitted {
    type Rejection = PageError;

    async fn from_request(request: Request, namespace: &Namespace) -> Result<Self, PageError> {
        let (mut parts, body) = request.into_parts();
        check_same_origin(namespace, &parts.headers)?;
        let SignedIn(person) = SignedIn::from_request_parts(&mut parts, namespace).await?;
        let body = read_body(body, LARGEST_BODY).await?;
        let form = Form(form_urlencoded::parse(&body).into_owned().collect());
        if form.get(FORM_TOKEN) != person.form_token()? {
            return Err(foreign_form().into());
        }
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
pub(crate) fn sign_in_cookie(namespace: &Namespace, secret: &PlainToken) -> Cookie<'static> {
    Cookie::build((cookie_name(namespace), secret.expose().to_owned()))
        .path("/")
        .http_only(true)
        .secure(is_https(namespace))
        .same_site(SameSite::Lax)
        .max_age(SIGN_IN_LIFETIME.try_into().unwrap_or_default())
        .build()
}

/// The prefix keeps a sibling domain from planting a sign-in of its own.
fn cookie_name(namespace: &Namespace) -> &'static str {
    if is_https(namespace) { "__Host-connectory" } else { "connectory" }
}

fn is_https(namespace: &Namespace) -> bool {
    namespace.public_url().starts_with("https:")
}

fn foreign_form() -> Error {
    Error::Forbidden(
        "This form did not come from Connectory's own page. Open the page again.".into(),
    )
}
