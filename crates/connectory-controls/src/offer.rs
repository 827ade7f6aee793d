//! Which of an action's arguments an agent is offered, and which it must give.
//!
//! A dotted path such as `body.title` names a field. It passes through arrays, and into every form
//! that an object may take.

use connectory_toolkit::unknown;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::schema::{Place, Rewriter, branches, loosen, push_new};

/// For each name that is offered, the paths inside it. `None` stands for all of it.
type Offered<'a> = IndexMap<&'a str, Option<Vec<&'a str>>>;

/// A name that is also pinned is no mistake: the pin wins, so that one can be added at any time.
pub fn check_offered(offered: &[String], declared: &Value, pinned: &Value) -> Result<(), String> {
    offered.iter().try_for_each(|path| check_path(declared, path, true))?;
    narrowed(offered, &mut pinned.clone()).map_or(Ok(()), |withheld| {
        Err(format!("`{withheld}` is required, so offer it to the agent or pin it."))
    })
}

/// Takes all else out of the schema, and closes each object that a path leads into.
pub fn offer_only(offered: &[String], schema: &mut Value) {
    narrowed(offered, schema);
}

/// A field is required only of an object that is given.
pub fn require(paths: &[String], schema: &mut Value) -> Result<(), String> {
    for path in paths {
        check_path(schema, path, false)?;
        Rewriter::run(schema, |rewriter, schema| insist(rewriter, schema, path, true, &[]));
    }
    Ok(())
}

/// With `may_invent`, an object that declares no fields has whichever the manager says.
fn check_path(root: &Value, path: &str, may_invent: bool) -> Result<(), String> {
    let (mut place, mut rest) = (Place::of(root, root), path);
    loop {
        let above = &path[..path.len() - rest.len()];
        let Some(name) = place.leading_name(rest) else {
            return match (place.names().next(), above.strip_suffix('.')) {
                (None, Some(parent)) if !place.may_be_object() => {
                    Err(format!("`{parent}` has no fields."))
                }
                (None, Some(_)) if may_invent => Ok(()),
                _ => Err(unknown("argument", path, place.names().map(|it| format!("{above}{it}")))),
            };
        };
        let Some(inner) = rest[name.len()..].strip_prefix('.') else { return Ok(()) };
        (place, rest) = (Place::new(root, place.property(name)), inner);
    }
}

/// Gives the path of something required that is not offered.
fn narrowed(offered: &[String], schema: &mut Value) -> Option<String> {
    let paths = Vec::from_iter(offered.iter().map(String::as_str));
    Rewriter::run(schema, |rewriter, schema| narrow(rewriter, schema, &paths, true))
}

fn narrow(
    rewriter: &mut Rewriter,
    schema: &mut Value,
    paths: &[&str],
    is_root: bool,
) -> Option<String> {
    let place = rewriter.place(schema);
    let is_free_form = !is_root && place.is_free_form();
    let mut offered = Offered::new();
    for path in paths {
        let declared = place.leading_name(path).map(str::len);
        let Some(length) = declared.or(is_free_form.then_some(path.len())) else { continue };
        let inside = offered.entry(&path[..length]).or_insert_with(|| Some(Vec::new()));
        match path[length..].strip_prefix('.') {
            Some(rest) => inside.iter_mut().for_each(|inside| inside.push(rest)),
            None => *inside = None,
        }
    }
    let withheld = keep_only(rewriter, schema, &offered, &[]);
    close(rewriter, schema, &offered);
    withheld
}

/// Narrows every form at one place, and drops a form that the agent could no longer send.
fn keep_only(
    rewriter: &mut Rewriter,
    schema: &mut Value,
    offered: &Offered<'_>,
    entered: &[Value],
) -> Option<String> {
    let keywords = schema.as_object_mut()?;
    let entered = rewriter.copy_in(keywords, entered);
    let mut withheld = Vec::new();
    if let Some(Value::Array(required)) = keywords.get_mut("required") {
        let is_withheld =
            |name: &mut Value| !name.as_str().is_some_and(|it| offered.contains_key(it));
        let names = required.extract_if(.., is_withheld);
        withheld.extend(names.filter_map(|name| name.as_str().map(str::to_owned)));
    }
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.retain(|name, _| offered.contains_key(name.as_str()));
        for (name, property) in properties {
            let inner = offered[name.as_str()].as_ref();
            let inner = inner.and_then(|paths| narrow(rewriter, property, paths, false));
            withheld.extend(inner.map(|inner| format!("{name}.{inner}")));
        }
    }
    loosen(keywords);
    for (keyword, value) in keywords.iter_mut() {
        let mut narrow_form = |form: &mut Value| keep_only(rewriter, form, offered, &entered);
        match (keyword.as_str(), value) {
            ("anyOf" | "oneOf", Value::Array(forms)) => {
                let lacks = Vec::from_iter(forms.iter_mut().map(narrow_form));
                let can_be_sent = |(form, lack): (&Value, &Option<String>)| {
                    lack.is_none() && rewriter.place(form).may_be_object()
                };
                if forms.iter().zip(&lacks).any(can_be_sent) {
                    let mut lacks = lacks.iter();
                    forms.retain(|_| lacks.next().is_some_and(Option::is_none));
                } else {
                    withheld.extend(lacks.into_iter().flatten());
                }
            }
            ("allOf" | "prefixItems", Value::Array(all)) => {
                withheld.extend(all.iter_mut().filter_map(narrow_form));
            }
            ("items", items) => withheld.extend(narrow_form(items)),
            ("then" | "else", form) => drop(narrow_form(form)),
            _ => {}
        }
    }
    withheld.into_iter().next()
}

