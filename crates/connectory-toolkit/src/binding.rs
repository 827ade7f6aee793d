//! What a connection says about its connector, and about each action that it selects.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::AuthScheme;

#[derive(Clone, Debug)]
pub struct Binding {
    /// Replaces every server of the definition, and what its host policies would make.
    pub base_url: Option<String>,
    pub settings: BTreeMap<String, String>,
    /// One of the connector's, or [`AuthScheme::plain`] for a kind that is not among those.
    pub scheme: AuthScheme,
    /// Where the API key goes, whatever the definition says.
    pub api_key_place: Option<KeyPlace>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyPlace {
    Header(String),
    Query(String),
}

#[derive(Clone, Debug, Default)]
pub struct ActionOptions {
    /// The path arguments that may span segments.
    pub slashes: Vec<String>,
    /// The only values that a manager permits for a top-level argument.
    pub choices: BTreeMap<String, Vec<Value>>,
}
