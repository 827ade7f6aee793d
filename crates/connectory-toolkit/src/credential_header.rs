//! A credential in a header, for a service that has no definition to say where it goes.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{self, AUTHORIZATION};
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::{AuthKind, Credential, ErrorCode, MASK, ToolError};

/// Headers that a request needs for itself.
const RESERVED: [HeaderName; 6] = [
    header::ACCEPT,
    header::CONNECTION,
    header::CONTENT_LENGTH,
    header::CONTENT_TYPE,
    header::HOST,
    header::TRANSFER_ENCODING,
];

#[derive(Debug)]
pub enum CredentialHeader {
    None,
    Key(HeaderName),
    Bearer,
    Basic,
}

impl CredentialHeader {
    /// `None` for an API key without a header that can carry it.
    pub fn new(kind: AuthKind, key_header: Option<HeaderName>) -> Option<Self> {
        Some(match kind {
            AuthKind::None => Self::None,
            AuthKind::Bearer | AuthKind::Oauth2 | AuthKind::ClientCredentials => Self::Bearer,
            AuthKind::Basic => Self::Basic,
            AuthKind::ApiKey => Self::Key(key_header.filter(|name| !RESERVED.contains(name))?),
        })
    }

    pub fn attach(
        &self,
        credential: &Credential,
        headers: &mut HeaderMap,
    ) -> Result<(), ToolError> {
        let secret = |name| credential.expose(name).ok_or_else(|| unusable(name));
        let (name, value) = match self {
            Self::None => return Ok(()),
            Self::Key(name) => (name.clone(), secret(Credential::API_KEY)?.to_owned()),
            Self::Bearer => (AUTHORIZATION, format!("Bearer {}", secret(Credential::TOKEN)?)),
            Self::Basic if credential.is_masked() => (AUTHORIZATION, format!("Basic {MASK}")),
            Self::Basic => {
                let password = credential.expose(Credential::PASSWORD).unwrap_or_default();
                let pair = format!("{}:{password}", secret(Credential::USERNAME)?);
                (AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(pair)))
            }
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| unusable("secret"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
        Ok(())
    }
}

fn unusable(secret: &str) -> ToolError {
    let message = format!("The grant has no {secret} that a header can carry. Supply it again.");
    ToolError::new(ErrorCode::Unauthorized, message)
}
