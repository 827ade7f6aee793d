//! What is added to each request after its action has built it: the connection's fixed headers, and
//! the address that came with the caller's grant. No kind of connector needs to know of either.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Body, Dialer, Meter, Origin, Preview, Request, Transport, TransportError,
};
use http::{HeaderMap, Response, Uri};

use super::headers::FixedHeaders;

#[derive(Clone, Copy)]
pub(crate) struct Amendments<'a> {
    pub(crate) headers: &'a FixedHeaders,
    /// The base URL that takes the place of a request's origin.
    pub(crate) address: Option<&'a str>,
}

pub(crate) struct Amending<'a> {
    amendments: Amendments<'a>,
    inner: &'a dyn Transport,
}

impl<'a> Amendments<'a> {
    pub(crate) fn over(self, inner: &'a dyn Transport) -> Amending<'a> {
        Amending { amendments: self, inner }
    }

    /// `preview` as it will really be sent.
    pub(crate) fn show(self, mut preview: Preview) -> Preview {
        if let Preview::Request(request) = &mut preview {
            // A URL that is too long is shown as it is, and refused when it is sent.
            self.amend(request, &self.headers.shown).ok();
        }
        preview
    }

    fn amend(
        self,
        request: &mut Request,
        headers: &HeaderMap,
    ) -> Result<(), http::uri::InvalidUri> {
        // A header that the action itself marks as a secret carries the caller's own credential.
        for (name, value) in headers {
            if !request.headers().get(name).is_some_and(http::HeaderValue::is_sensitive) {
                request.headers_mut().insert(name, value.clone());
            }
        }
        if let Some(base) = self.address {
            let rest = request.uri().path_and_query().map_or("", |rest| rest.as_str());
            *request.uri_mut() = Uri::try_from(format!("{base}{rest}"))?;
        }
        Ok(())
    }
}

impl Amending<'_> {
    /// A call with nothing to amend pays nothing.
    pub(crate) fn transport(&self) -> &dyn Transport {
        let Amendments { headers, address } = self.amendments;
        if headers.sent.is_empty() && address.is_none() { self.inner } else { self }
    }
}

#[async_trait]
impl Transport for Amending<'_> {
    async fn send(&self, mut request: Request) -> Result<Response<Body>, TransportError> {
        let amended = self.amendments.amend(&mut request, &self.amendments.headers.sent);
        amended
            .map_err(|error| TransportError::Refused(format!("The URL is not valid: {error}.")))?;
        self.inner.send(request).await
    }

    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        self.inner.dialer()
    }

    fn meter(&self) -> Option<Arc<dyn Meter>> {
        self.inner.meter()
    }
}

/// The base URL that a provider gave for one grant.
pub(crate) struct Address {
    pub(crate) base_url: String,
    /// The only one that the grant goes to.
    pub(crate) origin: [Origin; 1],
}

impl Address {
    pub(crate) fn new(base_url: &str) -> Option<Self> {
        Some(Self { origin: [Origin::of(base_url)?], base_url: base_url.to_owned() })
    }
}
