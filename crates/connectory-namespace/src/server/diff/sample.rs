//! What a tool would really send, found by previewing a call with made-up arguments.
//!
//! A definition can move a call, or its credential, in many ways that no schema shows. Building the
//! request shows them all, for every kind of connector.

use connectory_toolkit::{InputSchema, MASK, Preview, Request};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use crate::connection::GovernedAction;

pub(super) struct Sample {
    /// What comes before the action's own path.
    pub(super) address: String,
    /// The headers and query parameters that carry a secret, masked.
    pub(super) authentication: String,
    /// All the rest.
    pub(super) request: String,
}

/// Only the top of a schema, since a body's can be large.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    properties: IndexMap<String, Argument>,
    required: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Argument {
    r#type: Value,
    r#enum: Vec<Value>,
    properties: IndexMap<String, IgnoredAny>,
}

/// `None` unless both actions take the arguments that are made up for them.
pub(super) fn of_both(before: &GovernedAction, after: &GovernedAction) -> Option<(Sample, Sample)> {
    let schemas = (&before.action.tool().input_schema, &after.action.tool().input_schema);
    let old = Arguments::of(schemas.0);
    let new = (schemas.0 != schemas.1).then(|| Arguments::of(schemas.1));
    let new = new.as_ref().unwrap_or(&old);
    // An argument that only one of them has would make the two differ in nothing but itself.
    let shared =
        |name: &str| old.properties.contains_key(name) && new.properties.contains_key(name);
    let both = |optional: &dyn Fn(&str) -> bool| {
        Sample::of(before, old.made_up(optional)).zip(Sample::of(after, new.made_up(optional)))
    };
    both(&shared).or_else(|| both(&|_| false))
}

impl Arguments {
    fn of(schema: &InputSchema) -> Self {
        serde_json::from_str(schema.text().get()).unwrap_or_default()
    }

    fn made_up(&self, is_wanted: &dyn Fn(&str) -> bool) -> Value {
        let all = self.properties.iter();
        let given = all.filter(|(name, _)| self.required.contains(name) || is_wanted(name));
        Map::from_iter(given.map(|(name, argument)| (name.clone(), argument.made_up(name)))).into()
    }
}

impl Argument {
    fn made_up(&self, name: &str) -> Value {
        if let Some(first) = self.r#enum.first() {
            return first.clone();
        }
        match self.r#type.get(0).unwrap_or(&self.r#type).as_str() {
            _ if self.properties.contains_key("base64") => json!({"filename": name, "text": name}),
            Some("object") => json!({}),
            Some("array") => json!([name]),
            Some("integer" | "number") => json!(1),
            Some("boolean") => json!(true),
            _ => json!(name),
        }
    }
}

impl Sample {
    fn of(selected: &GovernedAction, arguments: Value) -> Option<Self> {
        let (address, request) = match selected.action.preview(&selected.pinned(arguments)).ok()? {
            Preview::Request(sent) => {
                return Some(Self::http(&sent, &selected.action.hints().path));
            }
            Preview::Statement { destination, text, parameters } => {
                (destination, format!("{text}\n{}", Value::from(parameters)))
            }
            Preview::Message(message) => (String::new(), message),
        };
        Some(Self { address, authentication: String::new(), request })
    }

    fn http(sent: &Request, template: &str) -> Self {
        let url = sent.uri().to_string();
        let (url, query) = url.split_once('?').unwrap_or((&url, ""));
        let slashes = sent.uri().path().rmatch_indices('/').take(template.matches('/').count());
        let own_length = slashes.last().map_or(0, |(at, _)| sent.uri().path().len() - at);
        let (address, path) = url.split_at(url.len() - own_length);

        let (mut secret, mut plain) = (Vec::new(), vec![format!("{} {path}", sent.method())]);
        let pairs = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| format!("?{pair}"));
        let headers = sent
            .headers()
            .iter()
            .map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes())));
        for line in pairs.chain(headers) {
            let is_secret = line.contains(MASK) || line.starts_with("authorization:");
            if is_secret { &mut secret } else { &mut plain }.push(line);
        }
        plain[1..].sort();
        secret.sort();
        plain
            .extend((!sent.body().is_empty()).then(|| String::from_utf8_lossy(sent.body()).into()));
        Self {
            address: address.to_owned(),
            authentication: secret.join("\n"),
            request: plain.join("\n"),
        }
    }
}
