//! The schema that agents are shown, in the subset that OpenAI, Anthropic and Gemini all take.
//!
//! Gemini's is the narrowest: one `type`, an `enum` only of words, and no keyword beyond its own
//! few. What cannot be said in keywords is said in the description, so a model loses nothing.

use serde_json::{Map, Value, json};

use crate::lenient::one_or_many;
use crate::prose;

type Keywords = Map<String, Value>;

const OF_ANY_TYPE: [&str; 3] = ["title", "description", "default"];

pub(super) fn listed(exact: &Value) -> Keywords {
    let mut listed = Keywords::new();
    let Value::Object(exact) = exact else { return listed };
    let declared = exact.get("type").map_or(&[][..], |it| one_or_many(it));
    let types = Vec::from_iter(declared.iter().filter_map(Value::as_str).filter(|t| *t != "null"));
    let offered = exact.get("anyOf").or(exact.get("oneOf")).and_then(Value::as_array);
    let (nulls, choices): (Vec<_>, Vec<_>) =
        offered.into_iter().flatten().partition(|choice| choice["type"] == "null");
    let mut choices = Vec::from_iter(choices.into_iter().map(self::listed));

    let mut remarks = Vec::new();
    match types[..] {
        [] if exact.contains_key("properties") => listed = typed(exact, "object", &mut remarks),
        [] => {}
        [only] => listed = typed(exact, only, &mut remarks),
        _ if choices.is_empty() => {
            choices = types.iter().map(|each| typed(exact, each, &mut remarks)).collect();
        }
        _ => {}
    }
    if listed.is_empty() && choices.len() == 1 {
        listed = choices.remove(0);
    }
    if !choices.is_empty() {
        listed.insert("anyOf".into(), choices.into());
    }
    for keyword in OF_ANY_TYPE {
        listed.extend(exact.get(keyword).map(|value| (keyword.to_owned(), value.clone())));
    }
    let values = exact.get("const").map(std::slice::from_ref);
    let values = values.or_else(|| Some(exact.get("enum")?.as_array()?)).unwrap_or_default();
    list_values(values, &mut listed, &mut remarks);
    let allows_null = declared.iter().any(|it| it == "null")
        || (declared.is_empty() && (!nulls.is_empty() || values.contains(&Value::Null)));
    if allows_null {
        listed.insert("nullable".into(), true.into());
    }
    for remark in remarks {
        let own = listed.get("description").and_then(Value::as_str).unwrap_or_default();
        listed.insert("description".into(), prose::joined(own, &remark).into());
    }
    listed
}

/// The keywords that concern one type.
fn typed(exact: &Keywords, json_type: &str, remarks: &mut Vec<String>) -> Keywords {
    let mut typed = Keywords::from_iter([("type".to_owned(), json_type.into())]);
    for (keyword, value) in exact {
        let kept = match (json_type, keyword.as_str(), value) {
            ("object", "properties", Value::Object(properties)) => {
                properties.iter().map(|(name, schema)| (name, listed(schema))).collect()
            }
            ("object", "required", Value::Array(names)) => {
                let properties = exact.get("properties").unwrap_or(&Value::Null);
                let is_listed =
                    |name: &&Value| name.as_str().is_some_and(|it| properties.get(it).is_some());
                names.iter().filter(is_listed).cloned().collect()
            }
            ("object", "additionalProperties", Value::Object(_)) | ("array", "items", _) => {
                listed(value).into()
            }
            ("string", "format", Value::String(format)) if format != "date-time" => {
                let name = if format == "byte" { "base64" } else { format };
                remarks.push(format!("Format: {name}."));
                continue;
            }
            ("integer" | "number", "exclusiveMinimum", _) => {
                remarks.push(format!("More than {value}."));
                continue;
            }
            ("integer" | "number", "exclusiveMaximum", _) => {
                remarks.push(format!("Less than {value}."));
                continue;
            }
            ("string", "format" | "pattern" | "minLength" | "maxLength", _)
            | ("integer" | "number", "minimum" | "maximum", _)
            | ("array", "minItems" | "maxItems", _)
            | ("object", "minProperties" | "maxProperties", _) => value.clone(),
            _ => continue,
        };
        typed.insert(keyword.clone(), kept);
    }
    if json_type == "array" {
        typed.entry("items").or_insert_with(|| json!({}));
    }
    typed
}

fn list_values(values: &[Value], listed: &mut Keywords, remarks: &mut Vec<String>) {
    let values = Vec::from_iter(values.iter().filter(|value| !value.is_null()));
    let are_words = values.iter().all(|value| value.as_str().is_some_and(|text| !text.is_empty()));
    let is_text = !listed.contains_key("anyOf") && listed.get("type").is_none_or(|t| t == "string");
    match &values[..] {
        [] => {}
        _ if are_words && is_text => {
            listed.insert("type".into(), "string".into());
            listed.insert("enum".into(), values.into_iter().cloned().collect());
        }
        [only] => remarks.push(format!("Must be {only}.")),
        _ => {
            let written = Vec::from_iter(values.iter().map(ToString::to_string));
            remarks.push(format!("One of {}.", written.join(", ")));
        }
    }
}
