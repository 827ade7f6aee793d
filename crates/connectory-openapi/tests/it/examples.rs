//! Arguments made from a tool's schema, as a model would make them.

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    Required,
    Everything,
}

/// A value for `schema`, with `text` in each free string.
pub(crate) fn example(schema: &Value, fill: Fill, text: &str) -> Value {
    if let Some(value) =
        schema["enum"].as_array().and_then(|all| all.iter().find(|v| *v != "").or(all.first()))
    {
        return value.clone();
    }
    if let Some(choice) = schema["anyOf"].get(0).filter(|_| schema.get("properties").is_none()) {
        return example(choice, fill, text);
    }
    match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
        Some("object")
            if ["filename", "text", "base64"]
                .iter()
                .all(|key| schema["properties"].get(key).is_some()) =>
        {
            json!({"filename": "a.txt", "text": text})
        }
        Some("object") => {
            let is_required = |name: &str| {
                schema["required"].as_array().is_some_and(|all| all.contains(&name.into()))
            };
            (schema["properties"].as_object().into_iter().flatten())
                .filter(|(name, _)| fill == Fill::Everything || is_required(name))
                .map(|(name, field)| (name, example(field, fill, text)))
                .collect()
        }
        Some("array") => json!([example(&schema["items"], fill, text)]),
        Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(1)),
        Some("boolean") => json!(true),
        _ => json!(text),
    }
}
