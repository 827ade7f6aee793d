//! A schema with its `$ref` and `allOf` flattened, one level at a time and without copying.

use indexmap::IndexMap;
use serde_json::{Number, Value};

use crate::document::lenient::{Lenient, plain};
use crate::document::reference;

/// More than any real inheritance has, and a bound on the work for one schema.
const MAX_LAYERS: usize = 256;
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];

pub(crate) struct Shape<'a> {
    root: &'a Value,
    /// The schemas that all apply, nearest first.
    layers: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub(crate) fn of(root: &'a Value, schema: &'a Value) -> Self {
        Self::of_all(root, vec![schema])
    }

    fn of_all(root: &'a Value, mut layers: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while let Some(&layer) = layers.get(next) {
            let target = reference::of(layer).and_then(|name| reference::target(root, name));
            for inner in target.into_iter().chain(layer.list("allOf")) {
                if layers.len() < MAX_LAYERS && !layers.iter().any(|l| std::ptr::eq(*l, inner)) {
                    layers.push(inner);
                }
            }
            next += 1;
        }
        Self { root, layers }
    }

    /// The nearest layer's value for a keyword, or null.
    pub(crate) fn get(&self, keyword: &str) -> &'a Value {
        self.all(keyword).next().unwrap_or(&Value::Null)
    }

    pub(crate) fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.layers.iter().filter_map(move |layer| layer.present(keyword))
    }

    pub(crate) fn has(&self, keyword: &str) -> bool {
        !self.get(keyword).is_null()
    }

    pub(crate) fn is(&self, keyword: &str) -> bool {
        self.layers.iter().any(|layer| layer.is(keyword))
    }

    pub(crate) fn text(&self, keyword: &str) -> Option<&'a str> {
        self.layers.iter().find_map(|layer| layer.text(keyword))
    }

    fn says(&self, keyword: &str, word: &str) -> bool {
        self.text(keyword).is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    /// The same for two shapes exactly when they have the same inner schemas.
    pub(crate) fn identity(&self) -> Vec<*const Value> {
        let inner = ["properties", "items", "additionalProperties", "oneOf", "anyOf"];
        inner.iter().flat_map(|keyword| self.all(keyword)).map(std::ptr::from_ref).collect()
    }

    pub(crate) fn weight(&self) -> usize {
        self.layers.len()
    }

    /// The JSON types that it allows, apart from null. Empty when it does not say.
    pub(crate) fn types(&self) -> Vec<&'static str> {
        let declared = self.layers.iter().find(|layer| layer.present("type").is_some());
        let known = |name: &str| TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name));
        match declared {
            Some(layer) => {
                let is_named = |name: &&str| layer.texts("type").any(|t| known(t) == Some(name));
                TYPES[..TYPES.len() - 1].iter().copied().filter(is_named).collect()
            }
            None if self.has("properties") => vec!["object"],
            None if self.has("items") => vec!["array"],
            None => Vec::new(),
        }
    }

    pub(crate) fn is_a(&self, json_type: &str) -> bool {
        self.types() == [json_type]
    }

    pub(crate) fn is_structured(&self) -> bool {
        self.is_a("object") || self.is_a("array") || self.alternatives().next().is_some()
    }

    pub(crate) fn is_nullable(&self) -> bool {
        let lists_null = |layer: &&Value| layer.texts("type").any(|name| name == "null");
        self.is("nullable") || self.is("x-nullable") || self.layers.iter().any(lists_null)
    }

    pub(crate) fn is_file(&self) -> bool {
        let is_raw = self.has("contentMediaType") && !self.has("contentEncoding");
        let is_bytes = self.says("format", "binary") || is_raw;
        self.says("type", "file") || (is_bytes && matches!(self.types()[..], [] | ["string"]))
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.says("x-ms-visibility", "internal")
    }

    /// Whether its fields are known only to the service.
    pub(crate) fn is_dynamic(&self) -> bool {
        self.has("x-ms-dynamic-schema") || self.has("x-ms-dynamic-properties")
    }

    /// The id of the operation that lists its valid values.
    pub(crate) fn lookup(&self) -> Option<&'a str> {
        self.layers.iter().find_map(|layer| lookup(layer))
    }

    pub(crate) fn properties(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let mut schemas = IndexMap::<_, Vec<_>>::new();
        for (name, schema) in self.layers.iter().flat_map(|layer| layer.entries("properties")) {
            schemas.entry(name).or_default().push(schema);
        }
        let root = self.root;
        schemas.into_iter().map(move |(name, layers)| (name, Self::of_all(root, layers)))
    }

    pub(crate) fn requires(&self, property: &str) -> bool {
        self.layers.iter().flat_map(|layer| layer.list("required")).any(|name| name == property)
    }

    /// The schema under a keyword such as `items`.
    pub(crate) fn inner(&self, keyword: &str) -> Option<Self> {
        let layers: Vec<_> = self.all(keyword).filter(|schema| schema.is_object()).collect();
        (!layers.is_empty()).then(|| Self::of_all(self.root, layers))
    }

    pub(crate) fn alternatives(&self) -> impl Iterator<Item = Self> + use<'a> {
        let choices = self.all("oneOf").chain(self.all("anyOf")).find_map(Value::as_array);
        let root = self.root;
        choices.into_iter().flatten().map(move |choice| Self::of(root, choice))
    }

    /// The names of the schemas that it refers to.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.layers.iter().filter_map(|layer| reference::of(layer)).map(reference::name)
    }

    /// `value` as this shape's type, where an author wrote `"5"` for 5 or the reverse.
    pub(crate) fn conformed(&self, value: &Value) -> Option<Value> {
        let types = self.types();
        if types.is_empty() || types.iter().any(|json_type| fits(json_type, value)) {
            return Some(value.clone());
        }
        let other = match value {
            Value::Number(_) | Value::Bool(_) => plain(value).into(),
            Value::String(text) => serde_json::from_str(&text.to_ascii_lowercase())
                .ok()
                .filter(|parsed: &Value| parsed.is_boolean() || parsed.is_number())
                .or_else(|| serde_json::from_str(text).ok())?,
            _ => return None,
        };
        types.iter().any(|json_type| fits(json_type, &other)).then_some(other)
    }

    /// The default, as it is sent. One of the wrong type is sent as written, unless it is blank.
    pub(crate) fn default(&self) -> Option<Value> {
        let default = self.all("default").next()?;
        self.conformed(default).or_else(|| (default != "").then(|| default.clone()))
    }

    /// The value of a `const`, or of an `enum` of one.
    pub(crate) fn only_value(&self) -> Option<Value> {
        let listed = self.get("enum").as_array().filter(|values| values.len() == 1);
        self.conformed(self.all("const").next().or_else(|| listed?.first())?)
    }
}

/// The id of the operation that a parameter or schema names as the source of its values.
pub(crate) fn lookup(declared: &Value) -> Option<&str> {
    let source = |key| declared.field(key).text("operationId");
    source("x-ms-dynamic-values").or_else(|| source("x-ms-dynamic-list"))
}

fn fits(json_type: &str, value: &Value) -> bool {
    let is_whole = |number: &Number| number.as_f64().is_some_and(|float| float.fract() == 0.0);
    match value {
        Value::Null => false,
        Value::Bool(_) => json_type == "boolean",
        Value::Number(number) => {
            json_type == "number" || (json_type == "integer" && is_whole(number))
        }
        Value::String(_) => json_type == "string",
        Value::Array(_) => json_type == "array",
        Value::Object(_) => json_type == "object",
    }
}
