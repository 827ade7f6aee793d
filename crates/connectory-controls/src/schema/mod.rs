//! The one walk over a tool's schema, which pins, offers and the reading of arguments share.
//!
//! A [`Place`] is everything that a schema says about one place in the arguments, through `$ref`,
//! `allOf`, `anyOf` and `oneOf`. It is a flat list, so it knows that a declaration is one of
//! several forms but not of which. That is enough to find a name or a type, and only the validator
//! judges a value.

mod rewrite;
mod types;

use std::collections::HashSet;

use connectory_toolkit::schema::reference;
pub(crate) use rewrite::{
    Rewriter, branches, close_alternatives, gather_definitions, loosen, push_new,
};
use serde_json::Value;
pub(crate) use types::Types;

/// Keywords whose subschemas describe the same place or, the last two, the elements of an array there.
pub(crate) const BRANCHES: [&str; 7] =
    ["allOf", "anyOf", "oneOf", "then", "else", "items", "prefixItems"];

#[derive(Clone, Copy)]
pub(crate) struct Declaration<'a> {
    pub schema: &'a Value,
    /// It is one of several forms, so a value need not satisfy it.
    pub is_alternative: bool,
}

/// The subschemas that describe a place, through references, branches and arrays.
pub(crate) struct Place<'a>(Vec<Declaration<'a>>);

impl<'a> Place<'a> {
    pub(crate) fn of(root: &'a Value, schema: &'a Value) -> Self {
        Self::new(root, vec![Declaration { schema, is_alternative: false }])
    }

    /// An array's elements are at the array's own place, as a dotted path sees them.
    pub(crate) fn new(root: &'a Value, found: Vec<Declaration<'a>>) -> Self {
        Self::through(&BRANCHES, root, found)
    }

    /// The place of one value, apart from that of any elements.
    pub(crate) fn exact(root: &'a Value, found: Vec<Declaration<'a>>) -> Self {
        Self::through(&BRANCHES[..BRANCHES.len() - 2], root, found)
    }

    fn through(keywords: &[&str], root: &'a Value, mut found: Vec<Declaration<'a>>) -> Self {
        let mut followed = HashSet::new();
        let mut next = 0;
        while let Some(&Declaration { schema, is_alternative }) = found.get(next) {
            next += 1;
            if let Some(reference) = schema["$ref"].as_str()
                && followed.insert(reference)
                && let Some(schema) = reference::target(root, reference)
            {
                found.push(Declaration { schema, is_alternative });
            }
            for &keyword in keywords {
                let is_alternative = is_alternative || !matches!(keyword, "allOf" | "items");
                let branches = one_or_many(schema.get(keyword)).iter();
                found.extend(branches.map(|schema| Declaration { schema, is_alternative }));
            }
        }
        Self(found)
    }

    /// Every value that the place has for `keyword`.
    pub(crate) fn values(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |declaration| declaration.schema.get(keyword))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> {
        let properties = self.values("properties").filter_map(Value::as_object);
        properties.flatten().map(|(name, _)| name.as_str())
    }

    pub(crate) fn property(&self, name: &str) -> Vec<Declaration<'a>> {
        let declared = self.0.iter().filter_map(|parent| {
            Some(Declaration { schema: parent.schema["properties"].get(name)?, ..*parent })
        });
        declared.collect()
    }

    /// The declared name that a dotted path starts with, which may itself hold dots.
    pub(crate) fn leading_name(&self, path: &str) -> Option<&'a str> {
        let leads = |name: &&str| {
            path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.names().filter(leads).max_by_key(|name| name.len())
    }

    /// The schemas under `keyword`, such as `items`.
    pub(crate) fn under(&self, keyword: &str) -> Vec<Declaration<'a>> {
        let declared = self.0.iter().filter_map(|parent| {
            let schema = parent.schema.get(keyword).filter(|it| it.is_object())?;
            Some(Declaration { schema, ..*parent })
        });
        declared.collect()
    }

    /// Whether every form of the object requires `name`.
    pub(crate) fn requires(&self, name: &str) -> bool {
        let certain = self.0.iter().filter(|declaration| !declaration.is_alternative);
        certain.flat_map(|it| one_or_many(it.schema.get("required"))).any(|one| one == name)
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.names().any(|declared| declared == name) || self.lists("required", name)
    }

    pub(crate) fn is_list(&self) -> bool {
        self.lists("type", "array") || self.values("items").next().is_some()
    }

    /// Whether it says outright that it takes members other than the declared ones.
    pub(crate) fn invites_others(&self) -> bool {
        let mut others =
            self.values("additionalProperties").chain(self.values("patternProperties"));
        others.any(|schema| *schema != false)
    }

    /// Whether a validator would let an undeclared member through.
    pub(crate) fn tolerates_others(&self) -> bool {
        !self.0.iter().any(|&Declaration { schema, is_alternative }| {
            !is_alternative
                && schema["additionalProperties"] == false
                && schema.get("patternProperties").is_none()
        })
    }

    pub(crate) fn may_be_object(&self) -> bool {
        let mut types = self.values("type").flat_map(|types| one_or_many(Some(types)));
        self.lists("type", "object") || types.all(|name| name == "array")
    }

    /// Whether it may be an object, and says nothing of that object's members.
    pub(crate) fn is_free_form(&self) -> bool {
        self.may_be_object()
            && self.names().next().is_none()
            && self.values("additionalProperties").all(|schema| *schema != false)
    }

    fn lists(&self, keyword: &str, word: &str) -> bool {
        self.values(keyword).flat_map(|words| one_or_many(Some(words))).any(|one| one == word)
    }
}

fn one_or_many(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(many)) => many,
        Some(one) => std::slice::from_ref(one),
        None => &[],
    }
}
