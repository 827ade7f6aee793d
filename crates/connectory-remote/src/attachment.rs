//! Where a remote server wants its credential.

use base64::prelude::{BASE64_STANDARD, Engine};
use connectory_toolkit::{AuthKind, Credential, ErrorCode, MASK, ToolError};
use http::header::{self, AUTHORIZATION};
use http::{HeaderMap, HeaderName, HeaderValue};

use super::RemoteError;

const DEFAULT_KEY_HEADER: &str = "x-api-key";
/// Headers that the protocol needs for itself, beside its own `Mcp-*`.
const RESERVED: [HeaderName; 6] = [
    header::ACCEPT,
    header::CONNECTION,
    header::CONTENT_LENGTH,
    header::CONTENT_TYPE,
    header::HOST,
    header::TRANSFER_ENCODING,
];

#[derive(Debug)]
pub(super) enum Attachment {
    None,
    Key(HeaderName),
    Bearer,
    Basic,
}

impl Attachment {
    pub(super) fn new(kind: AuthKind, key_header: Option<&str>) -> Result<Self, RemoteError> {
        Ok(match kind {
            AuthKind::None => Self::None,
            AuthKind::Bearer | AuthKind::Oauth2 | AuthKind::ClientCredentials => Self::Bearer,
            AuthKind::Basic => Self::Basic,
            AuthKind::ApiKey => {
                let typed = key_header.unwrap_or(DEFAULT_KEY_HEADER);
                let name = HeaderName::try_from(typed.trim()).ok();
                name.filter(|name| !RESERVED.contains(name) && !name.as_str().starts_with("mcp-"))
                    .map(Self::Key)
                    .ok_or_else(|| RemoteError::KeyHeader(typed.to_owned()))?
            }
        })
    }

    pub(super) fn attach(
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
