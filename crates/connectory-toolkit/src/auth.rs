//! How a connector says that its service authenticates callers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Credential;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum AuthKind {
    None,
    ApiKey,
    Bearer,
    Basic,
    Oauth2,
    ClientCredentials,
}

impl AuthKind {
    pub const ALL: [Self; 6] = [
        Self::None,
        Self::ApiKey,
        Self::Bearer,
        Self::Basic,
        Self::Oauth2,
        Self::ClientCredentials,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::ApiKey => "api_key",
            Self::Bearer => "bearer",
            Self::Basic => "basic",
            Self::Oauth2 => "oauth2",
            Self::ClientCredentials => "client_credentials",
        }
    }

    /// Whether the credential comes from a token endpoint.
    pub fn is_oauth(self) -> bool {
        matches!(self, Self::Oauth2 | Self::ClientCredentials)
    }
}

impl std::fmt::Display for AuthKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A value that a person types when connecting: a setting or a secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Field {
    pub name: String,
    pub title: String,
    pub help: String,
    pub required: bool,
    pub default: Option<String>,
    /// Empty when any value will do.
    pub allowed: Vec<String>,
}

impl Field {
    pub fn required(name: &str, title: &str) -> Self {
        Self { name: name.to_owned(), title: title.to_owned(), required: true, ..Self::default() }
    }
}

/// One way to authenticate to a service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuthScheme {
    /// Tells apart several schemes of one kind.
    pub name: String,
    pub kind: AuthKind,
    /// The non-secret values that a manager supplies.
    pub settings: Vec<Field>,
    /// The secrets that a person types. An OAuth access token is not among them.
    pub secrets: Vec<Field>,
    /// Present exactly for the two OAuth kinds.
    pub oauth: Option<OauthProvider>,
}

impl AuthScheme {
    /// The scheme of a service that declares nothing particular for this kind.
    pub fn plain(kind: AuthKind) -> Self {
        let secrets = match kind {
            AuthKind::ApiKey => vec![Field::required(Credential::API_KEY, "API key")],
            AuthKind::Bearer => vec![Field::required(Credential::TOKEN, "Token")],
            AuthKind::Basic => vec![
                Field::required(Credential::USERNAME, "User name"),
                // Some services take a key as the user name, and no password.
                Field { required: false, ..Field::required(Credential::PASSWORD, "Password") },
            ],
            AuthKind::None | AuthKind::Oauth2 | AuthKind::ClientCredentials => Vec::new(),
        };
        let oauth = kind.is_oauth().then(OauthProvider::default);
        Self { name: kind.as_str().to_owned(), kind, settings: Vec::new(), secrets, oauth }
    }
}

/// An OAuth 2.0 authorization server, with its departures from RFC 6749.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OauthProvider {
    pub authorize: OauthEndpoint,
    pub token: OauthEndpoint,
    /// Without a URL of its own, this is the token endpoint.
    pub refresh: OauthEndpoint,
    /// What to ask for unless the connection names its own.
    pub scopes: Vec<String>,
    /// A space unless given.
    pub scope_separator: Option<String>,
    pub client_auth: ClientAuth,
    /// Added to every request to the provider, such as `resource`.
    pub parameters: Vec<(String, String)>,
    /// It fails a request that has PKCE's parameters, in place of ignoring them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refuses_pkce: bool,
    /// RFC 7009's endpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revocation_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant_address: Option<GrantAddress>,
}

/// How a provider says where each grant's API is, when that differs from one account to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantAddress {
    /// The only hosts that it may name. A leading `*` stands for one whole label.
    pub hosts: Vec<String>,
    /// The base URL, with `{field}` for a field of the provider's reply.
    pub url: String,
    /// A URL to read with the new token, in place of the token reply. It may be only a path, on the
    /// token endpoint's origin.
    pub lookup: Option<String>,
    /// A JSONPath to the part of the reply that has the fields.
    pub select: Option<String>,
}

/// One endpoint of a provider. With neither `query` nor `form`, it takes the standard parameters.
///
/// Values may hold `{ClientId}`, `{ClientSecret}`, `{RedirectUrl}`, `{Scopes}`, `{State}`, `{Code}`
/// and `{RefreshToken}`, or the name of one of the scheme's secrets in braces.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OauthEndpoint {
    /// Absent when the manager must supply it.
    pub url: Option<String>,
    pub query: Vec<(String, String)>,
    pub form: Vec<(String, String)>,
}

impl OauthEndpoint {
    pub fn standard(url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::default() }
    }
}

/// Where a token endpoint wants the client's id and secret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientAuth {
    #[default]
    Body,
    Basic,
}
