//! Where a connection's credentials go. People consent to this, so changing it drops their grants.

use std::collections::BTreeSet;

use connectory_toolkit::{
    AuthKind, BoundConnector, Connector, GrantAddress, OauthProvider, Origin, Protection,
    is_loopback,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::ConnectionDocument;
use crate::oauth_client::{Endpoints, permitted_origins};
use crate::store::from_json;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trust {
    pub(crate) origins: BTreeSet<Origin>,
    pub(crate) endpoints: Option<Endpoints>,
    pub(crate) kind: AuthKind,
    pub(crate) per_user: bool,
    scheme: Option<String>,
    client_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) grant_address: Option<GrantAddress>,
    /// Not stored, since it follows from the document.
    #[serde(skip)]
    pub(crate) protection: Protection,
}

impl Trust {
    /// That of a saved connection, whose connector need not fit its document any more.
    pub(super) fn restore(
        stored: &str,
        connector: &dyn Connector,
        document: &ConnectionDocument,
    ) -> Result<Self> {
        Ok(Self { protection: protection(connector, document), ..from_json(stored)? })
    }

    /// Whether the secrets that were given under `self` may be used under `new`.
    pub(crate) fn carries_over_to(&self, new: &Self) -> bool {
        new.origins.is_subset(&self.origins)
            && new.protection >= self.protection
            && *new
                == Self { origins: new.origins.clone(), protection: new.protection, ..self.clone() }
    }

    /// Whether a grant's tokens may be sent to `url`.
    pub(super) fn covers(&self, url: &str) -> bool {
        let of_provider = self.endpoints.iter().flat_map(Endpoints::origins);
        let mut all = of_provider.chain(self.origins.iter().cloned());
        Origin::of(url).is_some_and(|origin| all.any(|it| it == origin))
    }

    pub(crate) fn needs_grant(&self) -> bool {
        self.kind != AuthKind::None
    }
}

pub(crate) fn trust_of(
    connector: &dyn Connector,
    bound: &dyn BoundConnector,
    document: &ConnectionDocument,
) -> Result<Trust> {
    let kind = document.auth_kind();
    let declared = bound.oauth().cloned().unwrap_or_default();
    if let Some(missing) = bound.missing_oauth_setting()
        && document.auth.token_url.is_none()
    {
        return Err(missing.into());
    }
    let grant_address =
        declared.grant_address.clone().filter(|_| kind.is_oauth() && document.base_url.is_none());
    let mut origins = bound.origins();
    if let Some(address) = &grant_address {
        origins.extend(permitted_origins(address)?);
        origins.extend(address.lookup.as_deref().and_then(Origin::of));
    }
    Ok(Trust {
        origins,
        grant_address,
        protection: protection(connector, document),
        endpoints: kind.is_oauth().then(|| endpoints(&declared, document)).transpose()?,
        kind,
        per_user: document.is_per_user(),
        scheme: document.auth.scheme.clone(),
        client_id: document.auth.client_id.as_ref().map(|id| id.0.clone()),
    })
}

fn protection(connector: &dyn Connector, document: &ConnectionDocument) -> Protection {
    document.base_url.as_deref().map(|url| connector.protection(url)).unwrap_or_default()
}

fn endpoints(declared: &OauthProvider, document: &ConnectionDocument) -> Result<Endpoints> {
    let auth = &document.auth;
    let url = |field, written: &Option<String>, declared: &Option<String>| {
        endpoint(field, written.as_deref(), declared.as_deref(), document.base_url.as_deref())
    };
    let authorize = (document.auth_kind() == AuthKind::Oauth2)
        .then(|| url("auth.authorize_url", &auth.authorize_url, &declared.authorize.url));
    let refresh = declared.refresh.url.clone().or_else(|| declared.token.url.clone());
    Ok(Endpoints {
        authorize: authorize.transpose()?,
        token: url("auth.token_url", &auth.token_url, &declared.token.url)?,
        refresh: url("auth.token_url", &auth.token_url, &refresh)?,
    })
}

fn endpoint(
    field: &str,
    written: Option<&str>,
    declared: Option<&str>,
    base_url: Option<&str>,
) -> Result<Url> {
    let missing = || Error::in_field(field, "The connector does not declare this, so give it.");
    let text = written.or(declared).ok_or_else(missing)?;
    let origin = Origin::of(text);
    let url = Url::parse(text)
        .ok()
        .filter(|url| origin.is_some() && url.username().is_empty() && url.password().is_none());
    let mut url = url.ok_or_else(|| {
        Error::in_field(field, "Give an http or https URL without a user name or password.")
    })?;
    // Secrets travel unencrypted only where a manager has said so, or never leave the machine.
    let is_chosen = written.is_some() || origin == base_url.and_then(Origin::of);
    if url.scheme() == "http" && !is_chosen && !is_loopback(&url) {
        let message = format!("The connector's {url} is not encrypted. To use it, write it here.");
        return Err(Error::in_field(field, message));
    }
    url.set_fragment(None);
    Ok(url)
}
