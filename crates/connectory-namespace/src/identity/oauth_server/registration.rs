//! How a client introduces itself: by registering (RFC 7591), or by the URL of a metadata document.

use std::time::Duration;

use connectory_toolkit::{Transport, receive};
use http::StatusCode;
use http::header::ACCEPT;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::client::{Client, ClientStatus, new_secret};
use super::protocol::{AUTH_METHODS, ErrorCode, GRANT_TYPES, OauthResult};
use crate::vault::token;
use crate::{Error, Namespace, Result};

/// Past this the oldest go, so that a flood neither fills the database nor shuts others out.
const MOST_UNUSED: i64 = 5_000;
const LARGEST_DOCUMENT_KIB: usize = 16;
const LONGEST_DOCUMENT_URL: usize = 512;
const DOCUMENT_TIMEOUT: Duration = Duration::from_secs(10);

/// The part of a client's metadata that matters here. RFC 7591 has the rest ignored.
#[derive(Deserialize)]
struct Metadata {
    client_id: Option<String>,
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
    grant_types: Option<Vec<String>>,
    response_types: Option<Vec<String>>,
    token_endpoint_auth_method: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Metadata {
    fn parse(json: &[u8]) -> OauthResult<Self> {
        let refused = |message| ErrorCode::InvalidClientMetadata.because(message);
        let metadata: Self = serde_json::from_slice(json)
            .map_err(|_| refused("The client's metadata is not the JSON object of RFC 7591."))?;
        if lists(metadata.grant_types.as_deref(), "authorization_code") == Some(false)
            || lists(metadata.response_types.as_deref(), "code") == Some(false)
        {
            return Err(refused("A client must use the authorization code grant."));
        }
        Ok(metadata)
    }

    fn auth_method(&self) -> &str {
        self.token_endpoint_auth_method.as_deref().unwrap_or("none")
    }

    fn into_client(self, id: String, standing: ClientStatus) -> OauthResult<Client> {
        let name = self.client_name.as_deref().filter(|name| !name.trim().is_empty());
        Client::new(id, name.unwrap_or("Unnamed client"), self.redirect_uris, standing)
    }
}

fn lists(list: Option<&[String]>, wanted: &str) -> Option<bool> {
    list.map(|list| list.iter().any(|item| item == wanted))
}

pub(super) fn is_document_url(client_id: &str) -> bool {
    client_id.starts_with("https://") || client_id.starts_with("http://")
}

impl Namespace {
    /// Answers a dynamic registration, which anyone may make.
    pub async fn register_own_client(&self, metadata: &[u8]) -> OauthResult<Value> {
        let metadata = Metadata::parse(metadata)?;
        let method = AUTH_METHODS.into_iter().find(|method| *method == metadata.auth_method());
        let method = method.ok_or_else(|| {
            let known = AUTH_METHODS.join(", ");
            let message = format!("`token_endpoint_auth_method` must be one of {known}.");
            ErrorCode::InvalidClientMetadata.because(message)
        })?;
        let client = metadata.into_client(token::new_id(), ClientStatus::Unused)?;
        self.feed.check_reachable()?;
        let mut tx = self.store.begin().await?;
        let issued = client.insert(&mut tx, (method != "none").then(new_secret)).await?;
        sqlx::query(
            "DELETE FROM oauth_clients WHERE standing = 'unused' AND created_at <=
               (SELECT created_at FROM oauth_clients WHERE standing = 'unused'
                ORDER BY created_at DESC LIMIT 1 OFFSET $1)",
        )
        .bind(MOST_UNUSED)
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        let mut reply = json!({
            "client_id": client.id,
            "client_id_issued_at": issued.details.created_at.as_second(),
            "client_name": client.name,
            "redirect_uris": client.redirect_uris,
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        });
        if let Some(secret) = issued.client_secret {
            reply["client_secret"] = secret.into();
            reply["client_secret_expires_at"] = 0.into();
        }
        Ok(reply)
    }

    pub(super) async fn client_of_document(&self, url: &str) -> Result<Client> {
        let is_sound = Url::parse(url).is_ok_and(|parsed| {
            let has_user = !parsed.username().is_empty() || parsed.password().is_some();
            parsed.as_str() == url
                && parsed.path() != "/"
                && parsed.fragment().is_none()
                && !has_user
        });
        if !is_sound || url.len() > LONGEST_DOCUMENT_URL {
            return Err(unusable("its URL must be a plain one, with a path and no fragment"));
        }
        let document = if self.lists_origin(url).await? {
            fetch(self.egress.open(DOCUMENT_TIMEOUT), url).await?
        } else {
            fetch(self.egress.public(), url).await?
        };
        let metadata = Metadata::parse(&document)?;
        if metadata.client_id.as_deref() != Some(url) {
            return Err(unusable("its `client_id` is not its own URL"));
        }
        let alternatives = metadata.token_endpoint_auth_methods_supported.as_deref();
        if metadata.auth_method() != "none" && lists(alternatives, "none") != Some(true) {
            return Err(unusable("its `token_endpoint_auth_method` is not `none`"));
        }
        Ok(metadata.into_client(url.to_owned(), ClientStatus::Document)?)
    }
}

async fn fetch(transport: impl Transport, url: &str) -> Result<Vec<u8>> {
    let request =
        http::Request::get(url).header(ACCEPT, "application/json").body(bytes::Bytes::new());
    let response = transport.send(request.map_err(unusable)?).await.map_err(unusable)?;
    if response.status() != StatusCode::OK {
        return Err(unusable(format!("its host answered {}", response.status())));
    }
    let body = receive(response.into_body(), LARGEST_DOCUMENT_KIB << 10).await.map_err(unusable)?;
    let too_large = || unusable(format!("it is over the limit of {LARGEST_DOCUMENT_KIB} KiB"));
    body.complete.then_some(body.bytes).ok_or_else(too_large)
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The client's metadata document cannot be used: {cause}"))
}
