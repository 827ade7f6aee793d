//! Which redirects are followed, and what the next request may carry.

use std::borrow::Cow;

use bytes::Bytes;
use connectory_toolkit::{Effect, Request, StreamedBody, UrlSecrets, is_write};
use http::{HeaderMap, Method, Response, Uri, header};
use percent_encoding::percent_decode_str;
use url::Url;

const MOST_REDIRECTS: usize = 5;
/// A header or query parameter whose name has one of these in it is taken for a credential.
const SECRET_NAMES: [&str; 7] = ["auth", "cookie", "key", "pass", "secret", "sig", "token"];
/// A shorter value turns up in other URLs by chance.
const SHORTEST_SECRET: usize = 8;

/// A request, and the redirects that it has met.
pub(super) struct Trail {
    method: Method,
    /// A read's body, which a redirect may ask for again. A write's is never sent twice.
    body: Bytes,
    began_with_write: bool,
    is_streamed: bool,
    uri: Uri,
    headers: HeaderMap,
    url_secrets: UrlSecrets,
    visited: Vec<Url>,
}

impl Trail {
    pub(super) fn new(request: &Request) -> Self {
        Self {
            method: request.method().clone(),
            body: if is_write(request) { Bytes::new() } else { request.body().clone() },
            began_with_write: is_write(request),
            is_streamed: request.extensions().get::<StreamedBody>().is_some(),
            uri: request.uri().clone(),
            headers: request.headers().clone(),
            url_secrets: request.extensions().get().cloned().unwrap_or_default(),
            visited: Vec::new(),
        }
    }

    pub(super) fn began_with_write(&self) -> bool {
        self.began_with_write
    }

    /// The request that follows `response`, if it is a redirect that may be followed.
    pub(super) fn next<B>(&mut self, response: &Response<B>) -> Option<Request> {
        let is_sent_once = (self.began_with_write || self.is_streamed) && self.visited.is_empty();
        let is_followed = match response.status().as_u16() {
            303 => true,
            301 | 302 | 307 | 308 => !is_sent_once,
            _ => false,
        };
        if !is_followed || self.visited.len() == MOST_REDIRECTS {
            return None;
        }
        let start = Url::parse(&self.uri.to_string()).ok()?;
        let current = self.visited.last().unwrap_or(&start);
        let location = str::from_utf8(response.headers().get(header::LOCATION)?.as_bytes()).ok()?;
        let mut target = current.join(location).ok()?;
        if !matches!((current.scheme(), target.scheme()), (_, "https") | ("http", "http")) {
            return None;
        }
        target.set_username("").and(target.set_password(None)).ok()?;
        target.set_fragment(None);

        if matches!(response.status().as_u16(), 302 | 303) && self.method != Method::HEAD {
            (self.method, self.body) = (Method::GET, Bytes::new());
        }
        let mut request = Request::new(self.body.clone());
        *request.method_mut() = self.method.clone();
        if self.method != Method::GET {
            request.extensions_mut().insert(Effect::Read);
        }
        // A trail that has left its origin is steered by someone else, even if it comes back.
        if self.visited.iter().chain([&target]).all(|url| url.origin() == start.origin()) {
            *request.headers_mut() = self.headers.clone();
            if self.body.is_empty() {
                request.headers_mut().remove(header::CONTENT_TYPE);
            }
        } else if !self.body.is_empty() {
            // A body may hold a credential, or what was meant for this upstream alone.
            return None;
        } else {
            target = self.without_credentials(&start, target)?;
            for accept in self.headers.get_all(header::ACCEPT) {
                request.headers_mut().append(header::ACCEPT, accept.clone());
            }
        }
        *request.uri_mut() = target.as_str().parse().ok()?;
        self.visited.push(target);
        Some(request)
    }

    /// Drops the query pairs that echo a credential. The others keep their spelling, which
    /// may be signed. `None` if a credential is in a part of `target` that cannot be dropped.
    fn without_credentials(&self, start: &Url, mut target: Url) -> Option<Url> {
        let secrets = self.secrets(start);
        let shows_secret = |text: &str| {
            let decoded = percent_decode_str(text).decode_utf8_lossy();
            secrets.iter().any(|secret| text.contains(secret) || decoded.contains(secret))
        };
        let is_echo = |pair: &str| {
            let mut decoded = form_urlencoded::parse(pair.as_bytes());
            decoded.any(|pair| self.secret_pairs(start).any(|sent| sent == pair))
                || shows_secret(pair)
        };
        let pairs = target.query().into_iter().flat_map(|query| query.split('&'));
        let query = pairs.filter(|pair| !is_echo(pair)).collect::<Vec<_>>().join("&");
        target.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        (!shows_secret(target.as_str())).then_some(target)
    }

    fn secrets(&self, start: &Url) -> Vec<String> {
        let in_headers = self
            .headers
            .iter()
            .filter(|(name, value)| value.is_sensitive() || sounds_secret(name.as_str()))
            // The last word, after a scheme such as `Bearer`.
            .filter_map(|(_, value)| {
                Some(str::from_utf8(value.as_bytes()).ok()?.rsplit(' ').next()?.to_owned())
            });
        in_headers
            .chain(self.secret_pairs(start).map(|(_, value)| value.into_owned()))
            .chain(self.url_secrets.0.iter().cloned())
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .collect()
    }

    fn secret_pairs<'a>(
        &self,
        start: &'a Url,
    ) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        let UrlSecrets(known) = &self.url_secrets;
        start
            .query_pairs()
            .filter(|(name, value)| sounds_secret(name) || known.iter().any(|it| it == value))
    }
}

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.iter().any(|part| name.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trail() -> Trail {
        let request = http::Request::get(
            "https://api.example/path-secret/file?k=1&v=3&api_key=query%2Bsecret",
        )
        .extension(UrlSecrets(vec!["1".to_owned(), "path-secret".to_owned()]))
        .header("x-key", "clé-secrète".as_bytes())
        .header("authorization", "Bearer header-secret")
        .body(Bytes::new());
        Trail::new(&request.unwrap())
    }

    fn follow(trail: &mut Trail, location: &str) -> Option<Request> {
        trail.next(&Response::builder().status(302).header("location", location).body(()).unwrap())
    }

    #[test]
    fn another_origin_is_shown_no_credential_in_the_url() {
        let location = "https://me:pw@cdn.example/f?k=%31&v=3&c=cl%C3%A9-secr%C3%A8te&sig=a%2fb&api_key=query%2bsecret\
                        &back=%2Ffile%3Ft%3Dheader-secret&renamed=query+secret#part";
        let request = follow(&mut trail(), location).unwrap();
        assert_eq!(request.uri(), "https://cdn.example/f?v=3&sig=a%2fb");
        assert!(follow(&mut trail(), "https://cdn.example/header-secret/f").is_none());
        assert!(follow(&mut trail(), "https://cdn.example/path-secret/file").is_none());
    }

    #[test]
    fn only_a_secure_redirect_follows_a_secure_request() {
        for location in ["http://api.example/file", "file:///file", "ftp://api.example/"] {
            assert!(follow(&mut trail(), location).is_none(), "{location}");
        }
    }

    #[test]
    fn a_trail_that_returns_to_its_origin_does_not_regain_its_headers() {
        let mut trail = trail();
        assert_eq!(follow(&mut trail, "/moved").unwrap().headers().len(), 2);
        assert!(follow(&mut trail, "https://other.example/").unwrap().headers().is_empty());
        assert!(follow(&mut trail, "https://api.example/admin").unwrap().headers().is_empty());
    }
}
