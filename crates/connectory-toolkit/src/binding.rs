//! What a connection says about its connector, and about each action that it selects.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{AuthScheme, Effect};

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
    /// The fields of the reply that a manager keeps. Empty for whatever the action gives.
    pub select: Vec<String>,
    /// Makes the action, in place of one that the connector offers.
    pub statement: Option<Statement>,
    /// Whether to believe a service that says of its own tool that it only reads.
    pub trust_hints: bool,
}

/// A manager's own action, in the connector's
/// [`statement_language`](crate::Capabilities::statement_language).
#[derive(Clone, Debug)]
pub struct Statement {
    pub text: String,
    /// A JSON Schema for each, by name.
    pub parameters: Map<String, Value>,
    /// What the manager says that it does.
    pub effect: Option<Effect>,
}
