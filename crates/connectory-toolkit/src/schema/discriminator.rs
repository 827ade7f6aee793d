//! A field whose value says which of several schemas an object has.

use serde_json::Value;

use super::reference;
use crate::lenient::Lenient;

/// A hierarchy that is larger, such as all of a service's entities, is left out.
const MAX_VARIANTS: usize = 40;
/// Bounds the search for the schemas that inherit from one.
const MAX_NAMED_SCHEMAS: usize = 10_000;
const NAMED_SCHEMAS: [&str; 3] = ["/components/schemas", "/definitions", "/$defs"];

pub struct Discriminator<'a> {
    pub property: &'a str,
    pub variants: Vec<Variant<'a>>,
    /// Whether a mapping gives the values. Without one they are schemas' names, which services
    /// often do not mean.
    pub is_mapped: bool,
}

pub struct Variant<'a> {
    pub value: &'a str,
    pub reference: String,
    pub schema: &'a Value,
}

impl<'a> Discriminator<'a> {
    /// Marks a mapping that was worked out from names, in a copy of a schema that has lost them.
    pub const IMPLIED: &'static str = "x-implied";

    /// The one that `holder` itself declares, in Swagger's form or OpenAPI's.
    pub fn of(root: &'a Value, holder: &'a Value) -> Option<Self> {
        let declared = holder.get("discriminator")?;
        let property = declared.as_str().or_else(|| declared.text("propertyName"))?;
        let has_mapping = declared.entries("mapping").next().is_some();
        let mut variants = if has_mapping { mapped(root, declared) } else { named(root, holder) };
        if variants.len() > MAX_VARIANTS {
            variants.clear();
        }
        Some(Self { property, variants, is_mapped: has_mapping && !declared.is(Self::IMPLIED) })
    }
}

/// A mapping gives each schema by reference or by name.
fn mapped<'a>(root: &'a Value, declared: &'a Value) -> Vec<Variant<'a>> {
    let variant = |(value, target): (&'a str, &Value)| {
        let target = target.as_str()?;
        let by_name = NAMED_SCHEMAS.iter().map(|at| format!("#{at}/{}", reference::escape(target)));
        std::iter::once(target.to_owned()).chain(by_name).find_map(|reference| {
            Some(Variant { value, schema: reference::target(root, &reference)?, reference })
        })
    };
    declared.entries("mapping").filter_map(variant).take(MAX_VARIANTS + 1).collect()
}

/// The named schemas that `holder` offers as choices, or else those that descend from it.
fn named<'a>(root: &'a Value, holder: &'a Value) -> Vec<Variant<'a>> {
    let section = NAMED_SCHEMAS.iter().find_map(|at| Some((at, root.pointer(at)?.as_object()?)));
    let Some((at, schemas)) = section.filter(|(_, all)| all.len() <= MAX_NAMED_SCHEMAS) else {
        return Vec::new();
    };
    let names_in = |schema: &'a Value, keyword| {
        let listed = schema.get(keyword).and_then(Value::as_array).into_iter().flatten();
        listed.filter_map(reference::of).map(reference::name)
    };
    let mut names = Vec::from_iter(names_in(holder, "oneOf").chain(names_in(holder, "anyOf")));
    if names.is_empty() {
        let own = schemas.iter().find(|(_, schema)| std::ptr::eq(*schema, holder));
        let mut parent = own.map(|(name, _)| name.as_str());
        let mut searched = 0;
        while let Some(name) = parent.filter(|_| names.len() <= MAX_VARIANTS) {
            for (child, schema) in schemas {
                if names_in(schema, "allOf").any(|it| it == name) && !names.contains(&&**child) {
                    names.push(child);
                }
            }
            parent = names.get(searched).copied();
            searched += 1;
        }
    }
    let variant = |name| {
        let schema = schemas.get(name)?;
        let value = schema.text("x-ms-discriminator-value").unwrap_or(name);
        Some(Variant { value, schema, reference: format!("#{at}/{}", reference::escape(name)) })
    };
    names.into_iter().filter_map(variant).collect()
}
