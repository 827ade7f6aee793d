//! Fetching a source that someone has named by its URL.

use std::time::Duration;

use bytes::Bytes;
use connectory_toolkit::{Effect, Request, Transport, receive};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use url::Url;

use super::kinds::formats;
use crate::catalog::source;
use crate::threads::off_thread;
use crate::{Error, Namespace, Result};

/// microsoft/PowerPlatformConnectors, at the commit that the documented coverage was measured on.
pub const PUBLIC_CATALOG_URL: &str = "https://codeload.github.com/microsoft/PowerPlatformConnectors/tar.gz/8bff86eac6d04e939faee0de15298e911b118c21";

const TIMEOUT: Duration = Duration::from_secs(15 * 60);
const FAILURE_BYTES: usize = 64 * 1024;
const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// A source's URL, and perhaps the header that it takes to be let in. That is used once and not kept.
pub(super) struct Address {
    pub(super) url: Url,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Address {
    /// `header` is written `Name: value`.
    pub(super) fn new(url: &str, header: Option<&str>) -> Result<Self> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| url.has_host() && url.as_str().parse::<http::Uri>().is_ok());
        let mut url = url.ok_or_else(|| Error::in_field("url", "Give an http or https URL."))?;
        url.set_fragment(None);
        let parse = |line: &str| {
            let (name, value) = line.split_once(':')?;
            let mut value: HeaderValue = value.trim().parse().ok()?;
            value.set_sensitive(true);
            Some((name.trim().parse().ok()?, value))
        };
        let malformed = || Error::in_field("header", "Write the header as `Name: value`.");
        Ok(Self { url, header: header.map(|line| parse(line).ok_or_else(malformed)).transpose()? })
    }

    fn file_name(&self) -> &str {
        let last = self.url.path_segments().and_then(|mut path| path.rfind(|it| !it.is_empty()));
        last.or(self.url.host_str()).unwrap_or_default()
    }

    fn request(&self, body: Option<String>) -> Request {
        let mut request = Request::default();
        *request.uri_mut() = self.url.as_str().parse().expect("`new` has checked it");
        request.headers_mut().extend(self.header.clone());
        if let Some(body) = body {
            *request.method_mut() = Method::POST;
            *request.body_mut() = body.into();
            request.headers_mut().extend([(CONTENT_TYPE, JSON), (ACCEPT, JSON)]);
            request.extensions_mut().insert(Effect::Read);
        }
        request
    }

    /// Leaves the URL's query out, since it may hold a token.
    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        let host = self.url.host_str().unwrap_or_default();
        Error::Upstream(format!("Cannot download {host}{}: {cause}", self.url.path()))
    }
}

impl Namespace {
    /// The file's name and bytes. A URL that serves no definition may be an endpoint that can
    /// describe itself, so it is asked to.
    pub(super) async fn download(
        &self,
        address: &Address,
        limit: usize,
    ) -> Result<(String, Bytes)> {
        let name = address.file_name().to_owned();
        let (status, bytes) = self.fetch(address, None, limit).await?;
        let is_named_so = formats::is_endpoints_path(address.url.path());
        let may_be_endpoint = match status.as_u16() {
            _ if source::is_file_name(&name) => false,
            200..=299 => !source::is_source(&name, &bytes),
            400 | 405 | 406 | 415 | 422 => true,
            _ => is_named_so,
        };
        if may_be_endpoint {
            match self.ask_for_description(address, limit).await {
                Ok(definition) => return Ok((format!("{name}.json"), definition)),
                Err(error) if is_named_so => return Err(error),
                Err(_) => {}
            }
        }
        match status.is_success() {
            true => Ok((name, bytes)),
            false => Err(address.failed(format_args!("it answered {status}."))),
        }
    }

    async fn ask_for_description(&self, address: &Address, limit: usize) -> Result<Bytes> {
        let limit = limit.min(connectory_document::MAX_BYTES);
        let (status, bytes) =
            self.fetch(address, Some(formats::description_request()), limit).await?;
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let advice =
                "Give the header that it wants with `--header`, or add its schema as a file.";
            return Err(address.failed(format_args!("it answered {status}. {advice}")));
        }
        let url = address.url.clone();
        let described = off_thread(move || {
            let answer = connectory_document::read(".json", &bytes);
            formats::described(
                &url,
                &answer.map_err(|_| format!("it answered {status} with no schema."))?,
            )
        });
        Ok(described.await.map_err(|cause| address.failed(cause))?.to_string().into())
    }

    async fn fetch(
        &self,
        address: &Address,
        body: Option<String>,
        limit: usize,
    ) -> Result<(StatusCode, Bytes)> {
        let response = self.egress.open(TIMEOUT).send(address.request(body)).await;
        let (head, body) = response.map_err(|it| address.failed(it))?.into_parts();
        if !head.status.is_success() {
            let start = receive(body, FAILURE_BYTES).await.map(|received| received.bytes);
            return Ok((head.status, start.unwrap_or_default().into()));
        }
        let received = receive(body, limit).await;
        match received.map_err(|it| address.failed(it))? {
            whole if whole.complete => Ok((head.status, whole.bytes.into())),
            _ => Err(address.failed(format_args!("it is over the limit of {} MiB.", limit >> 20))),
        }
    }
}
