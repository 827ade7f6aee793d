//! Writes a declared schema without references, within a size budget.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::{Discriminator, Shape};
use crate::lenient::Lenient;
use crate::{prose, tool_name};

/// The size that a tool's input schema is cut to, as compact JSON.
pub const MAX_SCHEMA_BYTES: usize = 24 * 1024;
const MAX_NESTING: usize = 24;
const FORMATS: [&str; 8] =
    ["date", "date-time", "time", "duration", "email", "uri", "uuid", "byte"];
const CUT: &str = "Its fields are not listed here; any are accepted.";

/// How much of a schema is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    /// The levels of objects whose fields are listed.
    depth: usize,
    /// The bytes of each description.
    prose: usize,
    /// The longest `enum`.
    values: usize,
}

impl Detail {
    /// Tried in turn until one fits the budget.
    pub const FALLING: [Self; 9] = [
        Self { depth: MAX_NESTING, prose: 500, values: usize::MAX },
        Self { depth: MAX_NESTING, prose: 140, values: usize::MAX },
        Self { depth: MAX_NESTING, prose: 140, values: 60 },
        Self { depth: 5, prose: 100, values: 60 },
        Self { depth: 3, prose: 100, values: 60 },
        Self { depth: 2, prose: 100, values: 60 },
        Self { depth: 1, prose: 140, values: 60 },
        Self { depth: 1, prose: 0, values: 20 },
        Self { depth: 0, prose: 60, values: 20 },
    ];
    pub const LEAST: Self = Self { depth: 0, prose: 0, values: 0 };
}

/// Where in a value a schema stands.
#[derive(Clone, Copy, Default)]
pub struct Position<'a> {
    /// The objects around it.
    pub depth: usize,
    /// The least and the greatest depth at which a binary string is a file.
    pub files_at: Option<(usize, usize)>,
    /// Below a choice, nobody knows which hidden defaults to add, so nothing is hidden.
    pub in_choice: bool,
    /// Fields of the outermost object that the credential stands in for.
    pub withheld: &'a [String],
}

#[derive(Debug)]
pub struct OverBudget;

/// What a kind of definition says about a schema beyond JSON Schema's own keywords.
pub trait Dialect {
    /// Whether a field is kept from an agent.
    fn conceals(&self, _field: &Shape<'_>, _required: bool) -> bool {
        false
    }

    /// Whether a required field is sent even if an agent leaves it out.
    fn supplies(&self, _field: &Shape<'_>) -> bool {
        false
    }

    fn has_unlisted_fields(&self, _object: &Shape<'_>) -> bool {
        false
    }

    /// The action that lists the valid values.
    fn source_of_values<'a>(&self, _shape: &Shape<'a>, _owner: &'a Value) -> Option<&'a str> {
        None
    }
}

struct JsonSchema;

impl Dialect for JsonSchema {}

pub struct Builder {
    dialect: &'static dyn Dialect,
    detail: Detail,
    /// Counts work as well as bytes, so that a definition's sharing cannot cost more than this.
    remaining: usize,
    ancestors: Vec<Vec<*const Value>>,
}

type Keywords = Map<String, Value>;

impl Builder {
    pub fn new(dialect: &'static dyn Dialect, detail: Detail, budget: usize) -> Self {
        Self { dialect, detail, remaining: budget, ancestors: Vec::new() }
    }

