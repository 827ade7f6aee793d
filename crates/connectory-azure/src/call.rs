//! One request to ARM: building it, sending it and reading its reply.

use std::fmt::Display;

use bytes::Bytes;
use connectory_toolkit::{
    Answer, Body, Credential, Effect, ErrorCode, Exchange, Request, ToolError, Upstream, receive,
};
use http::{HeaderValue, Method, Response, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Arm;
use crate::failure::{Failure, Permission};
use crate::resource_id::encoded;

/// The api-version of ARM's own types: groups, resource lists, providers and tags.
pub(crate) const RESOURCES_VERSION: &str = "2025-04-01";
pub(crate) const SUBSCRIPTIONS_VERSION: &str = "2022-12-01";
/// Only logs and metrics run larger, and those are never held whole.
const LARGEST_DOCUMENT: usize = 16 << 20;

pub(crate) struct Call {
    pub(crate) method: Method,
    pub(crate) url: String,
    pub(crate) headers: &'static [(&'static str, &'static str)],
    pub(crate) body: Option<Value>,
    pub(crate) effect: Effect,
    pub(crate) permission: Permission,
}

impl Call {
    pub(crate) fn get(arm: &Arm, path: &str, api_version: &str, permission: Permission) -> Self {
        let url = format!("{}{path}?api-version={}", arm.base(), encoded(api_version));
        Self::get_url(url, permission)
    }

    pub(crate) fn get_url(url: String, permission: Permission) -> Self {
        let (method, effect) = (Method::GET, Effect::Read);
        Self { method, url, headers: &[], body: None, effect, permission }
    }

    /// Adds a query parameter, if there is a value for it.
    pub(crate) fn with(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            self.url = format!("{}&{name}={}", self.url, encoded(&value.to_string()));
        }
        self
    }

    pub(crate) fn request(&self, credential: &Credential) -> Result<Request, ToolError> {
        let mut authorization = credential
            .expose(Credential::TOKEN)
            .and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok())
            .ok_or_else(|| {
                let message = "The credential holds no usable access token. Reconnect the account.";
                ToolError::new(ErrorCode::Unauthorized, message)
            })?;
        authorization.set_sensitive(true);
        let mut request = http::Request::builder()
            .method(&self.method)
            .uri(&self.url)
            .header(header::AUTHORIZATION, authorization)
            .header(header::ACCEPT, "application/json");
        for (name, value) in self.headers {
            request = request.header(*name, *value);
        }
        if self.body.is_some() {
            request = request.header(header::CONTENT_TYPE, "application/json");
        }
        let body = self.body.as_ref().map_or_else(Bytes::new, |body| body.to_string().into());
        request.body(body).map_err(|error| {
            ToolError::invalid_arguments(format!("The arguments make no valid request: {error}."))
        })
    }
}

/// A string literal of an OData `$filter`.
pub(crate) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// ARM, as one call of a tool reaches it.
#[derive(Clone, Copy)]
pub(crate) struct Client<'a> {
    pub(crate) arm: &'a Arm,
    pub(crate) upstream: &'a Upstream<'a>,
}

impl Client<'_> {
    /// For a caller that can recover from some of Azure's refusals.
    pub(crate) async fn attempt(
        self,
        call: &Call,
    ) -> Result<Result<Response<Body>, Failure>, ToolError> {
        let exchange = Exchange {
            effect: call.effect,
            rejects_credential: |response| Failure::of(response).is_dead_token(),
        };
        Ok(match self.upstream.send(exchange, |credential| call.request(credential)).await? {
            Answer::Success(response) if response.status().is_success() => Ok(response),
            Answer::Success(redirect) => Err(Failure::of(&redirect.map(|_| Bytes::new()))),
            Answer::Failure(response) => Err(Failure::of(&response)),
        })
    }

    pub(crate) async fn send(self, call: &Call) -> Result<Response<Body>, ToolError> {
        self.attempt(call).await?.map_err(|failure| failure.explain(call))
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(self, call: &Call) -> Result<T, ToolError> {
        document(self.send(call).await?).await
    }

    pub(crate) fn reply_limit(self) -> usize {
        self.upstream.max_reply_bytes
    }
}

/// The whole body of a reply, as JSON.
pub(crate) async fn document<T: DeserializeOwned>(reply: Response<Body>) -> Result<T, ToolError> {
    let received = receive(reply.into_body(), LARGEST_DOCUMENT)
        .await
        .map_err(|error| Exchange::new(Effect::Read).failed(error))?;
    if !received.complete {
        return Err(too_large(LARGEST_DOCUMENT));
    }
    parse(&received.bytes)
}

pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, ToolError> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    serde_json::from_slice(json).map_err(unrecognised)
}

pub(crate) fn unrecognised(reason: impl Display) -> ToolError {
    ToolError::upstream(format!("Azure's reply is not of the expected shape: {reason:.200}."))
}

pub(crate) fn too_large(limit: usize) -> ToolError {
    ToolError::upstream(format!("Azure's reply is over {} MiB. Ask for less.", limit >> 20))
}
