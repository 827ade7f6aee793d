//! The body's internal fields: hidden from an agent, and sent with their defaults.

use connectory_toolkit::schema::Shape;
use serde_json::{Map, Value};

use crate::power_platform::annotations::Annotated;

/// The schemas that one body's search may visit, however heavily they are shared.
const MAX_VISITS: usize = 20_000;
const MAX_DEPTH: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hidden {
    fixed: Vec<(String, Value)>,
    nested: Vec<Nested>,
    items: Option<Box<Hidden>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Nested {
    name: String,
    hidden: Hidden,
    /// Whether the object is sent even if the agent leaves it out.
    always: bool,
}

/// An internal field is shown only if it must be sent and nothing else can supply it.
pub(crate) fn conceals(field: &Shape<'_>, required: bool) -> bool {
    field.is_internal() && (!required || field.default().is_some() || supplies_all(field))
}

/// Whether an object has internal defaults, and nothing for an agent to fill in.
pub(crate) fn supplies_all(object: &Shape<'_>) -> bool {
    let is_fixed = |(_, field): (_, Shape<'_>)| field.is_internal() && field.default().is_some();
    !object.is_dynamic()
        && object.properties().next().is_some()
        && object.properties().all(is_fixed)
}

impl Hidden {
    pub(crate) fn of(body: &Shape<'_>) -> Self {
        Self::search(body, &mut Vec::new(), &mut { MAX_VISITS })
    }

    fn search(
        shape: &Shape<'_>,
        ancestors: &mut Vec<Vec<*const Value>>,
        visits: &mut usize,
    ) -> Self {
        let mut hidden = Self::default();
        let identity = shape.identity();
        if identity.is_empty()
            || *visits == 0
            || ancestors.len() == MAX_DEPTH
            || ancestors.contains(&identity)
        {
            return hidden;
        }
        ancestors.push(identity);
        for (name, field) in shape.properties().filter(|(_, field)| !field.is("readOnly")) {
            *visits = visits.saturating_sub(1);
            if let Some(default) = field.is_internal().then(|| field.default()).flatten() {
                hidden.fixed.push((name.to_owned(), default));
                continue;
            }
            let inner = Self::search(&field, ancestors, visits);
            if !inner.is_empty() {
                let is_due = shape.requires(name) || field.is_internal() || supplies_all(&field);
                let always = is_due && inner.items.is_none();
                hidden.nested.push(Nested { name: name.to_owned(), hidden: inner, always });
            }
        }
        let items = shape.inner("items").map(|items| Self::search(&items, ancestors, visits));
        hidden.items = items.filter(|items| !items.is_empty()).map(Box::new);
        ancestors.pop();
        hidden
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fixed.is_empty() && self.nested.is_empty() && self.items.is_none()
    }

    /// Whether there is something to send when the agent gives no body.
    pub(crate) fn stands_alone(&self) -> bool {
        !self.fixed.is_empty() || self.nested.iter().any(|nested| nested.always)
    }

    /// Adds the defaults to `value`, over whatever an agent put under their names.
    pub(crate) fn apply(&self, value: &mut Value) {
        match (value, &self.items) {
            (Value::Array(items), Some(hidden)) => {
                items.iter_mut().for_each(|item| hidden.apply(item));
            }
            (Value::Object(fields), _) => {
                for (name, default) in &self.fixed {
                    fields.retain(|key, _| !key.eq_ignore_ascii_case(name));
                    fields.insert(name.clone(), default.clone());
                }
                for Nested { name, hidden, always } in &self.nested {
                    if *always {
                        fields.entry(name).or_insert_with(|| Map::new().into());
                    }
                    let spellings =
                        fields.iter_mut().filter(|(key, _)| key.eq_ignore_ascii_case(name));
                    spellings.for_each(|(_, field)| hidden.apply(field));
                }
            }
            _ => {}
        }
    }
}