    /// The schema for `shape`. `owner` is the parameter that it describes, or null.
    pub fn build(
        &mut self,
        shape: &Shape<'_>,
        owner: &Value,
        at: Position<'_>,
    ) -> Result<Value, OverBudget> {
        let description = self.description(shape, owner);
        if at.files_at.is_some_and(|(least, most)| (least..=most).contains(&at.depth))
            && shape.is_file()
        {
            return Ok(file(&description, &["filename"]));
        }
        let types = shape.types();
        let mut keywords = Keywords::new();
        let nullable = shape.is_nullable();
        let all_types: Vec<_> = types.iter().copied().chain(nullable.then_some("null")).collect();
        match all_types[..] {
            [only] if only != "null" || shape.text("type") == Some("null") => {
                put(&mut keywords, "type", only);
            }
            [] | [_] => {}
            _ => put(&mut keywords, "type", all_types),
        }
        if !description.is_empty() {
            put(&mut keywords, "description", description);
        }
        self.values(shape, &mut keywords);
        bounds(shape, &types, &mut keywords);
        self.spend(shape.weight() + serde_json::to_string(&keywords).map_or(0, |text| text.len()))?;

        let identity = shape.identity();
        if self.ancestors.contains(&identity) || self.ancestors.len() >= MAX_NESTING {
            if !identity.is_empty() {
                cut(&mut keywords);
            }
        } else {
            self.ancestors.push(identity);
            self.inside(shape, &types, at, &mut keywords)?;
            self.ancestors.pop();
        }
        if types.contains(&"array") {
            keywords.entry("items").or_insert_with(|| json!({}));
        }
        Ok(keywords.into())
    }

    pub fn description(&self, shape: &Shape<'_>, owner: &Value) -> String {
        let text = |key| owner.text(key).or_else(|| shape.text(key));
        let own = text("description").or_else(|| text("x-ms-summary")).or_else(|| text("title"));
        let own = prose::description(own.unwrap_or_default(), self.detail.prose);
        match self.dialect.source_of_values(shape, owner) {
            Some(id) if self.detail.prose > 0 => {
                prose::joined(&own, &format!("Values come from `{}`.", tool_name(id)))
            }
            _ => own,
        }
    }

    fn inside(
        &mut self,
        shape: &Shape<'_>,
        types: &[&str],
        at: Position<'_>,
        keywords: &mut Keywords,
    ) -> Result<(), OverBudget> {
        if types.contains(&"object") {
            self.object(shape, at, keywords)?;
        }
        if types.contains(&"array")
            && !shape.has("prefixItems")
            && let Some(items) = shape.inner("items")
        {
            put(keywords, "items", self.build(&items, &Value::Null, at)?);
        }
        if self.detail.values > 0 {
            self.alternatives(shape, at, keywords)?;
        }
        Ok(())
    }

    fn object(
        &mut self,
        shape: &Shape<'_>,
        at: Position<'_>,
        keywords: &mut Keywords,
    ) -> Result<(), OverBudget> {
        if at.depth >= self.detail.depth {
            if shape.has("properties") {
                cut(keywords);
            }
            return self.spend(CUT.len());
        }
        let below = Position { depth: at.depth + 1, withheld: &[], ..at };
        let (mut properties, mut required) = (Keywords::new(), Vec::new());
        for (name, property) in shape.properties() {
            self.spend(name.len())?;
            let is_required = shape.requires(name);
            if property.is("readOnly")
                || at.withheld.iter().any(|withheld| withheld == name)
                || (!at.in_choice && self.dialect.conceals(&property, is_required))
            {
                continue;
            }
            if is_required && (at.in_choice || !self.dialect.supplies(&property)) {
                required.push(name);
            }
            put(&mut properties, name, self.build(&property, &Value::Null, below)?);
        }
        if let Some(discriminator) = shape.discriminator()
            && shape.alternatives().next().is_none()
            && self.detail.prose > 0
        {
            self.subtypes(shape, &discriminator, below, &mut properties)?;
        }
        if !properties.is_empty() {
            put(keywords, "properties", properties);
        }
        if !required.is_empty() {
            put(keywords, "required", required);
        }
        // Beside other layers' fields, a limit on "the rest" would mean something else.
        if shape.all("properties").count() > 1
            || shape.has("patternProperties")
            || self.dialect.has_unlisted_fields(shape)
        {
            return Ok(());
        }
        if let Some(rest) = shape.inner("additionalProperties") {
            let rest = self.build(&rest, &Value::Null, Position { in_choice: true, ..below })?;
            put(keywords, "additionalProperties", rest);
        } else if shape.get("additionalProperties") == false
            && shape.alternatives().next().is_none()
        {
            put(keywords, "additionalProperties", false);
        }
        Ok(())
    }

