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
    inner(schema).for_each(|inner| walk(inner, faults));
}

fn inner(schema: &Value) -> impl Iterator<Item = &Value> {
    let properties = schema["properties"].as_object().into_iter().flat_map(|it| it.values());
    let rest = schema.get("additionalProperties").filter(|rest| rest.is_object());
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    properties.chain(choices).chain(schema.get("items")).chain(rest)
}

/// What Gemini is reported to refuse, in a schema as it is listed.
pub(crate) fn listed_faults(listed: &Value) -> Vec<String> {
    let is_word = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let is_sound = |(keyword, value): &(&String, &Value)| match keyword.as_str() {
        "type" => value.is_string() && *value != "null",
        "enum" => listed["type"] == "string" && value.as_array().unwrap().iter().all(is_word),
        "additionalProperties" => value.is_object(),
        "format" => *value == "date-time",
        "exclusiveMinimum" | "exclusiveMaximum" | "const" | "oneOf" => false,
        _ => true,
    };
    let unsound = listed.as_object().unwrap().iter().filter(|entry| !is_sound(entry));
    let own = unsound.map(|(keyword, value)| format!("`{keyword}` is listed as {value}"));
    own.chain(inner(listed).flat_map(listed_faults)).collect()
}
