//! The one trait behind every kind of connector.
//!
//! A connector is asked three things, each less often than the next: what it offers, what it
//! becomes under one connection's settings, and then for each selected [`Action`]. Most methods
//! have a default, so that a simple kind says only what is particular to it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;

use crate::{
    Action, ActionOptions, ActionSummary, Arguments, AuthScheme, Binding, ConnectionState,
    Discovery, OauthProvider, Origin, ParameterOutline, Protection, Tool, Trigger,
};

pub trait Connector: Send + Sync {
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// The preferred scheme comes first.
    fn auth(&self) -> Vec<AuthScheme>;

    fn actions(&self) -> Vec<ActionSummary>;

    /// Internal operations that list an argument's valid values. They can be selected as reads.
    fn lookups(&self) -> Vec<ActionSummary> {
        Vec::new()
    }

    /// Operations that wait for an event. None of them can be selected.
    fn triggers(&self) -> Vec<Trigger> {
        Vec::new()
    }

    /// A read that shows whether a credential works.
    fn probe(&self) -> Option<Probe> {
        None
    }

    /// An action's tool, as it is shown before any connection exists.
    fn tool(&self, action: &str) -> Result<Tool, ConnectorError>;

    /// Empty for an action that cannot run.
    fn parameters(&self, action: &str) -> Vec<ParameterOutline> {
        let outline = |tool: Tool| ParameterOutline::of_schema(&tool.input_schema.parse());
        self.tool(action).map(outline).unwrap_or_default()
    }

    /// Differs between two versions of the connector if the action does.
    fn fingerprint(&self, _action: &str) -> Option<String> {
        None
    }

    /// Whether [`ActionOptions::slashes`] means anything to it.
    fn has_path_arguments(&self) -> bool {
        false
    }

    /// For a connector whose `base_url` can ask for less than its scheme gives.
    fn protection(&self, _base_url: &str) -> Protection {
        Protection::Full
    }

    /// All that it takes to load the connector again.
    fn stored(&self) -> StoredConnector;

    /// Only what these actions need, so that a connection loads fast and never changes unasked.
    fn excerpt(&self, _actions: &[&str]) -> StoredConnector {
        self.stored()
    }

    /// Sends nothing. What should outlive a save of the connection, such as a pool, goes in `state`.
    fn bind(
        &self,
        binding: &Binding,
        state: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError>;

    /// Present exactly when [`Capabilities::discovers`] is set.
    fn discovery(&self) -> Option<&dyn Discovery> {
        None
    }
}

/// A connector with a connection's address, settings and way of authenticating filled in.
pub trait BoundConnector: Sync {
    /// Where any of the connector's actions may send a credential, selected or not.
    fn origins(&self) -> BTreeSet<Origin>;

    fn oauth(&self) -> Option<&OauthProvider> {
        None
    }

    /// The OAuth scopes that are enough for these actions, if the connector knows.
    fn scopes_for(&self, _actions: &[&str]) -> Option<Vec<String>> {
        None
    }

    /// The setting that would have given [`Self::oauth`] the token URL that it lacks.
    fn missing_oauth_setting(&self) -> Option<ConnectorError> {
        None
    }

    fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<Arc<dyn Action>, ConnectorError>;
}

/// What a page or a command needs to know of a connector, in place of its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Capabilities {
    /// Its actions, and its OAuth provider, are known only by asking the service.
    pub discovers: bool,
    /// How to ask for `base_url`, if every connection must give one of a particular form.
    pub address: Option<AddressPrompt>,
    /// The field of an action's entry in which a manager may write a statement of their own.
    pub statement_language: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AddressPrompt {
    pub title: String,
    pub example: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub action: String,
    pub arguments: Arguments,
}

/// A connector as it is stored: `"kind"`, or `{"kind": content}`.
///
/// The content should be in a public format, which no release of ours can outdate.
#[derive(Debug)]
pub struct StoredConnector {
    pub kind: String,
    pub content: Option<Box<RawValue>>,
}

impl StoredConnector {
    /// For a connector that is all code.
    pub fn bare(kind: &str) -> Self {
        Self { kind: kind.to_owned(), content: None }
    }

    pub fn with(kind: &str, content: &impl Serialize) -> Self {
        let content = to_raw_value(content).expect("a connector can be written as JSON");
        Self { kind: kind.to_owned(), content: Some(content) }
    }

    /// The content as a `T`. A connector without any reads as `null`.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ConnectorError> {
        let content = self.content.as_deref().unwrap_or(RawValue::NULL);
        serde_json::from_str(content.get()).map_err(ConnectorError::invalid)
    }
}

impl Serialize for StoredConnector {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Some(content) => serializer.collect_map([(&self.kind, content)]),
            None => serializer.serialize_str(&self.kind),
        }
    }
}

/// By hand, because an untagged enum cannot hold raw JSON.
impl<'de> Deserialize<'de> for StoredConnector {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::{Error, MapAccess, Visitor};

        struct NameOrMap;

        impl<'de> Visitor<'de> for NameOrMap {
            type Value = StoredConnector;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a kind of connector")
            }

            fn visit_str<E: Error>(self, kind: &str) -> Result<Self::Value, E> {
                Ok(StoredConnector::bare(kind))
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let entry = map.next_entry()?;
                let (kind, content) = entry.ok_or_else(|| Error::invalid_length(0, &self))?;
                Ok(StoredConnector { kind, content: Some(content) })
            }
        }

        deserializer.deserialize_any(NameOrMap)
    }
}

/// Each message is fit to show to a manager.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConnectorError {
    /// `field` is the dotted place in the connection's document, where one is to blame.
    #[error("{message}")]
    Invalid { field: Option<String>, message: String },
    /// The service could not be asked, or gave no usable answer.
    #[error("{0}")]
    Upstream(String),
}

impl ConnectorError {
    pub fn invalid(message: impl Display) -> Self {
        Self::Invalid { field: None, message: message.to_string() }
    }

    pub fn in_field(field: &str, message: impl Display) -> Self {
        Self::Invalid { field: Some(field.to_owned()), message: message.to_string() }
    }

    pub fn upstream(message: impl Display) -> Self {
        Self::Upstream(message.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_connector_is_written_as_it_was_read() {
        for text in [r#""toy""#, r#"{"toy":{"b":1.50,"a":[]}}"#] {
            let stored: StoredConnector = serde_json::from_str(text).unwrap();
            assert_eq!(stored.kind, "toy");
            assert_eq!(serde_json::to_string(&stored).unwrap(), text);
        }
        assert!(serde_json::from_str::<StoredConnector>(r#"{"a":1,"b":2}"#).is_err());
    }
}
