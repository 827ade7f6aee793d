//! One OAuth client per connector for the whole namespace, so that managers need none of their own.
//!
//! Managers write connections, and must not be able to aim the app's secret, or the tokens that it
//! earns, at a host of their choice. So an app serves only the origins that it was set with.

use std::collections::{BTreeMap, BTreeSet};

use connectory_toolkit::{AuthKind, ConnectionState, Origin};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Client;
use crate::audit::{Kind, Record};
use crate::connection::{AuthDocument, ConnectionDocument, Trust, binding, trust_of};
use crate::document::{Secret, Text, or_empty};
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::{Db, from_json, to_json};
use crate::vault::{Table, Vault};
use crate::{Error, Namespace, Person, Result, Revision, catalog};

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OauthAppDocument {
    pub client_id: Text,
    /// Absent for a public client. An update that leaves it out keeps the stored one, unless it
    /// has another client id or a new origin.
    pub client_secret: Option<Secret>,
    /// With the next three, the default for connections to a self-hosted service.
    pub base_url: Option<String>,
    pub authorize_url: Option<String>,
    pub token_url: Option<String>,
    #[serde(default, deserialize_with = "or_empty")]
    pub settings: BTreeMap<String, Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OauthApp {
    pub connector: String,
    pub client_id: String,
    pub has_secret: bool,
    pub base_url: Option<String>,
    pub authorize_url: Option<String>,
    pub token_url: Option<String>,
    pub settings: BTreeMap<String, Text>,
    #[schema(value_type = Vec<String>)]
    pub api_origins: BTreeSet<Origin>,
    #[schema(value_type = Vec<String>)]
    pub oauth_origins: BTreeSet<Origin>,
}

#[derive(sqlx::FromRow)]
pub(crate) struct StoredOauthApp {
    id: String,
    app: String,
    sealed: Vec<u8>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct UnsealedOauthApp {
    details: OauthApp,
    pub(crate) client: Client,
}

impl StoredOauthApp {
    pub(crate) async fn load(db: &mut Db, connector: &str) -> Result<Option<Self>> {
        let app = sqlx::query_as("SELECT * FROM oauth_apps WHERE id = $1").bind(connector);
        Ok(app.fetch_optional(db).await?)
    }

    pub(crate) async fn open(
        stored: Option<Self>,
        vault: &Vault,
    ) -> Result<Option<UnsealedOauthApp>> {
        let Some(Self { id, app, sealed }) = stored else { return Ok(None) };
        let client = vault.unseal(Table::OauthApps, &id, &sealed).await?;
        Ok(Some(UnsealedOauthApp { details: from_json(app)?, client }))
    }
}

impl OauthApp {
    pub fn revision(&self) -> Revision {
        Revision::of(&[&to_json(self)])
    }

    pub(crate) fn serves(&self, trust: &Trust) -> bool {
        let mut oauth_origins = trust.endpoints.iter().flat_map(|endpoints| endpoints.origins());
        trust.origins.is_subset(&self.api_origins)
            && oauth_origins.all(|origin| self.oauth_origins.contains(&origin))
    }
}

impl UnsealedOauthApp {
    pub(crate) fn serves(&self, trust: &Trust) -> bool {
        self.details.serves(trust)
    }

    /// The defaults are written into the document, so that changing the app later cannot move a
    /// connection, with its grants, to another host.
    pub(crate) fn lend_defaults(&self, document: &mut ConnectionDocument) {
        let app = self.details.clone();
        let is_elsewhere = document.base_url.is_some()
            && document
                .base_url
                .as_deref()
                .and_then(Origin::of)
                .is_none_or(|origin| !app.api_origins.contains(&origin));
        if is_elsewhere {
            return;
        }
        document.base_url = document.base_url.take().or(app.base_url);
        if document.auth.kind == Some(AuthKind::Oauth2) {
            let auth = &mut document.auth;
            auth.authorize_url = auth.authorize_url.take().or(app.authorize_url);
            auth.token_url = auth.token_url.take().or(app.token_url);
            for (name, value) in app.settings {
                document.settings.entry(name).or_insert(value);
            }
        }
    }
}

impl Namespace {
    /// The redirect URI to register with providers.
    pub fn redirect_uri(&self) -> String {
        format!("{}/oauth/callback", self.public_url())
    }

    pub async fn set_oauth_app(
        &self,
        person: &Person,
        connector: &str,
        document: &OauthAppDocument,
        seen: Option<Revision>,
    ) -> Result<OauthApp> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        if seen.is_some() {
            let stored = StoredOauthApp::load(edit.db(), connector).await?;
            let stored =
                stored.ok_or_else(|| Error::stale(connector, "Its app has been removed."))?;
            let stored: OauthApp = from_json(stored.app)?;
            let now = format!("Its app now has the client `{}`.", stored.client_id);
            stored.revision().check(seen, connector, &now)?;
        }
        let (app, _) = edit.put_oauth_app(connector, document).await?;
        edit.commit().await?;
        Ok(app)
    }

    /// Anyone may see them: a manager needs to know that a connection can do without a client.
    pub async fn oauth_apps(&self, _: &Person) -> Result<Vec<OauthApp>> {
        let apps: Vec<String> = sqlx::query_scalar("SELECT app FROM oauth_apps ORDER BY id")
            .fetch_all(self.store.readers())
            .await?;
        apps.into_iter().map(from_json).collect()
    }

    pub async fn remove_oauth_app(&self, person: &Person, connector: &str) -> Result<()> {
        person.require_admin()?;
        let mut edit = self.edit(person).await?;
        edit.remove_oauth_app(connector).await?;
        edit.commit().await
    }
}

impl Edit<'_> {
    /// The app, and whether anything about it is new.
    pub(crate) async fn put_oauth_app(
        &mut self,
        connector: &str,
        document: &OauthAppDocument,
    ) -> Result<(OauthApp, bool)> {
        let namespace = self.namespace;
        let catalog::Listed { summary, digest } = catalog::listed(self.db(), connector).await?;
        if summary.project.is_some() {
            let message = "A project's own connector takes no OAuth app. Its connections have \
                           clients of their own.";
            return Err(Error::invalid(message));
        }
        let definition = namespace.definition(self.db(), &digest).await?;
        let connection = document.as_connection(connector);
        let binding = binding(&*definition, &connection)?;
        let state = ConnectionState::default();
        let trust = trust_of(&*definition, &*definition.bind(&binding, &state)?, &connection)?;
        let stored = StoredOauthApp::load(self.db(), connector).await?;
        let stored = StoredOauthApp::open(stored, &namespace.vault).await?;
        let app = document.app(connector, trust, stored.as_ref())?;
        if stored.as_ref() == Some(&app) {
            return Ok((app.details, false));
        }
        self.store_built_in(connector).await?;
        let sealed = namespace.vault.seal(Table::OauthApps, connector, &app.client).await?;
        sqlx::query(
            "INSERT INTO oauth_apps (id, app, sealed) VALUES ($1, $2, $3)
             ON CONFLICT (id) DO UPDATE SET app = $2, sealed = $3",
        )
        .bind(connector)
        .bind(to_json(&app.details))
        .bind(sealed)
        .execute(self.db())
        .await?;
        self.changed(Change::Everything);
        let record = Record::new(self.author, Kind::Change, "", "oauth_app.set", connector);
        self.record(record.with_detail(&app.details)).await?;
        Ok((app.details, true))
    }

    pub(crate) async fn remove_oauth_app(&mut self, connector: &str) -> Result<()> {
        let removed = sqlx::query("DELETE FROM oauth_apps WHERE id = $1").bind(connector);
        if removed.execute(self.db()).await?.rows_affected() == 0 {
            return Err(Error::NotFound(format!("There is no OAuth app for `{connector}`.")));
        }
        self.changed(Change::Everything);
        self.audit("", "oauth_app.remove", connector).await
    }
}