    /// Adds the fields of the types that inherit from `parent`, and the values that name them.
    /// They join the parent's own, since a mapping need not list every type that a service takes.
    fn subtypes(
        &mut self,
        parent: &Shape<'_>,
        discriminator: &Discriminator<'_>,
        at: Position<'_>,
        properties: &mut Keywords,
    ) -> Result<(), OverBudget> {
        let mut values = parent.values_for(discriminator);
        let mut fields = IndexMap::<_, IndexMap<Value, Vec<String>>>::new();
        for (value, subtype) in parent.subtypes(discriminator) {
            values.push(value.to_owned());
            for (name, field) in subtype.properties() {
                if !parent.has_property(name)
                    && name != discriminator.property
                    && !field.is("readOnly")
                {
                    let schema =
                        self.build(&field, &Value::Null, Position { in_choice: true, ..at })?;
                    fields
                        .entry(name)
                        .or_default()
                        .entry(schema)
                        .or_default()
                        .push(value.to_owned());
                }
            }
        }
        name_type(properties, discriminator.property, &values, false);
        for (name, forms) in fields {
            let form = |(mut schema, values): (Value, Vec<String>)| {
                let (property, values) = (discriminator.property, prose::listed(&values));
                remark(&mut schema, &format!("For `{property}` {values}."));
                schema
            };
            let mut forms = Vec::from_iter(forms.into_iter().map(form));
            let schema = if forms.len() == 1 { forms.remove(0) } else { json!({"anyOf": forms}) };
            put(properties, name, schema);
        }
        Ok(())
    }

