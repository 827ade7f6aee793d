//! Grants that an app already holds for its end users, and hands over.

use std::collections::BTreeMap;
use std::time::Duration;

use connectory_toolkit::AuthKind;
use serde::Deserialize;
use utoipa::ToSchema;

use super::secrets::check_secret;
use super::{GrantId, Secrets};
use crate::app::enrol;
use crate::connection::Snapshot;
use crate::document::Secret;
use crate::oauth_client::Tokens;
use crate::store::clock;
use crate::{Backend, Error, Namespace, Result};

/// Has `secrets` for a connection whose users type a key, and tokens for one that uses OAuth.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportedGrant {
    /// By the names that the connector gives them.
    #[serde(default)]
    pub secrets: BTreeMap<String, Secret>,
    pub access_token: Option<Secret>,
    /// It must have been issued to the connection's own OAuth client.
    pub refresh_token: Option<Secret>,
    /// Seconds until the access token expires.
    pub expires_in: Option<u32>,
    /// The account's own base URL, for a provider that gives each account one.
    pub base_url: Option<String>,
}

impl Namespace {
    /// Like any grant, it ends if the connection is later pointed at another origin.
    pub async fn import_grant(
        &self,
        backend: &Backend,
        (end_user, connection): (&str, &str),
        imported: ImportedGrant,
    ) -> Result<()> {
        let end_user = backend.vouch_for(end_user)?;
        let snapshot = self.connection_of_app(&backend.app, connection).await?;
        let mut secrets = imported.into_secrets(&snapshot)?;
        self.fetch_first_token(snapshot.provider.as_ref(), &mut secrets).await?;
        let mut edit = self.edit(&end_user).await?;
        enrol(edit.db(), &backend.app, end_user.user()).await?;
        edit.put_grant(&snapshot, &GrantId::new(&snapshot, Some(&end_user)), &secrets).await?;
        edit.commit().await
    }
}

impl ImportedGrant {
    fn into_secrets(self, snapshot: &Snapshot) -> Result<Secrets> {
        let kind = snapshot.trust.kind;
        let of_oauth = [
            ("access_token", self.access_token.is_some()),
            ("refresh_token", self.refresh_token.is_some()),
            ("expires_in", self.expires_in.is_some()),
            ("base_url", self.base_url.is_some()),
        ];
        let misplaced = match kind {
            AuthKind::Oauth2 => (!self.secrets.is_empty()).then_some("secrets"),
            _ => of_oauth.into_iter().find_map(|(field, is_given)| is_given.then_some(field)),
        };
        if let Some(field) = misplaced {
            return Err(Error::in_field(
                field,
                format!("The auth kind `{kind}` does not take this."),
            ));
        }
        if kind != AuthKind::Oauth2 {
            return Secrets::typed(&snapshot.grant_fields, kind, &self.secrets);
        }
        let mut secrets = Secrets::default();
        secrets.accept(self.into_tokens(snapshot)?, clock::now());
        Ok(secrets)
    }

    fn into_tokens(self, snapshot: &Snapshot) -> Result<Tokens> {
        let access = token("access_token", self.access_token)?;
        let refresh = token("refresh_token", self.refresh_token)?;
        let lifetime = match (&access, &refresh) {
            (Some(_), _) => self.expires_in.map(|seconds| Duration::from_secs(seconds.into())),
            // The first call renews it.
            (None, Some(_)) => Some(Duration::ZERO),
            (None, None) => {
                return Err(Error::invalid("Give an `access_token`, a `refresh_token` or both."));
            }
        };
        let address =
            snapshot.provider.as_ref().map(|it| it.check_address(self.base_url.as_deref()));
        let address = address.transpose().map_err(|it| Error::in_field("base_url", it))?.flatten();
        Ok(Tokens { access: access.unwrap_or_default(), refresh, lifetime, address })
    }
}

fn token(field: &str, given: Option<Secret>) -> Result<Option<String>> {
    let given = given.map(|it| it.expose().to_owned()).filter(|it| !it.trim().is_empty());
    given.as_deref().map(check_secret).transpose().map_err(|it| Error::in_field(field, it))?;
    Ok(given)
}
