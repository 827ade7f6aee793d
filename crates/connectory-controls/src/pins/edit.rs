//! Editing a schema to show the rules.

use serde_json::{Map, Value, json};

use super::path::Segment;
use super::{Limit, Omission};
use crate::schema::{Rewriter, branches, loosen, push_new};

#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    Remove,
    Limit(&'a Limit, &'a Omission),
}

/// `entered` holds the references that were copied on the way here, to stop at a cycle.
pub(super) fn edit(
    rewriter: &mut Rewriter,
    schema: &mut Value,
    steps: &[Segment],
    change: Change<'_>,
    entered: &[Value],
) {
    let Some((Segment { name, .. }, rest)) = steps.split_first() else { return };
    if !rewriter.place(schema).mentions(name) {
        return;
    }
    let Some(keywords) = schema.as_object_mut() else { return };
    let entered = rewriter.copy_in(keywords, entered);
    for (_, branch) in branches(keywords) {
        edit(rewriter, branch, steps, change, &entered);
    }
    let property = keywords.get_mut("properties").and_then(|all| all.get_mut(name));
    match (property, change) {
        (Some(property), _) if !rest.is_empty() => edit(rewriter, property, rest, change, &[]),
        (Some(property), Change::Limit(limit, omission)) => {
            restrict(rewriter, property, limit, &[]);
            if let (Some(keywords), Omission::Filled(value)) = (property.as_object_mut(), omission)
            {
                keywords.insert("default".to_owned(), value.clone());
            }
        }
        (_, Change::Remove) if rest.is_empty() => remove(keywords, name),
        (None, Change::Limit(..)) => return,
        (_, Change::Remove) => {}
    }
    match change {
        Change::Remove => loosen(keywords),
        Change::Limit(_, Omission::Refused) if rest.is_empty() || !steps[0].is_list => {
            push_new(keywords, "required", name.as_str().into());
        }
        Change::Limit(..) => {}
    }
}

fn restrict(rewriter: &mut Rewriter, schema: &mut Value, limit: &Limit, entered: &[Value]) {
    let is_list = rewriter.place(schema).is_list();
    let Some(keywords) = schema.as_object_mut() else { return };
    let entered = rewriter.copy_in(keywords, entered);
    if keywords.get("default").is_some_and(|default| !limit.permits(default)) {
        keywords.shift_remove("default");
    }
    match (limit, keywords.get_mut("enum")) {
        (_, Some(Value::Array(options))) => options.retain(|option| limit.permits(option)),
        (Limit::Allow(values), _) if !is_list => {
            keywords.insert("enum".to_owned(), values.clone().into());
        }
        _ => branches(keywords).for_each(|(_, branch)| restrict(rewriter, branch, limit, &entered)),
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
