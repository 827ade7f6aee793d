//! What a connector's operations take, told without a connection.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::abridged;
use crate::prose::SUMMARY_BYTES;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParameterOutline {
    /// As the definition declares it, such as `$filter`, unless another parameter has that name.
    pub name: String,
    /// In a tool's schema.
    pub argument: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub json_type: Option<String>,
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trigger {
    pub name: String,
    pub title: String,
    pub description: String,
    /// Whether the service calls back, as opposed to being polled.
    pub is_webhook: bool,
}

impl ParameterOutline {
    /// One for each property of a tool's schema.
    pub(crate) fn of_schema(schema: &Value) -> Vec<Self> {
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let outline = |(name, property): (&String, &Value)| {
            let description = property["description"].as_str().unwrap_or_default();
            let json_type = property["type"].as_str().or_else(|| property["type"][0].as_str());
            Self {
                name: name.clone(),
                argument: name.clone(),
                title: String::new(),
                description: abridged(description, SUMMARY_BYTES),
                json_type: json_type.map(str::to_owned),
                required: required.iter().any(|it| it == name),
            }
        };
        schema["properties"].as_object().into_iter().flatten().map(outline).collect()
    }
}
