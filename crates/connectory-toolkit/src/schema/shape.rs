//! A schema with its `$ref` and `allOf` flattened, one level at a time and without copying.

use indexmap::IndexMap;
use serde_json::{Number, Value};

use super::{Discriminator, reference};
use crate::lenient::{Lenient, plain};

/// More than any real inheritance has, and a bound on the work for one schema.
const MAX_LAYERS: usize = 256;
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];

pub struct Shape<'a> {
    root: &'a Value,
    /// The schemas that all apply, nearest first.
    layers: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Value, schema: &'a Value) -> Self {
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

    pub fn layers(&self) -> impl Iterator<Item = &'a Value> {
        self.layers.iter().copied()
    }

    fn includes(&self, schema: &Value) -> bool {
        self.layers().any(|layer| std::ptr::eq(layer, schema))
    }

    /// The nearest layer's value for a keyword, or null.
    pub fn get(&self, keyword: &str) -> &'a Value {
        self.all(keyword).next().unwrap_or(&Value::Null)
    }

    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.layers.iter().filter_map(move |layer| layer.present(keyword))
    }

    pub fn has(&self, keyword: &str) -> bool {
        !self.get(keyword).is_null()
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.layers.iter().any(|layer| layer.is(keyword))
    }

    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.layers.iter().find_map(|layer| layer.text(keyword))
    }

    pub fn says(&self, keyword: &str, word: &str) -> bool {
        self.text(keyword).is_some_and(|text| text.eq_ignore_ascii_case(word))
    }

    /// The same for two shapes exactly when they have the same inner schemas.
    pub fn identity(&self) -> Vec<*const Value> {
        let inner = ["properties", "items", "additionalProperties", "oneOf", "anyOf"];
        inner.iter().flat_map(|keyword| self.all(keyword)).map(std::ptr::from_ref).collect()
    }

    pub fn weight(&self) -> usize {
        self.layers.len()
    }

    /// The JSON types that it allows, apart from null. Empty when it does not say.
    pub fn types(&self) -> Vec<&'static str> {
        let declared = self.layers.iter().find(|layer| layer.present("type").is_some());
        let known = |name: &str| TYPES.into_iter().find(|known| known.eq_ignore_ascii_case(name));
        match declared {
            // Kubernetes's, where 8080 is a port and "8080" is a port's name.
            _ if self.says("format", "int-or-string") || self.is("x-kubernetes-int-or-string") => {
                vec!["string", "integer"]
            }
            Some(layer) => {
                let is_named = |name: &&str| layer.texts("type").any(|t| known(t) == Some(name));
                TYPES[..TYPES.len() - 1].iter().copied().filter(is_named).collect()
            }
            None if self.has("properties") => vec!["object"],
            None if self.has("items") => vec!["array"],
            None => Vec::new(),
        }
    }

    pub fn is_a(&self, json_type: &str) -> bool {
        self.types() == [json_type]
    }

    pub fn is_structured(&self) -> bool {
        self.is_a("object") || self.is_a("array") || self.alternatives().next().is_some()
    }

    pub fn is_nullable(&self) -> bool {
        let lists_null = |layer: &&Value| layer.texts("type").any(|name| name == "null");
        self.is("nullable") || self.is("x-nullable") || self.layers.iter().any(lists_null)
    }

    pub fn is_file(&self) -> bool {
        let is_raw = self.has("contentMediaType") && !self.has("contentEncoding");
        let is_bytes = self.says("format", "binary") || is_raw;
        self.says("type", "file") || (is_bytes && matches!(self.types()[..], [] | ["string"]))
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a> {
        let mut schemas = IndexMap::<_, Vec<_>>::new();
        for (name, schema) in self.layers.iter().flat_map(|layer| layer.entries("properties")) {
            schemas.entry(name).or_default().push(schema);
        }
        let root = self.root;
        schemas.into_iter().map(move |(name, layers)| (name, Self::of_all(root, layers)))
    }

    pub fn requires(&self, property: &str) -> bool {
        self.layers.iter().flat_map(|layer| layer.list("required")).any(|name| name == property)
    }

    /// The schema under a keyword such as `items`.
    pub fn inner(&self, keyword: &str) -> Option<Self> {
        let layers: Vec<_> = self.all(keyword).filter(|schema| schema.is_object()).collect();
        (!layers.is_empty()).then(|| Self::of_all(self.root, layers))
    }

    pub fn alternatives(&self) -> impl Iterator<Item = Self> + use<'a> {
        let choices = self.all("oneOf").chain(self.all("anyOf")).find_map(Value::as_array);
        let root = self.root;
        // A type that inherits the choice between itself and its siblings has made that choice.
        let is_own = |choice| {
            let target = reference::of(choice).and_then(|name| reference::target(root, name));
            target.is_some_and(|target| self.includes(target) && target.get("allOf").is_some())
        };
        let choices = choices.filter(|choices| !choices.iter().any(is_own));
        choices.into_iter().flatten().map(move |choice| Self::of(root, choice))
    }

    pub(super) fn has_property(&self, name: &str) -> bool {
        self.all("properties").any(|properties| properties.get(name).is_some())
    }

    pub(super) fn discriminator(&self) -> Option<Discriminator<'a>> {
        self.layers().find_map(|layer| Discriminator::of(self.root, layer))
    }

    /// The values by which a discriminator names this very type, and not one that it inherits from.
    pub(super) fn values_for(&self, discriminator: &Discriminator<'_>) -> Vec<String> {
        let values_of = |layer: &Value| {
            let own = discriminator.variants.iter().filter(|it| std::ptr::eq(it.schema, layer));
            Vec::from_iter(own.map(|variant| variant.value.to_owned()))
        };
        self.layers().map(values_of).find(|values| !values.is_empty()).unwrap_or_default()
    }

    /// The variants that have all that this has, each with its value.
    pub(super) fn subtypes(&self, discriminator: &Discriminator<'a>) -> Vec<(&'a str, Self)> {
        let holder = self.layers().find(|layer| layer.get("discriminator").is_some());
        let base = Self::of_all(self.root, Vec::from_iter(holder));
        let adds = |layer: &&Value| {
            layer.get("properties").is_some()
                || discriminator.variants.iter().any(|it| std::ptr::eq(it.schema, *layer))
        };
        let added =
            Vec::from_iter(self.layers().filter(|layer| !base.includes(layer)).filter(adds));
        (discriminator.variants.iter())
            .filter(|variant| !self.includes(variant.schema))
            .map(|variant| (variant.value, Self::of(self.root, variant.schema)))
            .filter(|(_, subtype)| added.iter().all(|layer| subtype.includes(layer)))
            .collect()
    }

    /// The names of the schemas that it refers to.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.layers.iter().filter_map(|layer| reference::of(layer)).map(reference::name)
    }

    /// `value` as this shape's type, where an author wrote `"5"` for 5 or the reverse.
    pub(super) fn conformed(&self, value: &Value) -> Option<Value> {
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
    pub fn default(&self) -> Option<Value> {
        let default = self.all("default").next()?;
        self.conformed(default).or_else(|| (default != "").then(|| default.clone()))
    }

    /// The value of a `const`, or of an `enum` of one.
    pub fn only_value(&self) -> Option<Value> {
        let listed = self.get("enum").as_array().filter(|values| values.len() == 1);
        self.conformed(self.all("const").next().or_else(|| listed?.first())?)
    }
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
