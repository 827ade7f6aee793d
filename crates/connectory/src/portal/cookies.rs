//! The cookies that hold a secret: a sign-in, or an attempt that is away at a provider.

use std::time::Duration;

use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use connectory_namespace::Namespace;
use http::HeaderMap;

/// `Lax`, since the browser must be known when a provider sends it back.
pub(super) fn make(
    namespace: &Namespace,
    name: &str,
    value: &str,
    lifetime: Duration,
) -> Cookie<'static> {
    Cookie::build((full_name(namespace, name), value.to_owned()))
        .path("/")
        .http_only(true)
        .secure(is_https(namespace))
        .same_site(SameSite::Lax)
        .max_age(lifetime.try_into().unwrap_or_default())
        .build()
}

pub(super) fn removal(namespace: &Namespace, name: &str) -> Cookie<'static> {
    make(namespace, name, "", Duration::ZERO)
}

pub(super) fn read(namespace: &Namespace, headers: &HeaderMap, name: &str) -> Option<String> {
    Some(CookieJar::from_headers(headers).get(&full_name(namespace, name))?.value().to_owned())
}

/// The prefix keeps a sibling domain from planting a cookie of its own.
pub(super) fn full_name(namespace: &Namespace, name: &str) -> String {
    if is_https(namespace) { format!("__Host-{name}") } else { name.to_owned() }
}

fn is_https(namespace: &Namespace) -> bool {
    namespace.public_url().starts_with("https:")
}
