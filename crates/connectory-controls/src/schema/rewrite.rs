//! Changing a schema at one place. A definition may serve several places, so what is changed is a
//! copy of it.

use std::collections::{HashMap, HashSet};

use connectory_toolkit::schema::reference;
use serde_json::{Map, Value, json};

use super::{BRANCHES, Place};

/// Bounds the growth of a schema whose definitions refer to each other many times over.
const MOST_COPIES: usize = 500;
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

pub(crate) struct Rewriter {
    original: Value,
    copies: usize,
}

impl Rewriter {
    /// Runs `change` on `schema`, which then keeps the definitions that it still refers to.
    pub(crate) fn run<T>(schema: &mut Value, change: impl FnOnce(&mut Self, &mut Value) -> T) -> T {
        let mut rewriter = Self { original: schema.clone(), copies: 0 };
        if let Some(keywords) = schema.as_object_mut() {
            keywords.retain(|keyword, _| !DEFINITIONS.contains(&keyword.as_str()));
        }
        let outcome = change(&mut rewriter, schema);
        gather_definitions(schema, &rewriter.original);
        outcome
    }

    /// Gives the next change its own allowance of copies.
    pub(crate) fn begin_change(&mut self) {
        self.copies = 0;
    }

    pub(crate) fn place<'a>(&'a self, schema: &'a Value) -> Place<'a> {
        Place::of(&self.original, schema)
    }

    /// Replaces a reference with a copy of its target. Returns `entered`, with that reference.
    pub(crate) fn copy_in(
        &mut self,
        keywords: &mut Map<String, Value>,
        entered: &[Value],
    ) -> Vec<Value> {
        let mut entered = entered.to_vec();
        while let Some(reference) = keywords.get("$ref").filter(|one| !entered.contains(one))
            && self.copies < MOST_COPIES
            && let Some(Value::Object(target)) = reference
                .as_str()
                .and_then(|reference| reference::target(&self.original, reference))
        {
            self.copies += 1;
            entered.extend(keywords.shift_remove("$ref"));
            let mut target = target.clone();
            target.retain(|keyword, _| match keyword.as_str() {
                "description" | "title" => !keywords.contains_key(keyword),
                keyword => !DEFINITIONS.contains(&keyword),
            });
            if target.keys().any(|keyword| keywords.contains_key(keyword)) {
                push_new(keywords, "allOf", target.into());
            } else {
                keywords.append(&mut target);
            }
        }
        entered
    }
}

/// Without a member that told them apart, several forms may fit at once.
pub(crate) fn loosen(keywords: &mut Map<String, Value>) {
    if !keywords.contains_key("anyOf")
        && let Some(forms) = keywords.shift_remove("oneOf")
    {
        keywords.insert("anyOf".to_owned(), forms);
    }
}

/// The subschemas at the same place, each with whether it describes an array's elements.
pub(crate) fn branches(
    keywords: &mut Map<String, Value>,
) -> impl Iterator<Item = (bool, &mut Value)> {
    let branching = keywords.iter_mut().filter(|(keyword, _)| BRANCHES.contains(&keyword.as_str()));
    branching.flat_map(|(keyword, value)| {
        let is_element = matches!(keyword.as_str(), "items" | "prefixItems");
        let schemas = match value {
            Value::Array(many) => many.as_mut_slice(),
            one => std::slice::from_mut(one),
        };
        schemas.iter_mut().map(move |schema| (is_element, schema))
    })
}

pub(crate) fn push_new(keywords: &mut Map<String, Value>, keyword: &str, value: Value) {
    if let Value::Array(values) = keywords.entry(keyword).or_insert_with(|| json!([]))
        && !values.contains(&value)
    {
        values.push(value);
    }
}

/// Gives `schema` exactly the parts of `original` that it refers to, as its `$defs`.
pub(crate) fn gather_definitions(schema: &mut Value, original: &Value) {
    let mut gathered =
        Gathered { original, names: HashMap::new(), taken: HashSet::new(), pending: Vec::new() };
    gathered.redirect(schema);
    let mut definitions = Map::new();
    while let Some((name, mut definition)) = gathered.pending.pop() {
        if let Some(keywords) = definition.as_object_mut() {
            keywords.retain(|keyword, _| !DEFINITIONS.contains(&keyword.as_str()));
        }
        gathered.redirect(&mut definition);
        definitions.insert(name, definition);
    }
    if !definitions.is_empty() {
        definitions.sort_keys();
        schema["$defs"] = definitions.into();
    }
}

struct Gathered<'a> {
    original: &'a Value,
    /// The name of the definition that each reference now leads to.
    names: HashMap<String, String>,
    taken: HashSet<String>,
    pending: Vec<(String, Value)>,
}

impl Gathered<'_> {
    fn redirect(&mut self, schema: &mut Value) {
        match schema {
            Value::Object(keywords) => {
                if let Some(Value::String(reference)) = keywords.get_mut("$ref")
                    && let Some(target) = reference::target(self.original, reference)
                {
                    *reference = format!("#/$defs/{}", self.name(reference, target));
                }
                keywords.values_mut().for_each(|inner| self.redirect(inner));
            }
            Value::Array(schemas) => schemas.iter_mut().for_each(|inner| self.redirect(inner)),
            _ => {}
        }
    }

    fn name(&mut self, reference: &str, target: &Value) -> &str {
        if !self.names.contains_key(reference) {
            let last = reference.rsplit('/').next().unwrap_or_default();
            let mut name = last.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
            while !self.taken.insert(name.clone()) {
                name.push('_');
            }
            self.pending.push((name.clone(), target.clone()));
            self.names.insert(reference.to_owned(), name);
        }
        &self.names[reference]
    }
}

/// Rewrites each `anyOf` and `oneOf` to mean the same and to report at most one error.
pub(crate) fn close_alternatives(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(close_alternatives),
        Value::Object(keywords) => {
            keywords.values_mut().for_each(close_alternatives);
            for keyword in ["anyOf", "oneOf"] {
                let Some(Value::Array(forms)) = keywords.get(keyword) else { continue };
                let closed = match forms.as_slice() {
                    [nothing, form] | [form, nothing] if nothing["type"] == "null" => {
                        json!({ "if": nothing, "else": form })
                    }
                    _ => json!({ "not": { "not": { keyword: forms } } }),
                };
                keywords.shift_remove(keyword);
                push_new(keywords, "allOf", closed);
            }
        }
        _ => {}
    }
}
