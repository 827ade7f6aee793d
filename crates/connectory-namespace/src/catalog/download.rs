//! Fetching a source that someone has named by its URL.

use std::time::Duration;

use bytes::Bytes;
use connectory_toolkit::{Transport, receive};

use crate::{Error, Namespace, Result};

/// microsoft/PowerPlatformConnectors, at the commit that the documented coverage was measured on.
pub const PUBLIC_CATALOG_URL: &str =
    "https://codeload.github.com/microsoft/PowerPlatformConnectors/tar.gz/8bff86ea";

const TIMEOUT: Duration = Duration::from_secs(15 * 60);

impl Namespace {
    /// The file's name and bytes. Messages leave the URL's query out, since it may hold a token.
    pub(super) async fn download(&self, address: &str, limit: usize) -> Result<(String, Bytes)> {
        let not_http = || Error::in_field("url", "Give an http or https URL.");
        let mut url = url::Url::parse(address).map_err(|_| not_http())?;
        url.set_fragment(None);
        let host = url.host_str().ok_or_else(not_http)?;
        let request =
            http::Request::get(url.as_str()).body(Bytes::new()).map_err(|_| not_http())?;
        let failed = |cause: &dyn std::fmt::Display| {
            Error::Upstream(format!("Cannot download {host}{}: {cause}", url.path()))
        };
        let response = self.egress.open(TIMEOUT).send(request).await.map_err(|it| failed(&it))?;
        if !response.status().is_success() {
            return Err(failed(&format_args!("it answered {}.", response.status())));
        }

        let received = receive(response.into_body(), limit).await.map_err(|it| failed(&it))?;
        if !received.complete {
            return Err(failed(&format_args!("it is over the limit of {} MiB.", limit >> 20)));
        }
        let file_name = url.path_segments().and_then(|mut path| path.rfind(|it| !it.is_empty()));
        Ok((file_name.unwrap_or(host).to_owned(), received.bytes.into()))
    }
}
