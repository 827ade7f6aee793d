//! The connection document: one type for the REST API, `--from-file` and `apply`.
//!
//! Serialising one leaves its secrets out, so the same type is what is stored and shown.

use std::collections::BTreeMap;

use connectory_controls::rules::RuleDocument;
use connectory_toolkit::{AuthKind, ClientAuth, Effect};
use indexmap::IndexMap;
use serde::de::{self, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Error;
use crate::document::{Secret, Text, is_default, or_empty};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectionDocument {
    /// A name from the catalog.
    pub connector: String,
    /// Told to agents when they connect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Replaces the definition's. For a remote MCP server, its endpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The connector's non-secret parameters.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub settings: BTreeMap<String, Text>,
    #[serde(default, deserialize_with = "or_empty")]
    pub auth: AuthDocument,
    /// The shared credential. An update that leaves it out keeps the stored one.
    #[serde(default, deserialize_with = "or_empty", skip_serializing)]
    #[schema(value_type = BTreeMap<String, Secret>)]
    pub secrets: BTreeMap<String, Secret>,
    /// Sent with every request. `{secret: NAME}` stands for that entry of `secrets`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub headers: IndexMap<String, HeaderDocument>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub require_approval: RequireApproval,
    /// Takes a remote tool for a read if its server said so when it was selected.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trust_hints: bool,
    /// Whether the approver must be someone other than the user who asks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub second_person: bool,
    /// Stops every call, and keeps the grants.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// 65,536 unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_reply_bytes: Option<usize>,
    /// Keeps the whole of a reply that is cut, or is not text, for `read_reply` and other tools.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep_replies: bool,
    /// Per replica. 10,000 unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_concurrent_calls: Option<usize>,
    /// Values that are fixed and hidden, in every action that has the argument.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub pin: IndexMap<String, Value>,
    /// Conditions that allow a call, deny it or make it ask, for every action.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub rules: Vec<RuleDocument>,
    /// Records the arguments of reads too, as those of writes always are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audit_arguments: bool,
    /// An update replaces this list whole.
    #[serde(default, deserialize_with = "or_empty")]
    pub actions: Vec<ActionEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "Expected text, or `{secret: NAME}`.")]
pub enum HeaderDocument {
    Secret { secret: String },
    Text(Text),
}

/// Each field defaults to what the connector declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AuthDocument {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<AuthKind>,
    /// Picks among a connector's several schemes or parameter sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheme: Option<String>,
    /// True for `oauth2` and false otherwise, unless given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_user: Option<bool>,
    /// The header that carries an API key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The query parameter that carries an API key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// Without it, the namespace's OAuth app for the connector is used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<Text>,
    /// An update that leaves it out keeps the stored one.
    #[serde(skip_serializing)]
    pub client_secret: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_auth: Option<ClientAuth>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorize_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_url: Option<String>,
    /// Where a grant that ends here is revoked at the provider too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revocation_url: Option<String>,
    /// False for a provider that fails a request with PKCE's parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pkce: Option<bool>,
    /// The `iss` that the provider sends, where that is not on the origin of `authorize_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<String>>,
    /// Added to every request to the provider, such as `audience` or `prompt`.
    #[serde(deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RequireApproval {
    #[default]
    Writes,
    Always,
    Never,
}

/// A selected action. One with nothing but a name may be written as that name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct ActionEntry {
    /// An operation id, or a glob that is expanded when the connection is saved.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require_approval: Option<RequireApproval>,
    /// The only arguments, or dotted paths in the body, that the agent may set. All unless given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<String>>,
    /// Optional arguments, or dotted paths in the body, that the agent must give.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub required: Vec<String>,
    /// Fixed and hidden values, by argument or by dotted path in the body.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub pin: IndexMap<String, Value>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub allow: IndexMap<String, Vec<Value>>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub deny: IndexMap<String, Vec<Value>>,
    /// Tried before the connection's.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub rules: Vec<RuleDocument>,
    /// The dotted fields of the reply to keep.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub select: Vec<String>,
    /// The path arguments that may span segments.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub slashes: Vec<String>,
    /// A statement of the manager's own, which makes this a new action of a database.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// An operation of the manager's own, which makes this a new action of a GraphQL service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graphql: Option<String>,
    /// A JSON Schema for each parameter of the statement.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "is_default")]
    pub parameters: IndexMap<String, Value>,
}

impl ConnectionDocument {
    pub fn of(connector: &str) -> Self {
        Self { connector: connector.to_owned(), ..Self::default() }
    }

    /// A stored document always has one.
    pub fn auth_kind(&self) -> AuthKind {
        self.auth.kind.unwrap_or(AuthKind::None)
    }

    pub(super) fn needs_oauth_app(&self) -> bool {
        self.auth_kind() == AuthKind::Oauth2 && self.auth.client_id.is_none()
    }

    pub fn is_per_user(&self) -> bool {
        let kind = self.auth_kind();
        kind != AuthKind::None && self.auth.per_user.unwrap_or(kind == AuthKind::Oauth2)
    }
}

impl AuthDocument {
    /// Under this way of authenticating. What was written for another would be refused, so it goes.
    #[must_use]
    pub fn switched_to(self, kind: AuthKind, scheme: Option<String>) -> Self {
        let is_same_scheme = self.scheme.is_none() || scheme.is_none() || self.scheme == scheme;
        if self.kind == Some(kind) && is_same_scheme {
            return self;
        }
        Self { kind: Some(kind), scheme, ..Self::default() }
    }
}

impl RequireApproval {
    pub(crate) fn covers(self, effect: Effect) -> bool {
        match self {
            Self::Writes => effect != Effect::Read,
            Self::Always => true,
            Self::Never => false,
        }
    }
}

impl ActionEntry {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Makes `text` its statement, in one of the languages of [`Self::statements`].
    pub fn with_statement(self, language: &str, text: &str) -> Result<Self, Error> {
        let text = |field| (field == language).then(|| text.to_owned());
        let entry = Self { sql: text("sql"), graphql: text("graphql"), ..self };
        if entry.statements().next().is_none() {
            return Err(Error::invalid(format!(
                "A connection cannot hold a statement in `{language}`."
            )));
        }
        Ok(entry)
    }

    /// Only what makes the action: its name, and for a statement all that defines it.
    #[must_use]
    pub fn without_rules(&self) -> Self {
        let named = Self::named(&self.name);
        if self.statements().next().is_none() {
            return named;
        }
        let Self { description, effect, parameters, sql, graphql, .. } = self.clone();
        Self { description, effect, parameters, sql, graphql, ..named }
    }

    /// Each statement that the entry has, after its language. A valid entry has at most one.
    pub fn statements(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let fields = [("sql", &self.sql), ("graphql", &self.graphql)];
        fields.into_iter().filter_map(|(language, text)| Some((language, text.as_deref()?)))
    }
}

impl Serialize for ActionEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::named(&self.name) {
            serializer.serialize_str(&self.name)
        } else {
            Self::serialize(self, serializer)
        }
    }
}

/// By hand, because an untagged enum would hide which field was misspelt.
impl<'de> Deserialize<'de> for ActionEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrMap;

        impl<'de> de::Visitor<'de> for NameOrMap {
            type Value = ActionEntry;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an action's name, or a map with `name`")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<ActionEntry, E> {
                Ok(ActionEntry::named(name))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<ActionEntry, A::Error> {
                ActionEntry::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(NameOrMap)
    }
}
