//! OpenAPI Overlay 1.0: changes to a document that are kept apart from it.

use connectory_toolkit::prose;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::{JsonPath, PathElement};

use crate::{MAX_BYTES, MAX_DEPTH, MAX_VALUES, nests_within};

const MAX_ACTIONS: usize = 1_000;
const MAX_TARGET_BYTES: usize = 1_000;
const MAX_MATCHES: usize = 100_000;
const MAX_ADDED_VALUES: usize = MAX_VALUES / 4;
/// Each list of selectors can multiply the nodes that the next step starts from.
const MAX_COMMAS: usize = 6;
const MAX_BRACKET_DEPTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("The overlay cannot be used: {0}.")]
pub struct OverlayError(String);

/// A checked overlay. It serialises as the document that it was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Overlay {
    document: Value,
    actions: Vec<Action>,
}

#[derive(Clone, Debug)]
struct Action {
    written: String,
    target: JsonPath,
    /// `None` removes the target.
    update: Option<Value>,
}

/// One step from the root to a node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Name(String),
    Index(usize),
}

impl TryFrom<Value> for Overlay {
    type Error = OverlayError;

    fn try_from(document: Value) -> Result<Self, OverlayError> {
        let version = connectory_toolkit::lenient::plain(&document["overlay"]);
        if version.split('.').next() != Some("1") {
            return Err(OverlayError("it needs the version `overlay: 1.0.0`".into()));
        }
        let listed =
            document["actions"].as_array().filter(|all| (1..=MAX_ACTIONS).contains(&all.len()));
        let listed = listed.ok_or_else(|| {
            OverlayError(format!("`actions` must be a list of 1 to {MAX_ACTIONS} actions"))
        })?;
        let action = |(index, declared)| {
            Action::new(declared).map_err(|problem| {
                OverlayError(prose::line(&format!("in `actions[{index}]`, {problem}"), 400))
            })
        };
        let actions = listed.iter().enumerate().map(action).collect::<Result<_, _>>()?;
        Ok(Self { document, actions })
    }
}

impl From<Overlay> for Value {
    fn from(overlay: Overlay) -> Self {
        overlay.document
    }
}

impl Overlay {
    /// Applies each action in turn. Gives the targets that matched nothing, which is no error.
    pub fn apply(&self, document: &mut Value) -> Result<Vec<String>, OverlayError> {
        let (mut missed, mut values, mut bytes) = (Vec::new(), 0, 0);
        for Action { written, target, update } in &self.actions {
            if target.query(document).len() > MAX_MATCHES {
                return Err(OverlayError(format!(
                    "a target matches more than {MAX_MATCHES} values"
                )));
            }
            let places = places(target, document);
            let room = MAX_DEPTH.saturating_sub(places.iter().map(Vec::len).max().unwrap_or(0) + 1);
            if update.as_ref().is_some_and(|update| !nests_within(update, room)) {
                return Err(OverlayError(format!("it nests past the limit of {MAX_DEPTH} levels")));
            }
            missed.extend(places.is_empty().then(|| prose::printable(written)));
            values += places.len() * update.as_ref().map_or(0, count);
            bytes += places.len() * update.as_ref().map_or(0, |update| update.to_string().len());
            if values > MAX_ADDED_VALUES || bytes > MAX_BYTES {
                let mebibytes = MAX_BYTES >> 20;
                return Err(OverlayError(format!(
                    "it adds more than {MAX_ADDED_VALUES} values or {mebibytes} MiB"
                )));
            }
            // From the end, so that a removal moves no place that is still to come.
            for place in places.iter().rev() {
                match (update, place.split_last()) {
                    (Some(update), _) => {
                        node(document, place).into_iter().for_each(|it| merge(it, update, true));
                    }
                    (None, Some((last, parent))) => remove(node(document, parent), last),
                    (None, None) => {
                        return Err(OverlayError("it removes the whole document".into()));
                    }
                }
            }
        }
        Ok(missed)
    }
}

impl Action {
    fn new(declared: &Value) -> Result<Self, String> {
        let written = declared["target"].as_str().ok_or("`target` must be a JSONPath")?;
        let mut depths = written.bytes().scan(0_usize, |depth, byte| {
            *depth = depth.saturating_add_signed(
                isize::from(b"[(".contains(&byte)) - isize::from(b"])".contains(&byte)),
            );
            Some(*depth)
        });
        // A second descent, or a filter that starts again at the root, squares the work.
        if written.len() > MAX_TARGET_BYTES
            || written.matches("..").count() > 1
            || written.matches("$.").chain(written.matches("$[")).count() > 1
            || written.matches(',').count() > MAX_COMMAS
            || depths.any(|depth| depth > MAX_BRACKET_DEPTH)
        {
            return Err(format!(
                "`target` is past the limit of {MAX_TARGET_BYTES} bytes, one `$`, one `..`, \
                 {MAX_COMMAS} commas or {MAX_BRACKET_DEPTH} levels of brackets"
            ));
        }
        let target = JsonPath::parse(written).map_err(|cause| {
            format!(
                "`{written}` is not a JSONPath ({cause}); write a key with `/` or `-` as `['/a-b']`"
            )
        })?;
        let update = match (&declared["remove"], declared.get("update")) {
            (Value::Bool(true), _) => None,
            (Value::Bool(false) | Value::Null, Some(update)) => Some(update.clone()),
            _ => return Err("give either `update` or `remove: true`".into()),
        };
        Ok(Self { written: written.to_owned(), target, update })
    }
}

