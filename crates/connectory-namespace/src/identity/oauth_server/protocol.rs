//! OAuth's own vocabulary: metadata, parameters, resources and errors.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

use crate::{Error, Namespace, ServerName};

pub const AUTHORIZE_PATH: &str = "/oauth/authorize";
pub const REGISTER_PATH: &str = "/oauth/register";
pub const REVOKE_PATH: &str = "/oauth/revoke";
pub const TOKEN_PATH: &str = "/oauth/token";

pub(super) const AUTH_METHODS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];
pub(super) const GRANT_TYPES: [&str; 2] = ["authorization_code", "refresh_token"];

pub(super) type OauthResult<T> = Result<T, OauthError>;

#[derive(Debug, thiserror::Error)]
pub enum OauthError {
    /// The description goes to the client, so it repeats nothing that was sent or is stored.
    #[error("{description}")]
    Refused { code: ErrorCode, description: String },
    #[error(transparent)]
    Namespace(#[from] Error),
}

/// Those of RFC 6749, 7591 and 8707.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    AccessDenied,
    InvalidClient,
    InvalidClientMetadata,
    InvalidGrant,
    InvalidRedirectUri,
    InvalidRequest,
    InvalidTarget,
    UnsupportedGrantType,
    UnsupportedResponseType,
}

impl ErrorCode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AccessDenied => "access_denied",
            Self::InvalidClient => "invalid_client",
            Self::InvalidClientMetadata => "invalid_client_metadata",
            Self::InvalidGrant => "invalid_grant",
            Self::InvalidRedirectUri => "invalid_redirect_uri",
            Self::InvalidRequest => "invalid_request",
            Self::InvalidTarget => "invalid_target",
            Self::UnsupportedGrantType => "unsupported_grant_type",
            Self::UnsupportedResponseType => "unsupported_response_type",
        }
    }

    pub fn because(self, description: impl Into<String>) -> OauthError {
        OauthError::Refused { code: self, description: description.into() }
    }
}

impl From<sqlx::Error> for OauthError {
    fn from(error: sqlx::Error) -> Self {
        Self::Namespace(error.into())
    }
}

/// For a refusal that is shown to a person, and not sent to a client.
impl From<OauthError> for Error {
    fn from(error: OauthError) -> Self {
        match error {
            OauthError::Refused { description, .. } => Self::invalid(description),
            OauthError::Namespace(error) => error,
        }
    }
}

/// A query or a form, read as RFC 6749 asks: an empty parameter is absent, and none may have two
/// values.
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn parse(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty());
        Self(pairs.map(|(name, value)| (name.into(), value.into())).collect())
    }

    pub(crate) fn get(&self, name: &str) -> OauthResult<Option<&str>> {
        let mut values = self.0.iter().filter(|(given, _)| given == name).map(|(_, value)| value);
        let first = values.next();
        let fault = match (first, values.find(|value| Some(*value) != first)) {
            (_, Some(_)) => "has two values",
            (Some(value), None) if value.contains(char::is_control) => "has a control character",
            (value, None) => return Ok(value.map(String::as_str)),
        };
        Err(ErrorCode::InvalidRequest.because(format!("`{name}` {fault}.")))
    }

    pub(crate) fn require(&self, name: &str) -> OauthResult<&str> {
        let missing = || ErrorCode::InvalidRequest.because(format!("`{name}` is missing."));
        self.get(name)?.ok_or_else(missing)
    }
}

impl Namespace {
    /// RFC 8414.
    pub fn authorization_server_metadata(&self) -> Value {
        let url = |path| format!("{}{path}", self.public_url());
        json!({
            "issuer": self.public_url(),
            "authorization_endpoint": url(AUTHORIZE_PATH),
            "token_endpoint": url(TOKEN_PATH),
            "registration_endpoint": url(REGISTER_PATH),
            "revocation_endpoint": url(REVOKE_PATH),
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "authorization_response_iss_parameter_supported": true,
            "client_id_metadata_document_supported": true,
        })
    }

    /// RFC 9728. It is made from the path alone, so it tells nobody whether the server exists.
    ///
    /// A server has two paths, and a client insists on the one that it called.
    pub fn protected_resource_metadata(&self, path: &str) -> Option<Value> {
        ServerName::from_path(path)?;
        Some(json!({
            "resource": format!("{}{path}", self.public_url()),
            "authorization_servers": [self.public_url()],
            "bearer_methods_supported": ["header"],
        }))
    }

    /// The server that a `resource` names (RFC 8707). Clients keep a query or add a final slash.
    pub(super) fn resource(&self, parameters: &Parameters) -> OauthResult<Option<ServerName>> {
        let read = |resource: &str| {
            let url = Url::parse(resource).ok().filter(|url| url.fragment().is_none())?;
            let is_ours = url.origin() == Url::parse(self.public_url()).ok()?.origin();
            let path = percent_decode_str(url.path()).decode_utf8().ok()?;
            let is_plain = !path.contains(char::is_control);
            ServerName::from_path(path.trim_end_matches('/')).filter(|_| is_ours && is_plain)
        };
        let resource = parameters.get("resource")?;
        resource.map(|resource| read(resource).ok_or_else(|| self.no_resource())).transpose()
    }

    fn no_resource(&self) -> OauthError {
        let url = self.public_url();
        ErrorCode::InvalidTarget.because(format!("`resource` must be an MCP URL under {url}."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_parameter_is_absent_and_one_with_two_values_is_refused() {
        let parameters = Parameters::parse(b"a=&b=1&b=2&c=x+y&c=x%20y&d=%00");
        assert_eq!(parameters.get("a").unwrap(), None);
        assert_eq!(parameters.get("c").unwrap(), Some("x y"));
        assert!(parameters.get("b").is_err() && parameters.get("d").is_err());
    }
}
