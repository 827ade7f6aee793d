//! Plain HTTP to loopback, with no redirects followed and every reply kept.

use std::pin::Pin;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, Method, StatusCode};
use serde_json::Value;
use url::{Host, Url};

use crate::transcript::Transcript;
use crate::wait::PATIENCE;

/// Makes requests to whole URLs, or to paths under its base.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    bearer: Option<String>,
    transcript: Transcript,
}

impl Client {
    pub fn new(base: &str) -> Self {
        Self::recording(base, Transcript::default(), ClientBuilder::new())
    }

    pub(crate) fn recording(base: &str, transcript: Transcript, http: ClientBuilder) -> Self {
        // With no pool, a restarted server is never met on a dead connection.
        let http = http.pool_max_idle_per_host(0).no_proxy().redirect(Policy::none());
        let http = http.timeout(PATIENCE).build().expect("an HTTP client");
        Self { http, base: base.to_owned(), bearer: None, transcript }
    }

    #[must_use]
    pub fn with_bearer(&self, token: &str) -> Self {
        Self { bearer: Some(token.to_owned()), ..self.clone() }
    }

    pub fn get(&self, target: &str) -> Request {
        self.request("GET", target)
    }

    pub fn post(&self, target: &str) -> Request {
        self.request("POST", target)
    }

    pub fn put(&self, target: &str) -> Request {
        self.request("PUT", target)
    }

    pub fn delete(&self, target: &str) -> Request {
        self.request("DELETE", target)
    }

    pub fn request(&self, method: &str, target: &str) -> Request {
        let base = if target.starts_with('/') { self.base.as_str() } else { "" };
        let url = Url::parse(&format!("{base}{target}"));
        let url = url.unwrap_or_else(|error| panic!("{target:?} is no path or URL: {error}"));
        assert!(is_loopback(&url), "tests dial only loopback, not {url}");
        let inner = reqwest::Request::new(method.parse().expect("an HTTP method"), url);
        let request = Request { client: self.clone(), inner };
        match &self.bearer {
            Some(token) => request.header(AUTHORIZATION.as_str(), &format!("Bearer {token}")),
            None => request,
        }
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

/// Awaiting it sends it, and panics if no reply comes.
#[must_use = "a request is sent only when awaited"]
pub struct Request {
    client: Client,
    inner: reqwest::Request,
}

impl Request {
    /// Replaces any header of this name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let name: HeaderName = name.parse().expect("a header name");
        self.inner.headers_mut().insert(name, value.parse().expect("a header value"));
        self
    }

    pub fn without_header(mut self, name: &str) -> Self {
        self.inner.headers_mut().remove(name);
        self
    }

    pub fn basic_auth(self, user: &str, password: &str) -> Self {
        let pair = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.header(AUTHORIZATION.as_str(), &format!("Basic {pair}"))
    }

    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        *self.inner.body_mut() = Some(body.into().into());
        self.header(CONTENT_TYPE.as_str(), content_type)
    }

    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn form(self, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", body)
    }

    /// For a server that may be down, or die before it answers.
    pub async fn try_send(self) -> reqwest::Result<Reply> {
        let (method, url) = (self.inner.method().clone(), self.inner.url().clone());
        let place = format!("the reply to {method} {}", url.path());
        let response = self.client.http.execute(self.inner).await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = String::from_utf8_lossy(&response.bytes().await?).into_owned();
        self.client.transcript.keep(place, format!("{headers:?}\n{body}"));
        Ok(Reply { method, url, status, headers, body })
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = Pin<Box<dyn Future<Output = Reply> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.try_send().await.expect("a reply") })
    }
}

/// An HTTP reply, read whole. For a page, see also [`Reply::form`] and [`Reply::text`].
#[derive(Clone, Debug)]
pub struct Reply {
    pub(crate) method: Method,
    /// What was asked for.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    /// Panics unless the status is 2xx.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status.is_success(), "{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self}"))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Where a redirect leads.
    pub fn location(&self) -> Option<Url> {
        let location = self.header(LOCATION.as_str()).filter(|_| self.status.is_redirection())?;
        self.url.join(location).ok()
    }
}

impl std::fmt::Display for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} answered {}: {}", self.url, self.status, self.body)
    }
}
