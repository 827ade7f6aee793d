//! What a grant holds under its seal.

use std::collections::BTreeMap;
use std::time::Duration;

use connectory_controls::shape::Mask;
use connectory_toolkit::{AuthKind, Credential, Field, unknown};
use serde::{Deserialize, Serialize};

use crate::connection::{CLIENT_ID, CLIENT_SECRET, field_for};
use crate::document::Secret;
use crate::identity::holds_own_key;
use crate::oauth_client::{Client, Tokens};
use crate::{Error, Result};

const LONGEST_SECRET: usize = 16 * 1024;
/// A token is renewed this long before it expires, or for the last fifth of a shorter life.
const RENEW_AHEAD: Duration = Duration::from_secs(60);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Secrets {
    /// What requests carry, by name.
    values: BTreeMap<String, String>,
    pub(super) refresh_token: Option<String>,
    /// For client credentials, where the client is the one that the grant acts as.
    pub(crate) client: Option<Client>,
    pub(super) expiry: Option<Expiry>,
    /// The base URL that the provider gave when the grant was made.
    pub(super) address: Option<String>,
    /// What the person was asked for, where that is known.
    pub(super) scopes: Option<Vec<String>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Expiry {
    pub(super) renew_at: i64,
    pub(super) expires_at: i64,
}

impl Secrets {
    /// From what a person typed into `fields`.
    pub(crate) fn typed(
        fields: &[Field],
        kind: AuthKind,
        typed: &BTreeMap<String, Secret>,
    ) -> Result<Self> {
        let mut values = typed_secrets(fields, kind, typed)?;
        if kind != AuthKind::ClientCredentials {
            return Ok(Self { values, ..Self::default() });
        }
        let id = values.remove(CLIENT_ID).unwrap_or_default();
        let client = Some(Client { id, secret: values.remove(CLIENT_SECRET) });
        // Expired from the start, so that the first call fetches a token.
        Ok(Self { values, client, expiry: Some(Expiry::default()), ..Self::default() })
    }

    /// `asked_at` is when the tokens were requested, which is never later than their issue.
    pub(crate) fn accept(&mut self, tokens: Tokens, asked_at: i64) {
        self.values.insert(Credential::TOKEN.to_owned(), tokens.access);
        self.refresh_token = tokens.refresh.or(self.refresh_token.take());
        self.address = self.address.take().or(tokens.address);
        self.expiry = tokens.lifetime.map(|lifetime| {
            let at = |after: Duration| asked_at.saturating_add_unsigned(after.as_millis() as u64);
            let renew_at = at(lifetime - RENEW_AHEAD.min(lifetime / 5));
            Expiry { renew_at, expires_at: at(lifetime) }
        });
    }

    pub(crate) fn credential(&self) -> Credential {
        Credential::default().with_all(&self.values)
    }

    pub(super) fn mask(&self) -> Mask {
        let client_secret = self.client.as_ref().and_then(|client| client.secret.as_deref());
        let all = self
            .credential()
            .with("refresh_token", self.refresh_token.as_deref().unwrap_or_default())
            .with(CLIENT_SECRET, client_secret.unwrap_or_default());
        Mask::new(&all)
    }

    /// The token whose revocation ends the grant, after its `token_type_hint`.
    pub(super) fn revocable(&self) -> Option<(&'static str, &str)> {
        let refresh = self.refresh_token.as_deref().map(|token| ("refresh_token", token));
        refresh.or_else(|| Some(("access_token", self.values.get(Credential::TOKEN)?)))
    }

    pub(super) fn is_renewable(&self) -> bool {
        self.refresh_token.is_some() || self.client.is_some()
    }

    /// Whether a person who typed `self` would have typed `other` too.
    pub(super) fn is_typed_as(&self, other: &Self) -> bool {
        match &self.client {
            Some(client) => other.client.as_ref() == Some(client),
            None => self.values == other.values,
        }
    }
}

/// Checks typed secrets against the fields that ask for them.
pub(crate) fn typed_secrets(
    fields: &[Field],
    kind: AuthKind,
    typed: &BTreeMap<String, Secret>,
) -> Result<BTreeMap<String, String>> {
    let refused = |name: &str, message: String| Error::in_field(format!("secrets.{name}"), message);
    let mut values = BTreeMap::new();
    for (name, secret) in typed {
        let field = field_for(fields, kind, name).ok_or_else(|| {
            let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            let hint = unknown("secret", name, &names);
            refused(name, format!("{hint} The auth kind `{kind}` takes: [{}].", names.join(", ")))
        })?;
        let secret = secret.expose();
        check_secret(secret).map_err(|message| refused(name, message))?;
        if !secret.trim().is_empty() {
            values.insert(field.name.clone(), secret.to_owned());
        }
    }
    for field in fields {
        match &field.default {
            _ if values.contains_key(&field.name) => {}
            None if field.required => return Err(refused(&field.name, "This is required.".into())),
            default => drop(values.insert(field.name.clone(), default.clone().unwrap_or_default())),
        }
    }
    Ok(values)
}

pub(super) fn check_secret(secret: &str) -> Result<(), String> {
    if secret.len() > LONGEST_SECRET || secret.contains(char::is_control) {
        return Err(format!("A secret is one line of at most {LONGEST_SECRET} bytes."));
    }
    if holds_own_key(secret) {
        let message = "This is an api key or an app's key of Connectory, with which agents could \
                       approve their own calls.";
        return Err(message.into());
    }
    Ok(())
}
