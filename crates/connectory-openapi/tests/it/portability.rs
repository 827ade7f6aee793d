//! The rules that a schema must keep for every model API to accept it.

use connectory_toolkit::schema::MAX_SCHEMA_BYTES;
use serde_json::Value;

pub(crate) fn is_name(name: &str, punctuation: &str, limit: usize) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    (1..=limit).contains(&name.len()) && name.chars().all(is_safe)
}

pub(crate) fn faults(schema: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    if schema["type"] != "object"
        || schema["additionalProperties"] != false
        || schema.get("anyOf").is_some()
    {
        faults.push("the root is not a plain, closed object".to_owned());
    }
    let names = schema["properties"].as_object().unwrap().keys();
    faults.extend(
        names.filter(|name| !is_name(name, "_", 64)).map(|name| format!("unsafe name {name}")),
    );
    if schema.to_string().len() > MAX_SCHEMA_BYTES {
        faults.push("over budget".to_owned());
    }
    faults.extend(jsonschema::draft202012::new(schema).err().map(|error| error.to_string()));
    walk(schema, &mut faults);
    faults
}

fn walk(schema: &Value, faults: &mut Vec<String>) {
    let banned =
        ["$ref", "allOf", "oneOf", "nullable"].into_iter().filter(|key| schema.get(key).is_some());
    faults.extend(banned.map(str::to_owned));
    if schema["type"].to_string().contains("array") && !schema["items"].is_object() {
        faults.push("an array without items".to_owned());
    }
    for name in schema["required"].as_array().into_iter().flatten() {
        if schema["properties"].get(name.as_str().unwrap()).is_none() {
            faults.push(format!("{name} is required but not listed"));
        }
    }
    let properties =
        schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    for inner in properties
        .chain(choices)
        .chain(schema.get("items"))
        .chain(schema.get("additionalProperties"))
    {
        walk(inner, faults);
    }
}
