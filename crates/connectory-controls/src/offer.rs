//! Which of an action's arguments an agent is offered, and which it must give.
//!
//! A dotted path such as `body.title` names a field, and passes through arrays.

use connectory_toolkit::unknown;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

/// The first of each kind of mistake that narrowing a schema met.
#[derive(Default)]
struct Mistakes {
    stray: Option<String>,
    withheld: Option<String>,
}

/// A name that is also pinned is no mistake: the pin wins, so that one can be added at any time.
pub fn check_offered(offered: &[String], declared: &Value, pinned: &Value) -> Result<(), String> {
    let stray = narrowed(offered, &mut declared.clone()).stray;
    stray.or_else(|| narrowed(offered, &mut pinned.clone()).withheld).map_or(Ok(()), Err)
}

/// Takes all else out of the schema, and closes each object that a path leads into.
pub fn offer_only(offered: &[String], schema: &mut Value) {
    narrowed(offered, schema);
}

/// A field is required only of an object that is given.
pub fn require(paths: &[String], schema: &mut Value) -> Result<(), String> {
    paths.iter().try_for_each(|path| insist(path, "", schema))
}

fn narrowed(offered: &[String], schema: &mut Value) -> Mistakes {
    let mut mistakes = Mistakes::default();
    narrow(&Vec::from_iter(offered.iter().map(String::as_str)), "", schema, &mut mistakes);
    mistakes
}

fn narrow(offered: &[&str], above: &str, schema: &mut Value, mistakes: &mut Mistakes) {
    let object = match object(schema, above) {
        Ok(object) => object,
        Err(message) => {
            mistakes.stray.get_or_insert(message);
            return;
        }
    };
    if !above.is_empty() && object["properties"].as_object().is_none_or(Map::is_empty) {
        // A free-form object has whatever fields the manager says.
        object["properties"] = offered.iter().map(|name| (*name, json!({}))).collect();
    }
    // For each name that is offered, the paths inside it. `None` stands for all of it.
    let mut inside: IndexMap<&str, Vec<Option<&str>>> = IndexMap::new();
    for path in offered {
        match first_step(path, above, object) {
            Ok((name, rest)) => inside.entry(name).or_default().push(rest),
            Err(message) => mistakes.stray = mistakes.stray.take().or(Some(message)),
        }
    }
    if let Some(Value::Array(required)) = object.get_mut("required") {
        let is_withheld =
            |name: &mut Value| !name.as_str().is_some_and(|it| inside.contains_key(it));
        for name in required.extract_if(.., is_withheld) {
            let name = name.as_str().unwrap_or_default();
            mistakes.withheld.get_or_insert_with(|| {
                format!("`{above}{name}` is required, so offer it to the agent or pin it.")
            });
        }
    }
    object["additionalProperties"] = false.into();
    let Some(Value::Object(properties)) = object.get_mut("properties") else { return };
    properties.retain(|name, _| inside.contains_key(name.as_str()));
    for (name, paths) in inside {
        if let Some(fields) = paths.into_iter().collect::<Option<Vec<_>>>() {
            narrow(&fields, &format!("{above}{name}."), &mut properties[name], mistakes);
        }
    }
}

fn insist(path: &str, above: &str, schema: &mut Value) -> Result<(), String> {
    let object = object(schema, above)?;
    let (name, rest) = first_step(path, above, object)?;
    if let Some(rest) = rest {
        return insist(rest, &format!("{above}{name}."), &mut object["properties"][name]);
    }
    match object.get_mut("required").and_then(Value::as_array_mut) {
        Some(required) if required.iter().any(|it| it == name) => {}
        Some(required) => required.push(name.into()),
        None => object["required"] = json!([name]),
    }
    Ok(())
}

/// The schema itself, or that of its elements.
fn object<'a>(mut schema: &'a mut Value, above: &str) -> Result<&'a mut Value, String> {
    while schema.get("items").is_some() {
        schema = &mut schema["items"];
    }
    let is_other = schema.get("type").and_then(Value::as_str).is_some_and(|it| it != "object");
    if is_other || !schema.is_object() {
        return Err(format!("`{}` has no fields.", above.trim_end_matches('.')));
    }
    Ok(schema)
}

/// The declared name that `path` starts with, which may itself hold dots, and what follows it.
fn first_step<'p>(
    path: &'p str,
    above: &str,
    object: &Value,
) -> Result<(&'p str, Option<&'p str>), String> {
    let names = || object["properties"].as_object().into_iter().flat_map(Map::keys);
    let steps = names().filter_map(|name| match path.strip_prefix(name.as_str())? {
        "" => Some((path, None)),
        rest => Some((&path[..name.len()], Some(rest.strip_prefix('.')?))),
    });
    steps.max_by_key(|(name, _)| name.len()).ok_or_else(|| {
        let known = names().map(|name| format!("{above}{name}"));
        unknown("argument", &format!("{above}{path}"), known)
    })
}
