//! The fixed headers that a manager adds to every request of a connection.

use std::collections::BTreeMap;

use connectory_toolkit::{AuthKind, Field, MASK};
use http::{HeaderMap, HeaderName, HeaderValue, header};

use super::snapshot::Compiled;
use super::{ConnectionDocument, HeaderDocument};
use crate::document::Secret;
use crate::grant::typed_secrets;
use crate::{Error, Result};

const MOST_HEADERS: usize = 50;
/// These frame a message or choose its destination.
const RESERVED: [HeaderName; 10] = [
    header::ACCEPT_ENCODING,
    header::CONNECTION,
    header::CONTENT_ENCODING,
    header::CONTENT_LENGTH,
    header::CONTENT_TYPE,
    header::HOST,
    header::PROXY_AUTHORIZATION,
    header::TE,
    header::TRANSFER_ENCODING,
    header::UPGRADE,
];

#[derive(Default)]
pub(crate) struct FixedHeaders {
    pub(super) sent: HeaderMap,
    /// With its secrets masked.
    pub(super) shown: HeaderMap,
}

/// The secrets that a document's headers name. They belong to the connection, and to no grant.
#[derive(Default)]
pub(super) struct HeaderSecrets(BTreeMap<String, Secret>);

impl FixedHeaders {
    pub(super) fn new(
        document: &ConnectionDocument,
        secrets: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut headers = Self::default();
        for (written, value) in &document.headers {
            let refused = |problem: &str| Error::in_field(format!("headers.{written}"), problem);
            let name = HeaderName::try_from(written.trim());
            let name = name.map_err(|_| refused("This is not a header's name."))?;
            let is_credential = name == header::AUTHORIZATION;
            let text = match value {
                _ if RESERVED.contains(&name) => {
                    return Err(refused("Connectory sets this header."));
                }
                HeaderDocument::Text(_) if is_credential || name == header::COOKIE => {
                    return Err(refused("This is a secret, so write `{secret: NAME}`."));
                }
                HeaderDocument::Text(text) => text.0.as_str(),
                HeaderDocument::Secret { secret } => secrets.get(secret).map_or("", String::as_str),
            };
            let value_of = |text: &str| HeaderValue::try_from(text.trim());
            let mut sent = value_of(text).map_err(|_| refused("A header's value is one line."))?;
            sent.set_sensitive(matches!(value, HeaderDocument::Secret { .. }));
            let shown =
                if sent.is_sensitive() { HeaderValue::from_static(MASK) } else { sent.clone() };
            headers.shown.insert(&name, shown);
            if headers.sent.insert(name, sent).is_some() {
                return Err(refused("This header is given twice."));
            }
        }
        Ok(headers)
    }
}

impl HeaderSecrets {
    /// Leaves in the document only the secrets of its credential.
    pub(super) fn take_from(document: &mut ConnectionDocument) -> Self {
        let names = Vec::from_iter(document.header_secrets().map(str::to_owned));
        Self(names.iter().filter_map(|name| document.secrets.remove_entry(name)).collect())
    }

    /// Those that were given, and for the rest those that are `kept`.
    pub(super) fn over(
        &self,
        document: &ConnectionDocument,
        kept: Option<&BTreeMap<String, String>>,
    ) -> Result<BTreeMap<String, String>> {
        let field = |name| Field {
            default: kept.and_then(|kept| kept.get(name).cloned()),
            ..Field::required(name, name)
        };
        typed_secrets(
            &Vec::from_iter(document.header_secrets().map(field)),
            AuthKind::None,
            &self.0,
        )
    }
}

impl ConnectionDocument {
    /// The entries of `secrets` that its headers name.
    pub(crate) fn header_secrets(&self) -> impl Iterator<Item = &str> {
        self.headers.values().filter_map(|value| match value {
            HeaderDocument::Secret { secret } => Some(secret.as_str()),
            HeaderDocument::Text(_) => None,
        })
    }
}

/// A fixed header must have somewhere to go, and must not stand in for anyone's credential.
pub(super) fn check_fit(document: &ConnectionDocument, compiled: &Compiled) -> Result<()> {
    let (scheme, origins) = (&compiled.binding.scheme, &compiled.trust.origins);
    let sends_authorization = !matches!(scheme.kind, AuthKind::None | AuthKind::ApiKey);
    let own = document.auth.header.as_deref().or(sends_authorization.then_some("authorization"));
    let problem = if document.headers.is_empty() {
        return Ok(());
    } else if document.headers.len() > MOST_HEADERS {
        format!("Give at most {MOST_HEADERS}.")
    } else if !origins.iter().any(|origin| origin.as_str().starts_with("http")) {
        "This connector sends no HTTP requests.".to_owned()
    } else if let Some(name) = document
        .headers
        .keys()
        .find(|name| own.is_some_and(|own| own.eq_ignore_ascii_case(name.trim())))
    {
        format!("`{name}` already carries the connection's credential.")
    } else if let Some(name) =
        document.header_secrets().find(|name| scheme.secrets.iter().any(|it| it.name == *name))
    {
        format!("`{name}` is the name of the credential's own secret. Choose another.")
    } else {
        return Ok(());
    };
    Err(Error::in_field("headers", problem))
}
