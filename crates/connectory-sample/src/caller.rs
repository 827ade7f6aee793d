//! Who is calling. Each secret works only in the place that its kind belongs.

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Serialize;

use crate::service::{Service, State};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Auth {
    ApiKey,
    Bearer,
    Basic,
    Oauth2,
    ClientCredentials,
}

#[derive(Clone, Serialize)]
pub(crate) struct Caller {
    pub(crate) user: String,
    pub(crate) auth: Auth,
}

impl Caller {
    pub(crate) fn is(&self, user: &str, auth: Auth) -> bool {
        self.user == user && self.auth == auth
    }
}

impl FromRequestParts<Service> for Caller {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(
        request: &mut Parts,
        service: &Service,
    ) -> Result<Self, Self::Rejection> {
        let refusal = (StatusCode::UNAUTHORIZED, "The credential is missing, wrong or expired.");
        identify(&service.lock(), &request.headers).cloned().ok_or(refusal)
    }
}

fn identify<'a>(state: &'a State, headers: &HeaderMap) -> Option<&'a Caller> {
    if let Some(key) = headers.get("x-api-key") {
        return state.holder_of(key.to_str().ok()?).filter(|caller| caller.auth == Auth::ApiKey);
    }
    if let Some((user, password)) = basic_credentials(headers) {
        return state.holder_of(&password).filter(|caller| caller.is(&user, Auth::Basic));
    }
    let caller = state.holder_of(authorization(headers, "bearer")?)?;
    matches!(caller.auth, Auth::Bearer | Auth::Oauth2 | Auth::ClientCredentials).then_some(caller)
}

pub(crate) fn basic_credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let pair = BASE64_STANDARD.decode(authorization(headers, "basic")?).ok()?;
    let (user, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
    Some((user.to_owned(), password.to_owned()))
}

fn authorization<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then_some(value)
}
