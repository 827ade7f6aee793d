//! Which provider the namespace trusts, and whom it lets in.

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::rules::SsoRule;
use super::{CALLBACK_PATH, provider};
use crate::audit::{Kind, Record};
use crate::document::{Secret, Text, or_empty};
use crate::identity::project_exists;
use crate::store::{from_json, to_json};
use crate::vault::Table;
use crate::{Error, Namespace, Person, Result};

/// The `id` of the table's one row.
const ROW: &str = "provider";

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SsoDocument {
    /// The URL before `/.well-known/openid-configuration`.
    pub issuer: String,
    pub client_id: Text,
    pub client_secret: Option<Secret>,
    /// Besides `openid`. By default `email`, `profile`, and `groups` if it is needed and offered.
    pub scopes: Option<Vec<String>>,
    /// `groups` by default. Dots lead into an object.
    pub groups_claim: Option<String>,
    /// What new users are named by. By default a verified `email`, else `preferred_username`.
    pub name_claim: Option<String>,
    /// Nobody gets in who matches none of these.
    #[serde(default, deserialize_with = "or_empty")]
    pub allow: Vec<SsoRule>,
}

/// The settings in force, without the client's secret.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Sso {
    pub issuer: String,
    pub client_id: String,
    /// To register with the provider.
    pub redirect_uri: String,
    pub scopes: Vec<String>,
    pub groups_claim: String,
    pub name_claim: Option<String>,
    pub allow: Vec<SsoRule>,
}

pub(super) struct StoredSso {
    pub(super) sso: Sso,
    /// Kept from discovery, so that a visitor who is not signed in causes no request.
    pub(super) authorize_url: Url,
    sealed: Vec<u8>,
}

impl Sso {
    pub(super) fn uses_addresses(&self) -> bool {
        self.allow.iter().any(|rule| rule.email.is_some() || rule.domain.is_some())
    }

    pub(super) fn uses_groups(&self) -> bool {
        self.allow.iter().any(|rule| rule.group.is_some())
    }
}

impl Namespace {
    /// Replaces all earlier settings, once the provider has been discovered.
    pub async fn set_sso(&self, person: &Person, document: SsoDocument) -> Result<Sso> {
        person.require_admin()?;
        if document.client_id.0.trim().is_empty() {
            return Err(Error::in_field("client_id", "It is empty."));
        }
        self.check_rules(&document.allow).await?;
        let discovered = provider::discover(&self.egress, &document.issuer).await?;
        let mut sso = Sso {
            issuer: discovered.issuer,
            client_id: document.client_id.0.trim().to_owned(),
            redirect_uri: self.sso_redirect_uri(),
            scopes: vec!["email".into(), "profile".into()],
            groups_claim: document.groups_claim.unwrap_or_else(|| "groups".into()),
            name_claim: document.name_claim,
            allow: document.allow,
        };
        match document.scopes {
            Some(scopes) => sso.scopes = scopes.into_iter().filter(|it| it != "openid").collect(),
            None if sso.uses_groups() && discovered.offers_groups => {
                sso.scopes.push("groups".into());
            }
            None => {}
        }
        let secret = document.client_secret.as_ref().map(Secret::expose);
        let sealed = self.vault.seal(Table::Sso, ROW, &secret).await?;
        let mut edit = self.edit(person).await?;
        sqlx::query(
            "INSERT INTO sso (id, settings, authorize_url, sealed) VALUES ($1, $2, $3, $4)
             ON CONFLICT (id) DO UPDATE SET settings = $2, authorize_url = $3, sealed = $4",
        )
        .bind(ROW)
        .bind(to_json(&sso))
        .bind(discovered.authorize_url.as_str())
        .bind(sealed)
        .execute(edit.db())
        .await?;
        let record = Record::new(person, Kind::Change, "", "sso.set", &*sso.issuer);
        edit.record(record.with_detail(&sso)).await?;
        edit.commit().await?;
        Ok(sso)
    }

    pub async fn sso(&self, person: &Person) -> Result<Sso> {
        person.require_admin()?;
        Ok(self.stored_sso().await?.sso)
    }

    pub async fn has_sso(&self) -> Result<bool> {
        Ok(sqlx::query("SELECT id FROM sso").fetch_optional(self.store.readers()).await?.is_some())
    }

    /// Its users stay, and can sign in by link.
    pub async fn remove_sso(&self, person: &Person) -> Result<()> {
        let issuer = self.sso(person).await?.issuer;
        let mut edit = self.edit(person).await?;
        sqlx::query("DELETE FROM sso").execute(edit.db()).await?;
        edit.audit("", "sso.remove", &issuer).await?;
        edit.commit().await
    }

    pub(super) async fn stored_sso(&self) -> Result<StoredSso> {
        let row = sqlx::query_as("SELECT settings, authorize_url, sealed FROM sso");
        let (settings, authorize_url, sealed): (String, String, Vec<u8>) =
            row.fetch_optional(self.store.readers()).await?.ok_or_else(|| {
                let message = "Company sign-in is not set up. An admin runs `connectory sso set`.";
                Error::NotFound(message.into())
            })?;
        let sso = Sso { redirect_uri: self.sso_redirect_uri(), ..from_json(settings)? };
        let authorize_url = authorize_url.parse().map_err(|error| {
            Error::Corrupt(format!("the provider's authorization endpoint is no URL: {error}"))
        })?;
        Ok(StoredSso { sso, authorize_url, sealed })
    }

    pub(super) async fn sso_client_secret(&self, stored: &StoredSso) -> Result<Option<String>> {
        self.vault.unseal(Table::Sso, ROW, &stored.sealed).await
    }

    fn sso_redirect_uri(&self) -> String {
        format!("{}{CALLBACK_PATH}", self.public_url())
    }

    async fn check_rules(&self, rules: &[SsoRule]) -> Result<()> {
        if rules.is_empty() {
            let message = "List who may sign in, by `email`, `domain`, `group` or `subject`.";
            return Err(Error::in_field("allow", message));
        }
        let mut db = self.store.reader().await?;
        for (index, rule) in rules.iter().enumerate() {
            let faulty = |message: String| Error::in_field(format!("allow[{index}]"), message);
            rule.check().map_err(faulty)?;
            if !project_exists(&mut db, &rule.project).await? {
                return Err(faulty(format!("There is no project `{}`.", rule.project)));
            }
        }
        Ok(())
    }
}
