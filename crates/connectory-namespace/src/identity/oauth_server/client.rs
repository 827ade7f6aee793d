//! The clients that have a row, and how an admin adds and removes them.

use connectory_toolkit::visible;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::document::{check_document_url, is_document_url};
use super::protocol::{ErrorCode, OauthResult};
use super::redirect::RedirectUri;
use crate::document::names;
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::{Db, from_json, from_word, to_json};
use crate::vault::token::{self, PlainToken};
use crate::{Error, Namespace, Person, Result};

const LONGEST_NAME: usize = 200;
const MOST_REDIRECT_URIS: usize = 20;

/// A client's own account of itself, within our limits.
pub(super) struct Client {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) redirect_uris: Vec<String>,
    pub(super) status: ClientStatus,
}

/// Who vouches for a client, which decides how long its row is kept.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ClientStatus {
    /// It registered itself, and nobody has authorised it yet.
    Unused,
    Used,
    Admin,
    /// The host of its metadata document. Its row is the last good copy of that.
    Document,
    /// Nobody: its metadata document could not be fetched. It has no row.
    Unchecked,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewClient {
    pub name: String,
    pub redirect_uris: Vec<String>,
    /// Random unless given. It may be the URL of a metadata document, which is then never fetched.
    pub client_id: Option<String>,
    /// Whether it gets a secret, which it must then present.
    #[serde(default)]
    pub confidential: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct RegisteredClient {
    pub client_id: String,
    pub name: String,
    pub redirect_uris: Vec<String>,
    pub confidential: bool,
    /// False for one that registered itself.
    pub by_admin: bool,
    pub created_at: Timestamp,
}

/// The only time that a client's secret is shown.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct IssuedClient {
    pub client_secret: Option<String>,
    #[serde(flatten)]
    pub details: RegisteredClient,
}

#[derive(sqlx::FromRow)]
pub(super) struct Row {
    id: String,
    name: String,
    redirect_uris: String,
    pub(super) secret_hash: Option<String>,
    standing: String,
    created_at: i64,
}

impl ClientStatus {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Unused => "unused",
            Self::Used => "used",
            Self::Admin => "admin",
            Self::Document => "document",
            Self::Unchecked => "unchecked",
        }
    }
}

impl Client {
    pub(super) fn new(
        id: String,
        name: &str,
        redirect_uris: Vec<String>,
        status: ClientStatus,
    ) -> OauthResult<Self> {
        if !(1..=LONGEST_NAME).contains(&name.trim().len()) {
            let message = format!("A client's name is 1 to {LONGEST_NAME} bytes.");
            return Err(ErrorCode::InvalidClientMetadata.because(message));
        }
        if !(1..=MOST_REDIRECT_URIS).contains(&redirect_uris.len()) {
            let message = format!("A client has 1 to {MOST_REDIRECT_URIS} redirect URIs.");
            return Err(ErrorCode::InvalidRedirectUri.because(message));
        }
        redirect_uris.iter().try_for_each(|uri| RedirectUri::parse(uri).map(drop))?;
        Ok(Self { id, name: visible(&name.trim().replace('\n', " ")), redirect_uris, status })
    }

    pub(super) async fn insert(
        &self,
        db: &mut Db,
        secret: Option<PlainToken>,
    ) -> Result<IssuedClient> {
        let row: Option<Row> = sqlx::query_as(
            "INSERT INTO oauth_clients (id, name, redirect_uris, secret_hash, standing, created_at)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING *",
        )
        .bind(&self.id)
        .bind(&self.name)
        .bind(to_json(&self.redirect_uris))
        .bind(secret.as_ref().map(|secret| secret.hashed().stored()))
        .bind(self.status.as_str())
        .bind(clock::now())
        .fetch_optional(db)
        .await?;
        let taken = || Error::Conflict(format!("There is already a client `{}`.", self.id));
        let details = row.ok_or_else(taken)?.into_registered()?;
        Ok(IssuedClient { client_secret: secret.map(|it| it.expose().to_owned()), details })
    }
}

impl Row {
    pub(super) async fn load(db: &mut Db, id: &str) -> Result<Option<Self>> {
        let row = sqlx::query_as("SELECT * FROM oauth_clients WHERE id = $1").bind(id);
        Ok(row.fetch_optional(db).await?)
    }

    pub(super) async fn find(db: &mut Db, id: &str) -> OauthResult<Self> {
        Self::load(db, id).await?.ok_or_else(|| {
            ErrorCode::InvalidClient.because(
                "This client is not registered, or its registration has expired. Remove the \
                 server from the client, and add it again.",
            )
        })
    }

    pub(super) fn into_client(self) -> Result<Client> {
        let status = from_word(&self.standing)?;
        let redirect_uris = from_json(self.redirect_uris)?;
        Ok(Client { id: self.id, name: self.name, redirect_uris, status })
    }

    fn into_registered(self) -> Result<RegisteredClient> {
        Ok(RegisteredClient {
            client_id: self.id,
            name: self.name,
            redirect_uris: from_json(self.redirect_uris)?,
            confidential: self.secret_hash.is_some(),
            by_admin: self.standing == ClientStatus::Admin.as_str(),
            created_at: clock::timestamp(self.created_at),
        })
    }
}

pub(super) fn new_secret() -> PlainToken {
    PlainToken::generate("cty_client_")
}

impl Namespace {
    pub async fn register_client(&self, person: &Person, new: NewClient) -> Result<IssuedClient> {
        person.require_admin()?;
        let id = new.client_id.unwrap_or_else(token::new_id);
        let is_sound = if is_document_url(&id) {
            check_document_url(&id).is_ok() && !new.confidential
        } else {
            names::check_name("client", &id).is_ok()
        };
        if !is_sound {
            let message = "A client's id is a short run of letters, digits or `_.-`. One that has \
                           no secret may have the URL of its metadata document instead.";
            return Err(Error::in_field("client_id", message));
        }
        let client = Client::new(id, &new.name, new.redirect_uris, ClientStatus::Admin)?;
        let mut edit = self.edit(person).await?;
        let copy = sqlx::query("DELETE FROM oauth_clients WHERE id = $1 AND standing = 'document'");
        copy.bind(&client.id).execute(edit.db()).await?;
        let issued = client.insert(edit.db(), new.confidential.then(new_secret)).await?;
        edit.audit("", "client.register", &client.id).await?;
        edit.commit().await?;
        Ok(issued)
    }

    /// Leaves out those that registered themselves and that nobody has authorised.
    pub async fn registered_clients(&self, person: &Person) -> Result<Vec<RegisteredClient>> {
        person.require_admin()?;
        sqlx::query_as(
            "SELECT * FROM oauth_clients WHERE standing IN ('used', 'admin') ORDER BY created_at",
        )
        .fetch_all(self.store.readers())
        .await?
        .into_iter()
        .map(Row::into_registered)
        .collect()
    }

    /// Ends every user's authorisation of the client too.
    pub async fn unregister_client(&self, person: &Person, id: &str) -> Result<()> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        let mut removed = 0;
        for delete in [
            "DELETE FROM oauth_clients WHERE id = $1",
            "DELETE FROM authorizations WHERE client_id = $1",
        ] {
            removed += sqlx::query(delete).bind(id).execute(edit.db()).await?.rows_affected();
        }
        if removed == 0 {
            return Err(Error::NotFound("There is no client with that id.".into()));
        }
        edit.changed(Change::Everything);
        edit.audit("", "client.unregister", id).await?;
        edit.commit().await
    }
}
