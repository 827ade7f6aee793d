//! The JSON Schema with which editors complete and check a configuration file.

use serde_json::{Map, Value, json};
use utoipa::{PartialSchema, ToSchema};

use super::Configuration;

pub fn json_schema() -> Value {
    let mut named = Vec::new();
    Configuration::schemas(&mut named);
    let mut parts: Map<_, _> = named.into_iter().map(|(name, it)| (name, json!(it))).collect();
    parts.sort_keys();

    // These are read more leniently than their types can say.
    for name in ["Text", "Secret"] {
        parts[name] = json!({ "type": ["string", "number", "boolean"] });
    }
    parts["ActionEntry"]["type"] = json!(["string", "object"]);

    let mut schema = json!(Configuration::schema());
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "Connectory configuration".into();
    schema["$defs"] = parts.into();
    let standalone = schema.to_string().replace("#/components/schemas/", "#/$defs/");
    serde_json::from_str(&standalone).expect("only the inside of strings has changed")
}
