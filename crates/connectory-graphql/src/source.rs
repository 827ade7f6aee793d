//! A GraphQL service as it is written down: in the store, in a configuration, or in a file.

use connectory_toolkit::{AuthKind, AuthScheme, Effect, OauthEndpoint, OauthProvider, prose};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{GraphqlError, introspection};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub publisher: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand_color: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    /// Where and how a manager registers an OAuth client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register_steps: Option<String>,
    /// Without one, each connection gives it as `base_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<String>,
    /// The preferred way comes first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub auth: Vec<Auth>,
    /// The action that shows whether a credential works.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<String>,
    /// The actions, by name. Without any, they are the schema's root fields.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub operations: IndexMap<String, FixedOperation>,
    /// The schema. Without it, operations are checked only for their syntax.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sdl: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FixedOperation {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The OAuth scopes that it needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    pub graphql: String,
    /// A JSON Schema for a variable, which adds to what its type says.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub parameters: Map<String, Value>,
}

/// One way to authenticate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    pub kind: AuthKind,
    /// Where an API key goes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Where a person finds the secret.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub help: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authorize_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revocation_url: Option<String>,
    /// Asked for whichever actions are selected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope_separator: Option<String>,
}

impl Source {
    pub fn of_sdl(sdl: String) -> Self {
        Self { sdl: Some(sdl), ..Self::default() }
    }

    /// Whether [`Self::of_document`] is the one to read this JSON or YAML.
    pub fn is_document(document: &Value) -> bool {
        let mut operations = document["operations"].as_object().into_iter().flatten();
        introspection::schema_in(document).is_some()
            || document["sdl"].is_string()
            || operations.any(|(_, operation)| operation["graphql"].is_string())
    }

    /// From an introspection result, or from a document of this type's own form.
    pub fn of_document(document: &Value) -> Result<Self, GraphqlError> {
        match introspection::schema_in(document) {
            Some(schema) => introspection::to_sdl(schema).map(Self::of_sdl),
            None => Self::deserialize(document).map_err(|it| GraphqlError::new(it.to_string())),
        }
    }
}

impl Auth {
    pub(crate) fn scheme(&self) -> AuthScheme {
        let mut scheme = AuthScheme::plain(self.kind);
        if let Some(secret) = scheme.secrets.first_mut() {
            secret.help = prose::description(&self.help, prose::HELP_BYTES);
        }
        let endpoint =
            |url: &Option<String>| url.clone().map(OauthEndpoint::standard).unwrap_or_default();
        scheme.oauth = scheme.oauth.map(|usual| OauthProvider {
            authorize: endpoint(&self.authorize_url),
            token: endpoint(&self.token_url),
            scopes: self.scopes.clone(),
            scope_separator: self.scope_separator.clone(),
            revocation_url: self.revocation_url.clone(),
            ..usual
        });
        scheme
    }
}
