//! Reading a schema: everything that it says about one place in the arguments.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Keywords whose subschemas describe the same place, or the elements of an array there.
pub(super) const BRANCHES: [&str; 7] =
    ["allOf", "anyOf", "oneOf", "then", "else", "items", "prefixItems"];

#[derive(Clone, Copy)]
pub(super) struct Declaration<'a> {
    pub schema: &'a Value,
    /// It is one of several forms, so a value need not satisfy it.
    pub is_alternative: bool,
}

/// The subschemas that describe a place, through references, branches and arrays.
pub(super) struct Place<'a>(Vec<Declaration<'a>>);

impl<'a> Place<'a> {
    pub(super) fn of(root: &'a Value, schema: &'a Value) -> Self {
        Self::new(root, vec![Declaration { schema, is_alternative: false }])
    }

    pub(super) fn new(root: &'a Value, mut found: Vec<Declaration<'a>>) -> Self {
        let mut followed = HashSet::new();
        let mut next = 0;
        while let Some(&Declaration { schema, is_alternative }) = found.get(next) {
            next += 1;
            if let Some(reference) = schema["$ref"].as_str()
                && followed.insert(reference)
                && let Some(schema) = resolve(root, reference)
            {
                found.push(Declaration { schema, is_alternative });
            }
            for keyword in BRANCHES {
                let is_alternative = is_alternative || !matches!(keyword, "allOf" | "items");
                let branches = one_or_many(schema.get(keyword)).iter();
                found.extend(branches.map(|schema| Declaration { schema, is_alternative }));
            }
        }
        Self(found)
    }

    /// Every value that the place has for `keyword`.
    pub(super) fn values(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |declaration| declaration.schema.get(keyword))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        let properties = self.values("properties").filter_map(Value::as_object);
        properties.flatten().map(|(name, _)| name.as_str())
    }

    pub(super) fn property(&self, name: &str) -> Vec<Declaration<'a>> {
        let declared = self.0.iter().filter_map(|parent| {
            Some(Declaration { schema: parent.schema["properties"].get(name)?, ..*parent })
        });
        declared.collect()
    }

    pub(super) fn mentions(&self, name: &str) -> bool {
        self.names().any(|declared| declared == name) || self.lists("required", name)
    }

    pub(super) fn is_list(&self) -> bool {
        self.lists("type", "array") || self.values("items").next().is_some()
    }

    /// Whether it says outright that it takes members other than the declared ones.
    pub(super) fn invites_others(&self) -> bool {
        let mut others =
            self.values("additionalProperties").chain(self.values("patternProperties"));
        others.any(|schema| *schema != false)
    }

    /// Whether a validator would let an undeclared member through.
    pub(super) fn tolerates_others(&self) -> bool {
        !self.0.iter().any(|&Declaration { schema, is_alternative }| {
            !is_alternative
                && schema["additionalProperties"] == false
                && schema.get("patternProperties").is_none()
        })
    }

    /// Whether it may be an object, and says nothing of that object's members.
    pub(super) fn is_free_form(&self) -> bool {
        let mut types = self.values("type").flat_map(|types| one_or_many(Some(types)));
        (self.lists("type", "object") || types.all(|name| name == "array"))
            && self.names().next().is_none()
            && self.values("additionalProperties").all(|schema| *schema != false)
    }

    fn lists(&self, keyword: &str, word: &str) -> bool {
        self.values(keyword).flat_map(|words| one_or_many(Some(words))).any(|one| one == word)
    }
}

pub(super) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

fn one_or_many(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(many)) => many,
        Some(one) => std::slice::from_ref(one),
        None => &[],
    }
}
