//! Editing a schema to show the rules. A definition may serve several places, so the editor
//! changes a copy of it at the rule's own place.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::path::Step;
use super::schema::{BRANCHES, Place, resolve};
use super::{Limit, Omission};

/// Bounds the growth of a schema whose definitions refer to each other many times over.
const MOST_COPIES: usize = 500;
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    Remove,
    Limit(&'a Limit, &'a Omission),
}

pub(super) struct Editor<'a> {
    schema: &'a mut Value,
    copier: Copier,
}

impl<'a> Editor<'a> {
    pub(super) fn new(schema: &'a mut Value) -> Self {
        let original = schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.retain(|keyword, _| !DEFINITIONS.contains(&keyword.as_str()));
        }
        Self { schema, copier: Copier { original, copies: 0 } }
    }

    pub(super) fn edit(&mut self, steps: &[Step], change: Change<'_>) {
        self.copier.copies = 0;
        self.copier.edit(self.schema, steps, change, &[]);
    }

    pub(super) fn finish(self) {
        gather_definitions(self.schema, &self.copier.original);
    }
}

struct Copier {
    original: Value,
    copies: usize,
}

impl Copier {
    /// `entered` holds the references that were copied on the way here, to stop at a cycle.
    fn edit(&mut self, schema: &mut Value, steps: &[Step], change: Change<'_>, entered: &[Value]) {
        let Some((Step { name, .. }, rest)) = steps.split_first() else { return };
        if !Place::of(&self.original, schema).mentions(name) {
            return;
        }
        let Some(keywords) = schema.as_object_mut() else { return };
        let entered = self.copy_in(keywords, entered);
        for branch in branches(keywords) {
            self.edit(branch, steps, change, &entered);
        }
        let property = keywords.get_mut("properties").and_then(|all| all.get_mut(name));
        match (property, change) {
            (Some(property), _) if !rest.is_empty() => self.edit(property, rest, change, &[]),
            (Some(property), Change::Limit(limit, omission)) => {
                self.restrict(property, limit, &[]);
                if let (Some(keywords), Omission::Filled(value)) =
                    (property.as_object_mut(), omission)
                {
                    keywords.insert("default".to_owned(), value.clone());
                }
            }
            (_, Change::Remove) if rest.is_empty() => remove(keywords, name),
            (None, Change::Limit(..)) => return,
            (_, Change::Remove) => {}
        }
        match change {
            // Without the pinned member, several forms may fit at once.
            Change::Remove if !keywords.contains_key("anyOf") => {
                if let Some(forms) = keywords.shift_remove("oneOf") {
                    keywords.insert("anyOf".to_owned(), forms);
                }
            }
            Change::Limit(_, Omission::Refused) if rest.is_empty() || !steps[0].is_list => {
                push_new(keywords, "required", name.as_str().into());
            }
            _ => {}
        }
    }

    fn restrict(&mut self, schema: &mut Value, limit: &Limit, entered: &[Value]) {
        let is_list = Place::of(&self.original, schema).is_list();
        let Some(keywords) = schema.as_object_mut() else { return };
        let entered = self.copy_in(keywords, entered);
        if keywords.get("default").is_some_and(|default| !limit.permits(default)) {
            keywords.shift_remove("default");
        }
        match (limit, keywords.get_mut("enum")) {
            (_, Some(Value::Array(options))) => options.retain(|option| limit.permits(option)),
            (Limit::Allow(values), _) if !is_list => {
                keywords.insert("enum".to_owned(), values.clone().into());
            }
            _ => branches(keywords).for_each(|branch| self.restrict(branch, limit, &entered)),
        }
    }

    /// Replaces a reference with a copy of its target. Returns `entered`, with that reference.
    fn copy_in(&mut self, keywords: &mut Map<String, Value>, entered: &[Value]) -> Vec<Value> {
        let mut entered = entered.to_vec();
        while let Some(reference) = keywords.get("$ref").filter(|one| !entered.contains(one))
            && self.copies < MOST_COPIES
            && let Some(Value::Object(target)) =
                reference.as_str().and_then(|reference| resolve(&self.original, reference))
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

fn branches(keywords: &mut Map<String, Value>) -> impl Iterator<Item = &mut Value> {
    let branching = keywords.iter_mut().filter(|(keyword, _)| BRANCHES.contains(&keyword.as_str()));
    branching.flat_map(|(_, value)| match value {
        Value::Array(many) => many.as_mut_slice(),
        one => std::slice::from_mut(one),
    })
}

fn push_new(keywords: &mut Map<String, Value>, keyword: &str, value: Value) {
    if let Value::Array(values) = keywords.entry(keyword).or_insert_with(|| json!([]))
        && !values.contains(&value)
    {
        values.push(value);
    }
}

fn remove(keywords: &mut Map<String, Value>, name: &str) {
    let unlist = |names: &mut Value| {
        if let Value::Array(names) = names {
            names.retain(|listed| listed != name);
        }
    };
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties" | "default" | "example", Value::Object(members)) => {
                members.shift_remove(name);
            }
            ("dependentRequired", Value::Object(lists)) => lists.values_mut().for_each(unlist),
            ("required", names) => unlist(names),
            ("minProperties", least) => {
                *least = least.as_u64().unwrap_or(0).saturating_sub(1).into();
            }
            _ => {}
        }
    }
    if keywords.get("required").is_some_and(|names| *names == json!([])) {
        keywords.shift_remove("required");
    }
}

/// Gives `schema` exactly the parts of `original` that it refers to, as its `$defs`.
pub(super) fn gather_definitions(schema: &mut Value, original: &Value) {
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
                    && let Some(target) = resolve(self.original, reference)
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