impl OauthAppDocument {
    /// The connection that a manager would get from the app's defaults alone.
    fn as_connection(&self, connector: &str) -> ConnectionDocument {
        ConnectionDocument {
            base_url: self.base_url.clone(),
            settings: self.settings.clone(),
            auth: AuthDocument {
                kind: Some(AuthKind::Oauth2),
                authorize_url: self.authorize_url.clone(),
                token_url: self.token_url.clone(),
                ..AuthDocument::default()
            },
            ..ConnectionDocument::of(connector)
        }
    }

    fn app(
        &self,
        connector: &str,
        trust: Trust,
        stored: Option<&UnsealedOauthApp>,
    ) -> Result<UnsealedOauthApp> {
        if self.client_id.0.is_empty() {
            return Err(Error::in_field("client_id", "Give the app's client id."));
        }
        let same = stored.filter(|app| app.client.id == self.client_id.0 && app.serves(&trust));
        let secret = match self.client_secret.as_ref().map(Secret::expose) {
            // What an environment variable gives when it is set to nothing.
            Some("") => return Err(Error::in_field("client_secret", "This is empty.")),
            Some(given) => Some(given.to_owned()),
            None => same.and_then(|app| app.client.secret.clone()),
        };
        let details = OauthApp {
            connector: connector.to_owned(),
            client_id: self.client_id.0.clone(),
            has_secret: secret.is_some(),
            base_url: self.base_url.clone(),
            authorize_url: self.authorize_url.clone(),
            token_url: self.token_url.clone(),
            settings: self.settings.clone(),
            oauth_origins: trust.endpoints.iter().flat_map(|it| it.origins()).collect(),
            api_origins: trust.origins,
        };
        Ok(UnsealedOauthApp { client: Client { id: details.client_id.clone(), secret }, details })
    }
}
