//! A PATCH that takes several kinds of patch, which only the media type tells apart.

use connectory_toolkit::{Arguments, ToolError, prose};
use http::HeaderValue;
use serde_json::{Value, json};

use crate::plan::media;
use crate::plan::parameter::BODY;

/// The argument that chooses among the kinds that are objects.
pub(crate) const PATCH_TYPE: &str = "patch_type";
const JSON_PATCH: &str = "application/json-patch+json";
/// Each kind's name and media type, preferred first. JSON is YAML too.
const OF_OBJECTS: [(&str, &str); 3] = [
    ("merge", "application/merge-patch+json"),
    ("strategic_merge", "application/strategic-merge-patch+json"),
    ("apply", "application/apply-patch+yaml"),
];

#[derive(Clone, Debug)]
pub(crate) struct Patches {
    takes_list: bool,
    of_objects: Vec<(&'static str, &'static str)>,
}

/// Lower for the kind whose schema says more: a merge patch has the resource's own fields.
pub(crate) fn rank(media_type: &str) -> usize {
    let is = |name: &str| media::essence(media_type).eq_ignore_ascii_case(name);
    let kinds = OF_OBJECTS.iter().map(|(_, name)| *name).chain([JSON_PATCH]);
    kinds.into_iter().position(is).map_or(0, |index| index + 1)
}

impl Patches {
    /// `None` unless `chosen`, the type that an object would go as, is itself a kind of patch.
    pub(crate) fn of(chosen: &str, offered: &[&str]) -> Option<Self> {
        let offers = |name| offered.iter().any(|it| media::essence(it).eq_ignore_ascii_case(name));
        (rank(chosen) > 0).then(|| Self {
            takes_list: offers(JSON_PATCH),
            of_objects: OF_OBJECTS.into_iter().filter(|(_, name)| offers(name)).collect(),
        })
    }

    /// The media type for this call, where it is not the usual one.
    pub(crate) fn media_type(
        &self,
        arguments: &Arguments,
    ) -> Result<Option<HeaderValue>, ToolError> {
        let asked = arguments.get(PATCH_TYPE).filter(|_| self.of_objects.len() > 1);
        let kind = self.of_objects.iter().find(|(name, _)| asked.is_some_and(|it| it == name));
        let is_list = self.takes_list && arguments.get(BODY).is_some_and(Value::is_array);
        match (is_list, kind) {
            (true, Some(_)) => Err(ToolError::invalid_arguments(format!(
                "With `{PATCH_TYPE}`, `{BODY}` must be an object. A list is always a JSON Patch."
            ))),
            (true, None) => Ok(Some(HeaderValue::from_static(JSON_PATCH))),
            (false, kind) => Ok(kind.map(|(_, name)| HeaderValue::from_static(name))),
        }
    }

    /// Lets the schema of an object take a list of operations too, unless it names fields: a
    /// manager may pin those, and an operation could change them all the same.
    pub(crate) fn widen(&self, body: &mut Value) {
        let names_fields = ["properties", "anyOf"].iter().any(|it| body.get(it).is_some());
        if !self.takes_list || body["type"] != "object" || names_fields {
            return;
        }
        let hint = match self.of_objects[..] {
            [] => "Give a list of JSON Patch operations.",
            _ => "Give an object with the fields to change, or a list of JSON Patch operations.",
        };
        body["description"] =
            prose::joined(body["description"].as_str().unwrap_or_default(), hint).into();
        body["type"] = json!(["object", "array"]);
        body["items"] = json!({
            "type": "object",
            "properties": {
                "op": {"type": "string", "enum": ["add", "remove", "replace", "move", "copy", "test"]},
                "path": {"type": "string", "description": "A JSON pointer, such as /spec/size."},
                "from": {"type": "string"},
                "value": {},
            },
            "required": ["op", "path"],
        });
    }

    /// The schema of [`PATCH_TYPE`], where there is a choice.
    pub(crate) fn choice(&self) -> Option<Value> {
        let names = Vec::from_iter(self.of_objects.iter().map(|(name, _)| name));
        (names.len() > 1).then(|| {
            let description = format!("How an object in `{BODY}` is applied.");
            json!({"type": "string", "description": description, "enum": names, "default": names[0]})
        })
    }
}