/// Closes the object, or an array's elements, as a whole. Closing each form would refuse the
/// fields that are declared beside it.
fn close(rewriter: &Rewriter, schema: &mut Value, offered: &Offered<'_>) {
    close_elements(rewriter, schema, offered);
    if !schema.is_object() || (schema.get("items").is_some() && schema["type"] == "array") {
        return;
    }
    let place = rewriter.place(schema);
    let declared = |name: &str| {
        let mut forms = Vec::from_iter(place.property(name).iter().map(|it| it.schema.clone()));
        forms.dedup();
        match forms.as_slice() {
            [] => json!({}),
            [one] => one.clone(),
            _ => json!({ "anyOf": forms }),
        }
    };
    let elsewhere = offered.keys().filter(|name| schema["properties"].get(name).is_none());
    for (name, property) in Map::from_iter(elsewhere.map(|name| (name.to_string(), declared(name))))
    {
        schema["properties"][name] = property;
    }
    schema["additionalProperties"] = false.into();
    schema.as_object_mut().and_then(|keywords| keywords.shift_remove("patternProperties"));
}

fn close_elements(rewriter: &Rewriter, schema: &mut Value, offered: &Offered<'_>) {
    for (is_element, branch) in schema.as_object_mut().into_iter().flat_map(branches) {
        let descend = if is_element { close } else { close_elements };
        descend(rewriter, branch, offered);
    }
}

/// `is_whole` says that `schema` is all that describes its place, and not one form of it.
fn insist(
    rewriter: &mut Rewriter,
    schema: &mut Value,
    path: &str,
    is_whole: bool,
    entered: &[Value],
) {
    let Some(length) = rewriter.place(schema).leading_name(path).map(str::len) else { return };
    let Some(keywords) = schema.as_object_mut() else { return };
    let entered = rewriter.copy_in(keywords, entered);
    let is_object = is_whole && !keywords.contains_key("items");
    let (name, rest) = path.split_at(length);
    match (rest.strip_prefix('.'), keywords.get_mut("properties").and_then(|it| it.get_mut(name))) {
        (Some(rest), Some(property)) => insist(rewriter, property, rest, true, &[]),
        (None, _) if is_object => push_new(keywords, "required", name.into()),
        _ => {}
    }
    for (is_element, branch) in branches(keywords) {
        insist(rewriter, branch, path, is_element, &entered);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arguments::Validator;

    fn schema() -> Value {
        let text = json!({ "type": "string" });
        let meta = json!({ "type": "object", "properties": { "tag": text, "owner": text } });
        let issue = json!({
            "type": "object",
            "required": ["title"],
            "properties": { "title": text, "note": text, "meta": meta },
        });
        let link = json!({ "type": "object", "properties": { "url": text }, "required": ["url"] });
        let body = json!({ "oneOf": [{ "$ref": "#/$defs/Issue" }, link] });
        let list = json!({ "type": "array", "items": body });
        json!({ "properties": { "body": body, "list": list, "id": text }, "$defs": { "Issue": issue } })
    }

    fn paths(paths: &[&str]) -> Vec<String> {
        paths.iter().map(ToString::to_string).collect()
    }

    fn takes(schema: &Value, arguments: &Value) -> bool {
        Validator::new(&schema.clone().into()).unwrap().check(arguments).is_ok()
    }

    #[test]
    fn a_mistake_is_found_in_any_form_of_a_body() {
        let mistake = |offered| check_offered(&paths(offered), &schema(), &schema()).unwrap_err();
        assert!(mistake(&["body.titel"]).ends_with("Did you mean `body.title`?"));
        assert!(mistake(&["body.note"]).starts_with("`body.title` is required"));
        assert_eq!(mistake(&["id.part"]), "`id` has no fields.");
    }

    #[test]
    fn only_what_is_offered_is_taken_in_any_form() {
        let offered = paths(&["body.title", "body.url", "body.meta.tag", "list.title"]);
        let mut narrow = schema();
        check_offered(&offered, &narrow, &narrow).unwrap();
        offer_only(&offered, &mut narrow);
        let body = json!({ "title": "a", "meta": { "tag": "b" } });
        assert!(takes(&narrow, &json!({ "body": body, "list": [{ "title": "a" }] })));
        assert!(takes(&narrow, &json!({ "body": { "url": "a" } })));
        for refused in [
            json!({ "id": "a" }),
            json!({ "body": { "title": "a", "note": "b" } }),
            json!({ "body": { "url": "a", "meta": { "owner": "b" } } }),
            json!({ "list": [{ "url": "a" }] }),
            json!({ "list": [{ "title": "a", "note": "b" }] }),
        ] {
            assert!(!takes(&narrow, &refused), "{refused}");
        }
    }

    #[test]
    fn a_field_of_one_form_can_be_required() {
        let mut strict = schema();
        require(&paths(&["body.note", "list.meta.tag"]), &mut strict).unwrap();
        assert!(takes(&strict, &json!({ "body": { "title": "a", "note": "b" } })));
        assert!(!takes(&strict, &json!({ "body": { "title": "a" } })));
        assert!(!takes(&strict, &json!({ "list": [{ "title": "a", "meta": {} }] })));
        assert!(require(&paths(&["body.nope"]), &mut strict).is_err());
    }
}
