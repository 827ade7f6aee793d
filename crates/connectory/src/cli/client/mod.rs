//! The CLI's way to a server.

mod route;

use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};

pub(super) use self::route::{Route, route};
use crate::data_dir::DataDir;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The stdio bridge has many requests in flight.
const IDLE_CONNECTIONS: usize = 32;

pub(crate) struct Client {
    url: String,
    key: String,
    /// Where the key was found, unless it was given.
    key_file: Option<PathBuf>,
    agent: Agent,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "Cannot reach a server at {url} ({cause}); start it with `connectory serve`, or set \
     CONNECTORY_URL."
)]
pub(super) struct Unreachable {
    url: String,
    cause: ureq::Error,
}

impl Client {
    /// `roots` are the certificate authorities to trust in place of the public ones.
    pub(crate) fn new(url: &str, key: &str, roots: Option<RootCerts>) -> Self {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider.into())
            .root_certs(roots.unwrap_or(RootCerts::WebPki));
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .tls_config(tls.build());
        if url.starts_with("http:") {
            // A proxy from the environment would see the key.
            config = config.proxy(None);
        }
        Self {
            url: url.trim_end_matches('/').to_owned(),
            key: key.to_owned(),
            key_file: None,
            agent: config.build().into(),
        }
    }

    pub(super) fn from_environment(data_dir: impl Fn() -> Result<DataDir>) -> Result<Self> {
        let url = server_url(&data_dir)?;
        if let Some(key) = variable("CONNECTORY_TOKEN") {
            return Self::with_trusted_roots(&url, &key);
        }
        // The admin's key goes only to the server that left it.
        let local =
            data_dir().ok().filter(|it| it.url().as_deref() == Some(url.trim_end_matches('/')));
        let key = local.as_ref().and_then(DataDir::admin_key);
        let key =
            key.with_context(|| format!("There is no key for {url}; set CONNECTORY_TOKEN."))?;
        let key_file = local.as_ref().map(DataDir::admin_key_file);
        Ok(Self { key_file, ..Self::with_trusted_roots(&url, &key)? })
    }

    /// Trusts the certificate authorities in `CONNECTORY_CA_FILE`, if that is set.
    pub(super) fn with_trusted_roots(url: &str, key: &str) -> Result<Self> {
        Ok(Self::new(url, key, variable("CONNECTORY_CA_FILE").as_deref().map(roots).transpose()?))
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }

    pub(super) fn get<T: DeserializeOwned>(&self, route: &Route) -> Result<T> {
        self.exchange(Method::GET, route, &[])
    }

    pub(super) fn delete(&self, route: &Route) -> Result<()> {
        self.exchange(Method::DELETE, route, &[])
    }

    pub(super) fn post<T: DeserializeOwned>(
        &self,
        route: &Route,
        body: &impl Serialize,
    ) -> Result<T> {
        self.exchange(Method::POST, route, &serde_json::to_vec(body)?)
    }

    pub(super) fn put<T: DeserializeOwned>(
        &self,
        route: &Route,
        body: &impl Serialize,
    ) -> Result<T> {
        self.exchange(Method::PUT, route, &serde_json::to_vec(body)?)
    }

    pub(super) fn patch<T: DeserializeOwned>(
        &self,
        route: &Route,
        body: &impl Serialize,
    ) -> Result<T> {
        self.exchange(Method::PATCH, route, &serde_json::to_vec(body)?)
    }

    /// For a path outside the REST API.
    pub(crate) fn post_to<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.exchange(Method::POST, &Route::outside(path), &serde_json::to_vec(body)?)
    }

    /// For a path outside the REST API.
    pub(super) fn get_from<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.exchange(Method::GET, &Route::outside(path), &[])
    }

    /// Posts someone else's message, and gives the reply whatever its status.
    pub(super) fn relay(
        &self,
        path: &str,
        headers: HeaderMap,
        body: &str,
    ) -> Result<Response<Body>> {
        self.run(Method::POST, path, headers, body.as_bytes())
    }

    /// Posts bytes as they are, and gives the reply as it arrives.
    pub(super) fn stream(
        &self,
        route: &Route,
        accept: &str,
        body: &[u8],
    ) -> Result<impl Read + use<>> {
        Ok(self.send(Method::POST, route, accept, body)?.into_body().into_reader())
    }

    pub(super) fn download(&self, route: &Route) -> Result<impl Read + use<>> {
        Ok(self.send(Method::GET, route, "*/*", &[])?.into_body().into_reader())
    }

    pub(super) fn upload<T: DeserializeOwned>(
        &self,
        route: &Route,
        media_type: &str,
        file: &std::fs::File,
    ) -> Result<T> {
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, media_type.try_into()?)]);
        let response = self.succeeded(self.run(Method::POST, &route.path, headers, file)?)?;
        Ok(serde_json::from_reader(response.into_body().into_reader())?)
    }

    fn exchange<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &Route,
        body: &[u8],
    ) -> Result<T> {
        let mut reply = Vec::new();
        let response = self.send(method, route, "application/json", body)?;
        response
            .into_body()
            .into_reader()
            .read_to_end(&mut reply)
            .context("The reply broke off")?;
        serde_json::from_slice(if reply.is_empty() { b"null" } else { &reply }).with_context(|| {
            format!("{} did not answer as this version of Connectory does", self.url)
        })
    }

    fn send(
        &self,
        method: Method,
        route: &Route,
        accept: &str,
        body: &[u8],
    ) -> Result<Response<Body>> {
        let mut headers = HeaderMap::from_iter([
            (
                header::CONTENT_TYPE,
                HeaderValue::from_str(route.body_type.as_deref().unwrap_or("application/json"))?,
            ),
            (header::ACCEPT, HeaderValue::from_str(accept)?),
        ]);
        if let Some(seen) = route.seen {
            headers.insert(header::IF_MATCH, format!("\"{seen}\"").try_into()?);
        }
        self.succeeded(self.run(method, &route.path, headers, body)?)
    }

    fn succeeded(&self, mut response: Response<Body>) -> Result<Response<Body>> {
        if response.status().is_success() {
            return Ok(response);
        }
        let failure: Option<serde_json::Value> =
            serde_json::from_reader(response.body_mut().as_reader()).ok();
        let message = failure.as_ref().and_then(|failure| failure["error"]["message"].as_str());
        match (message, &self.key_file) {
            (Some(message), Some(file)) if response.status() == StatusCode::UNAUTHORIZED => bail!(
                "{message} It is from {}; for a new one, delete that file and restart the server.",
                file.display()
            ),
            (Some(message), _) => bail!("{message}"),
            (None, _) => {
                bail!("{} answered {}. Is that Connectory's URL?", self.url, response.status())
            }
        }
    }

    fn run(
        &self,
        method: Method,
        path: &str,
        headers: HeaderMap,
        body: impl ureq::AsSendBody,
    ) -> Result<Response<Body>> {
        let url = &self.url;
        let mut request = http::Request::builder()
            .method(method)
            .uri(format!("{url}{path}"))
            .header(header::AUTHORIZATION, format!("Bearer {}", self.key))
            .body(body)
            .context("CONNECTORY_URL or CONNECTORY_TOKEN is malformed")?;
        request.headers_mut().extend(headers);
        Ok(self.agent.run(request).map_err(|cause| Unreachable { url: url.clone(), cause })?)
    }
}

/// `CONNECTORY_URL`, or else that of the server that last ran on the data directory.
pub(super) fn server_url(data_dir: impl Fn() -> Result<DataDir>) -> Result<String> {
    variable("CONNECTORY_URL").or_else(|| data_dir().ok()?.url()).with_context(|| {
        let place = data_dir().map(|it| format!(" in {}", it.path().display()));
        format!(
            "Found no server{}; start one with `connectory serve`, or set CONNECTORY_URL and \
             CONNECTORY_TOKEN.",
            place.unwrap_or_default()
        )
    })
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn roots(path: &str) -> Result<RootCerts> {
    let pem =
        std::fs::read(path).with_context(|| format!("Cannot read CONNECTORY_CA_FILE {path}"))?;
    let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(RootCerts::new_with_certs(&Vec::from_iter(certificates)))
}
