//! Which of a document's secrets the connection keeps, and which make its shared grant.

use std::collections::BTreeMap;

use connectory_toolkit::AuthKind;

use super::snapshot::{Compiled, OwnSecrets};
use super::{ConnectionDocument, auth};
use crate::document::Secret;
use crate::grant::{Secrets, typed_secrets};
use crate::{Error, Result};

/// With OAuth, the document's secrets belong to the connection and not to any one grant.
pub(super) fn own_secrets(
    document: &ConnectionDocument,
    compiled: &Compiled,
    kept: Option<&OwnSecrets>,
    registered_secret: Option<String>,
) -> Result<OwnSecrets> {
    let scheme = &compiled.binding.scheme;
    let mut sealed = kept.cloned().unwrap_or_default();
    if scheme.kind.is_oauth() && (kept.is_none() || !document.secrets.is_empty()) {
        sealed.secrets = typed_secrets(&scheme.secrets, scheme.kind, &document.secrets)?;
    }
    if scheme.kind == AuthKind::Oauth2 {
        let given = document.auth.client_secret.as_ref().map(|secret| secret.expose().to_owned());
        sealed.client_secret = given.or(registered_secret).or(sealed.client_secret);
    }
    Ok(sealed)
}

pub(super) fn shared_grant(
    document: &ConnectionDocument,
    compiled: &Compiled,
) -> Result<Option<Secrets>> {
    let scheme = &compiled.binding.scheme;
    let (field, typed): (_, BTreeMap<String, Secret>) = match scheme.kind {
        AuthKind::Oauth2 => return Ok(None),
        AuthKind::ClientCredentials => {
            let secret = document.auth.client_secret.clone();
            (
                "auth.client_secret",
                secret.map(|it| (auth::CLIENT_SECRET.into(), it)).into_iter().collect(),
            )
        }
        _ => ("secrets", document.secrets.clone()),
    };
    if typed.is_empty() {
        return Ok(None);
    }
    if compiled.trust.per_user {
        let message = "With `per_user`, each user types their own when they consent.";
        return Err(Error::in_field(field, message));
    }
    Secrets::typed(&auth::grant_fields(scheme, document), scheme.kind, &typed).map(Some)
}