/// Each once, with a node before its children and an item before those after it.
fn places(target: &JsonPath, document: &Value) -> Vec<Vec<Place>> {
    let step = |element: &PathElement<'_>| match *element {
        PathElement::Name(name) => Place::Name(name.to_owned()),
        PathElement::Index(index) => Place::Index(index),
    };
    let found = target.query_located(document);
    let mut places =
        Vec::from_iter(found.locations().map(|path| Vec::from_iter(path.iter().map(step))));
    places.sort_unstable();
    places.dedup();
    places
}

fn node<'a>(root: &'a mut Value, place: &[Place]) -> Option<&'a mut Value> {
    place.iter().try_fold(root, |value, step| match step {
        Place::Name(name) => value.get_mut(name),
        Place::Index(index) => value.get_mut(index),
    })
}

fn remove(parent: Option<&mut Value>, child: &Place) {
    match (parent, child) {
        (Some(Value::Object(fields)), Place::Name(name)) => drop(fields.shift_remove(name)),
        (Some(Value::Array(items)), Place::Index(index)) => drop(items.remove(*index)),
        _ => {}
    }
}

/// Objects merge and lists join. A list that is itself the target also takes a single entry.
fn merge(value: &mut Value, update: &Value, is_target: bool) {
    match (value, update) {
        (Value::Object(fields), Value::Object(updates)) => {
            for (name, update) in updates {
                merge(fields.entry(name).or_insert(Value::Null), update, false);
            }
        }
        (Value::Array(items), Value::Array(more)) => items.extend_from_slice(more),
        (Value::Array(items), entry) if is_target => items.push(entry.clone()),
        (value, _) => *value = update.clone(),
    }
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn applied(mut document: Value, actions: &Value) -> Result<(Value, Vec<String>), OverlayError> {
        let overlay = Overlay::try_from(json!({"overlay": "1.0.0", "actions": actions}))?;
        overlay.apply(&mut document).map(|missed| (document, missed))
    }

    #[test]
    fn actions_merge_append_replace_and_remove_in_order() {
        let document =
            json!({"a": {"x": 1, "tags": ["t"]}, "list": [{"n": 1}, {"n": 2}, {"n": 3}]});
        let actions = json!([
            {"target": "$.a", "update": {"y": {"z": 2}, "tags": ["u"]}},
            {"target": "$.a.x", "update": "one"},
            {"target": "$.list[?@.n != 2]", "remove": true},
            {"target": "$.list", "update": {"n": 4}},
            {"target": "$.gone", "remove": true},
        ]);
        let wanted = json!({"a": {"x": "one", "tags": ["t", "u"], "y": {"z": 2}}, "list": [{"n": 2}, {"n": 4}]});
        assert_eq!(applied(document, &actions), Ok((wanted, vec!["$.gone".into()])));
    }

    #[test]
    fn a_node_that_matches_twice_or_inside_another_is_removed_once() {
        let actions = json!([{"target": "$..[0,0]", "remove": true}]);
        assert_eq!(applied(json!([[1, 2], [3, 4]]), &actions).unwrap().0, json!([[4]]));
    }

    #[test]
    fn a_long_text_cannot_be_copied_without_end() {
        let actions = json!([{"target": "$[*]", "update": "x".repeat(1 << 20)}]);
        let error = applied(json!(vec![0; 100]), &actions).unwrap_err().to_string();
        assert!(error.contains("64 MiB"), "{error}");
    }

    #[test]
    fn a_bad_action_is_named() {
        for (action, problem) in [
            (json!({"target": "$.paths./a", "remove": true}), "`$.paths./a` is not a JSONPath"),
            (json!({"target": "$", "updates": {}}), "in `actions[0]`, give either `update`"),
            (json!({"target": "$..*..*", "remove": true}), "past the limit"),
            (json!({"target": "$", "remove": true}), "removes the whole document"),
        ] {
            let error = applied(json!({}), &json!([action])).unwrap_err().to_string();
            assert!(error.contains(problem), "{error}");
        }
    }
}
