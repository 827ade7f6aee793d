//! A client's own account of itself, and registering by it (RFC 7591).

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Client, ClientStatus, new_secret};
use super::protocol::{AUTH_METHODS, ErrorCode, GRANT_TYPES, OauthResult};
use crate::store::Db;
use crate::vault::token;
use crate::{Namespace, Result};

const MOST_UNVETTED: i64 = 5_000;

/// The part of a client's metadata that matters here. RFC 7591 has the rest ignored.
#[derive(Deserialize)]
pub(super) struct Metadata {
    pub(super) client_id: Option<String>,
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
    grant_types: Option<Vec<String>>,
    response_types: Option<Vec<String>>,
    token_endpoint_auth_method: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Metadata {
    pub(super) fn parse(json: &[u8]) -> OauthResult<Self> {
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

    pub(super) fn needs_no_secret(&self) -> bool {
        let alternatives = self.token_endpoint_auth_methods_supported.as_deref();
        self.auth_method() == "none" || lists(alternatives, "none") == Some(true)
    }

    pub(super) fn into_client(self, id: String, status: ClientStatus) -> OauthResult<Client> {
        let name = self.client_name.as_deref().filter(|name| !name.trim().is_empty());
        Client::new(id, name.unwrap_or("Unnamed client"), self.redirect_uris, status)
    }
}

fn lists(list: Option<&[String]>, wanted: &str) -> Option<bool> {
    list.map(|list| list.iter().any(|item| item == wanted))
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
        self.store.check_reachable()?;
        let mut tx = self.store.begin().await?;
        let issued = client.insert(&mut tx, (method != "none").then(new_secret)).await?;
        drop_oldest(&mut tx, ClientStatus::Unused).await?;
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
}

/// Keeps a flood of clients from filling the database, and from shutting others out.
pub(super) async fn drop_oldest(db: &mut Db, status: ClientStatus) -> Result<()> {
    let oldest = sqlx::query(
        "DELETE FROM oauth_clients WHERE standing = $1 AND created_at <=
           (SELECT created_at FROM oauth_clients WHERE standing = $1
            ORDER BY created_at DESC LIMIT 1 OFFSET $2)",
    );
    oldest.bind(status.as_str()).bind(MOST_UNVETTED).execute(db).await?;
    Ok(())
}
