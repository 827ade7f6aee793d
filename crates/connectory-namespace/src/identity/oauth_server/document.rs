//! Clients whose id is the URL of a metadata document.
//!
//! The document is fetched at each sign-in. Many servers cannot reach it, and its client then has
//! no other way in. So the last good copy stands in for it. Without one, the client is trusted no
//! more than one that registered itself, and its codes go only to its own origin or to loopback.

use std::time::Duration;

use connectory_toolkit::{Transport, receive};
use http::StatusCode;
use http::header::ACCEPT;
use url::Url;

use super::client::{Client, ClientStatus, Row};
use super::redirect::RedirectUri;
use super::registration::{Metadata, drop_oldest};
use crate::store::{clock, to_json};
use crate::{Error, Namespace, Result};

const LARGEST_DOCUMENT_KIB: usize = 16;
const LONGEST_DOCUMENT_URL: usize = 512;
const DOCUMENT_TIMEOUT: Duration = Duration::from_secs(10);

enum Fetched {
    Document(Vec<u8>),
    /// Why it could not be had, which says nothing about the client.
    Unreachable(String),
}

pub(super) fn is_document_url(client_id: &str) -> bool {
    client_id.starts_with("https://") || client_id.starts_with("http://")
}

pub(super) fn check_document_url(url: &str) -> Result<Url> {
    let sound = Url::parse(url).ok().filter(|parsed| {
        let has_user = !parsed.username().is_empty() || parsed.password().is_some();
        parsed.as_str() == url && parsed.path() != "/" && parsed.fragment().is_none() && !has_user
    });
    let sound = sound.filter(|_| url.len() <= LONGEST_DOCUMENT_URL);
    sound.ok_or_else(|| unusable("its URL must be a plain one, with a path and no fragment"))
}

impl Namespace {
    /// `redirect_uri` is the one that the request names.
    pub(super) async fn client_of_document(
        &self,
        url: &str,
        redirect_uri: Option<&str>,
    ) -> Result<Client> {
        let parsed = check_document_url(url)?;
        let stored = Row::load(&mut *self.store.reader().await?, url).await?;
        let copy = match stored.map(Row::into_client).transpose()? {
            Some(client) if client.status == ClientStatus::Admin => return Ok(client),
            copy => copy,
        };
        let fetched = if self.lists_origin(url).await? {
            fetch(self.egress.open(DOCUMENT_TIMEOUT), url).await?
        } else {
            fetch(self.egress.public(), url).await?
        };
        match (fetched, copy) {
            (Fetched::Document(document), _) => {
                let client = read(url, &document)?;
                self.keep_copy(&client).await?;
                Ok(client)
            }
            (Fetched::Unreachable(_), Some(copy)) => Ok(copy),
            (Fetched::Unreachable(cause), None) => unchecked(&parsed, redirect_uri, &cause),
        }
    }

    async fn keep_copy(&self, client: &Client) -> Result<()> {
        let mut tx = self.store.begin().await?;
        sqlx::query(
            "INSERT INTO oauth_clients (id, name, redirect_uris, standing, created_at)
             VALUES ($1, $2, $3, 'document', $4)
             ON CONFLICT (id) DO UPDATE SET name = $2, redirect_uris = $3, created_at = $4
             WHERE oauth_clients.standing = 'document'",
        )
        .bind(&client.id)
        .bind(&client.name)
        .bind(to_json(&client.redirect_uris))
        .bind(clock::now())
        .execute(&mut *tx)
        .await?;
        drop_oldest(&mut tx, ClientStatus::Document).await?;
        Ok(tx.commit().await?)
    }
}

async fn fetch(transport: impl Transport, url: &str) -> Result<Fetched> {
    let request =
        http::Request::get(url).header(ACCEPT, "application/json").body(bytes::Bytes::new());
    let response = match transport.send(request.map_err(unusable)?).await {
        Ok(response) => response,
        Err(cause) => return Ok(Fetched::Unreachable(cause.to_string())),
    };
    let answered = format!("its host answered {}", response.status());
    match response.status() {
        StatusCode::OK => {}
        // Its publisher has withdrawn it.
        StatusCode::NOT_FOUND | StatusCode::GONE => return Err(unusable(answered)),
        _ => return Ok(Fetched::Unreachable(answered)),
    }
    match receive(response.into_body(), LARGEST_DOCUMENT_KIB << 10).await {
        Ok(body) if body.complete => Ok(Fetched::Document(body.bytes)),
        Ok(_) => Err(unusable(format!("it is over the limit of {LARGEST_DOCUMENT_KIB} KiB"))),
        Err(cause) => Ok(Fetched::Unreachable(cause.to_string())),
    }
}

fn read(url: &str, document: &[u8]) -> Result<Client> {
    let metadata = Metadata::parse(document)?;
    if metadata.client_id.as_deref() != Some(url) {
        return Err(unusable("its `client_id` is not its own URL"));
    }
    if !metadata.needs_no_secret() {
        return Err(unusable("its `token_endpoint_auth_method` is not `none`"));
    }
    Ok(metadata.into_client(url.to_owned(), ClientStatus::Document)?)
}

fn unchecked(url: &Url, redirect_uri: Option<&str>, cause: &str) -> Result<Client> {
    let own = redirect_uri.filter(|uri| {
        RedirectUri::parse(uri).is_ok_and(|uri| uri.is_loopback() || uri.has_origin_of(url))
    });
    let own = own.ok_or_else(|| {
        Error::invalid(format!(
            "The client's metadata document cannot be fetched ({cause}). An admin can register the \
             client with `connectory client register`, giving that URL as its id."
        ))
    })?;
    let name = url.host_str().unwrap_or_default();
    Ok(Client::new(url.to_string(), name, vec![own.to_owned()], ClientStatus::Unchecked)?)
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The client's metadata document cannot be used: {cause}"))
}
