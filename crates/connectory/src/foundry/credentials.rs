//! Foundry's `authType` and `credentials`, as a connection's `auth` and `secrets`.

use connectory_namespace::{AuthDocument, Result, document};
use connectory_toolkit::{AuthKind, Credential};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum AuthType {
    None,
    OAuth2,
    ServicePrincipal,
    ApiKey,
    #[serde(rename = "PAT")]
    Pat,
    UsernamePassword,
    /// Whatever secrets the connector declares, under their own names.
    CustomKeys,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Credentials {
    client_id: Option<Value>,
    client_secret: Option<Value>,
    key: Option<Value>,
    pat: Option<Value>,
    username: Option<Value>,
    password: Option<Value>,
    keys: Option<Map<String, Value>>,
}

impl AuthType {
    pub(super) fn of(kind: AuthKind) -> Self {
        match kind {
            AuthKind::None => Self::None,
            AuthKind::Oauth2 => Self::OAuth2,
            AuthKind::ClientCredentials => Self::ServicePrincipal,
            AuthKind::ApiKey => Self::ApiKey,
            AuthKind::Bearer => Self::Pat,
            AuthKind::Basic => Self::UsernamePassword,
        }
    }

    /// Leaves a document alone if its kind is of this type. `declared` are the connector's kinds.
    pub(super) fn write_into(self, document: &mut Value, declared: &[AuthKind]) -> Result<()> {
        let auth =
            document::parse::<Option<AuthDocument>>(document["auth"].clone())?.unwrap_or_default();
        let mut kinds = auth.kind.into_iter().chain(declared.iter().copied()).chain(AuthKind::ALL);
        if let Some(kind) = kinds.find(|kind| self.covers(*kind)) {
            document["auth"] = json!(auth.switched_to(kind, None));
        }
        Ok(())
    }

    fn covers(self, kind: AuthKind) -> bool {
        match self {
            Self::CustomKeys => kind != AuthKind::None && !kind.is_oauth(),
            _ => self == Self::of(kind),
        }
    }
}

impl Credentials {
    /// What is not given stays as it is stored.
    pub(super) fn write_into(self, document: &mut Value) {
        let placed = [
            ("auth", "client_id", self.client_id),
            ("auth", "client_secret", self.client_secret),
            ("secrets", Credential::API_KEY, self.key),
            ("secrets", Credential::TOKEN, self.pat),
            ("secrets", Credential::USERNAME, self.username),
            ("secrets", Credential::PASSWORD, self.password),
        ];
        for (part, name, value) in placed {
            if let Some(value) = value {
                document[part][name] = value;
            }
        }
        for (name, value) in self.keys.into_iter().flatten() {
            document["secrets"][name] = value;
        }
    }
}