    /// `oneOf` becomes `anyOf`: real choices often overlap, and cut ones always do.
    fn alternatives(
        &mut self,
        shape: &Shape<'_>,
        at: Position<'_>,
        keywords: &mut Keywords,
    ) -> Result<(), OverBudget> {
        let mut choices = Vec::new();
        let discriminator = shape.discriminator();
        for alternative in shape.alternatives() {
            let mut choice =
                self.build(&alternative, &Value::Null, Position { in_choice: true, ..at })?;
            if ["type", "enum", "anyOf"].iter().all(|keyword| choice.get(keyword).is_none()) {
                return Ok(());
            }
            if let Some(discriminator) = &discriminator
                && let Some(Value::Object(properties)) = choice.get_mut("properties")
            {
                let values = alternative.values_for(discriminator);
                name_type(properties, discriminator.property, &values, discriminator.is_mapped);
            }
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        if !choices.is_empty() {
            choices.extend(shape.is_nullable().then(|| json!({"type": "null"})));
            put(keywords, "anyOf", choices);
        }
        Ok(())
    }

    fn values(&self, shape: &Shape<'_>, keywords: &mut Keywords) {
        let constant = shape.all("const").next().map(std::slice::from_ref);
        let declared = constant.or_else(|| shape.get("enum").as_array().map(Vec::as_slice));
        let is_open = shape.get("x-ms-enum").is("modelAsString");
        let declared = declared.filter(|values| values.len() <= self.detail.values && !is_open);
        let conformed = declared.unwrap_or_default().iter().filter(|value| !value.is_null());
        let conformed: Option<Vec<_>> = conformed.map(|value| shape.conformed(value)).collect();
        let mut values: Vec<_> =
            conformed.into_iter().flatten().collect::<IndexSet<_>>().into_iter().collect();
        let default = shape.conformed(shape.get("default")).filter(|default| {
            let is_shown = self.detail.prose > 0 && !default.is_null() && default != "";
            is_shown && (values.is_empty() || values.contains(default))
        });
        if !values.is_empty() {
            let allows_null = shape.is_nullable()
                || (shape.types().is_empty()
                    && declared.is_some_and(|all| all.contains(&Value::Null)));
            values.extend(allows_null.then_some(Value::Null));
            put(keywords, "enum", values);
        }
        if let Some(default) = default {
            put(keywords, "default", default);
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), OverBudget> {
        self.remaining = self.remaining.checked_sub(bytes).ok_or(OverBudget)?;
        Ok(())
    }
}

/// A JSON Schema that is its own `$ref` root, such as a remote MCP tool's, in the same form.
pub fn portable_schema(root: &Value) -> Value {
    let (shape, at) = (Shape::of(root, root), Position { in_choice: true, ..Position::default() });
    let build = |detail| {
        Builder::new(&JsonSchema, detail, MAX_SCHEMA_BYTES).build(&shape, &Value::Null, at).ok()
    };
    Detail::FALLING.into_iter().find_map(build).unwrap_or_else(|| json!({}))
}

/// The one shape in which an agent gives a file.
pub fn file(description: &str, required: &[&str]) -> Value {
    let mut schema = json!({
        "type": "object",
        "description": prose::joined(description, "A file: give its `text`, its `base64` or its `handle`."),
        "properties": {
            "filename": {"type": "string"},
            "content_type": {"type": "string"},
            "text": {"type": "string"},
            "base64": {"type": "string"},
            "handle": {
                "type": "string",
                "pattern": format!("^{}", crate::HANDLE_PREFIX),
                "description": "Of a kept reply or an upload (cty_file_…), which has its own name and type.",
            },
        },
        "additionalProperties": false,
    });
    if !required.is_empty() {
        schema["dependentRequired"] = json!({"text": required, "base64": required});
    }
    schema
}

fn put(keywords: &mut Keywords, keyword: &str, value: impl Into<Value>) {
    keywords.insert(keyword.to_owned(), value.into());
}

/// Shows the values of a discriminating field that does not list its own.
fn name_type(properties: &mut Keywords, name: &str, values: &[String], are_certain: bool) {
    if values.is_empty() {
        return;
    }
    let field = properties.entry(name).or_insert_with(|| json!({"type": "string"}));
    match values {
        _ if field.get("enum").is_some() => {}
        _ if are_certain && field["type"] == "string" => field["enum"] = values.into(),
        [_] => remark(field, &format!("This type is {}.", prose::listed(values))),
        _ => remark(field, &format!("The types are {}.", prose::listed(values))),
    }
}

fn remark(schema: &mut Value, remark: &str) {
    let own = schema["description"].as_str().unwrap_or_default();
    if !own.ends_with(remark) {
        schema["description"] = prose::joined(own, remark).into();
    }
}

fn cut(keywords: &mut Keywords) {
    let own = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
    let description = prose::joined(own, CUT);
    put(keywords, "description", description);
}

fn bounds(shape: &Shape<'_>, types: &[&str], keywords: &mut Keywords) {
    let counts = [
        ("string", "minLength"),
        ("string", "maxLength"),
        ("array", "minItems"),
        ("array", "maxItems"),
    ];
    for (json_type, keyword) in counts {
        if let Some(count) =
            shape.get(keyword).as_u64().filter(|n| *n > 0 && types.contains(&json_type))
        {
            put(keywords, keyword, count);
        }
    }
    if types.contains(&"string") {
        if let Some(format) = shape.text("format").filter(|format| FORMATS.contains(format)) {
            put(keywords, "format", format);
        }
        if let Some(pattern) = shape.get("pattern").as_str().filter(|pattern| is_portable(pattern))
        {
            put(keywords, "pattern", pattern);
        }
    }
    if types.contains(&"integer") || types.contains(&"number") {
        // A bound this large is only the width of the author's integer type.
        let is_telling = |bound: &&Value| bound.as_f64().is_some_and(|bound| bound.abs() < 1e15);
        for (inclusive, exclusive) in
            [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")]
        {
            if let Some(bound) = shape.all(exclusive).find(is_telling) {
                put(keywords, exclusive, bound.clone());
            } else if let Some(bound) = shape.all(inclusive).find(is_telling) {
                put(
                    keywords,
                    if shape.is(exclusive) { exclusive } else { inclusive },
                    bound.clone(),
                );
            }
        }
    }
}

/// Whether a pattern means the same everywhere: no look-around, and not written `/…/`.
fn is_portable(pattern: &str) -> bool {
    let is_literal = pattern.starts_with("/^")
        || (pattern.starts_with('/')
            && pattern[1..].trim_end_matches(['g', 'i', 'm']).ends_with('/'));
    let compiles =
        |pattern: &str| regex::RegexBuilder::new(pattern).size_limit(1 << 20).build().is_ok();
    !is_literal
        && pattern.len() <= 512
        && jsonschema_regex::to_rust_regex(pattern).is_ok_and(|p| compiles(&p))
}
