//! An operation's variables as a tool's input schema.

use apollo_compiler::ast::{self, InputValueDefinition, Type};
use apollo_compiler::schema::ExtendedType;
use apollo_compiler::{Name, Schema};
use connectory_toolkit::schema::portable_schema;
use connectory_toolkit::{InputSchema, prose};
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

/// Custom scalars whose names end so are text in every service. Any other may be any value.
const TEXT_SCALARS: [&str; 10] =
    ["date", "datetime", "url", "uri", "uuid", "email", "html", "string", "cursor", "objectid"];

pub(crate) struct Describer<'a> {
    schema: Option<&'a Schema>,
    /// In a mutation `null` clears a value. In a query it only repeats leaving it out.
    is_mutation: bool,
    /// The schema's own types that have been referred to.
    named: IndexSet<&'a Name>,
}

impl<'a> Describer<'a> {
    pub(crate) fn new(schema: Option<&'a Schema>, is_mutation: bool) -> Self {
        Self { schema, is_mutation, named: IndexSet::new() }
    }

    /// `parameters` add to what a variable's type says, or replace it if they have a `type`.
    pub(crate) fn input_schema(
        mut self,
        variables: &'a [InputValueDefinition],
        parameters: &Map<String, Value>,
    ) -> InputSchema {
        let mut root = self.object(variables.iter());
        for (name, given) in parameters {
            let derived = root["properties"][name].take();
            root["properties"][name] = if given.get("type").is_some() {
                given.clone()
            } else {
                json!({"allOf": [given, derived]})
            };
        }
        if let Value::Array(required) = &mut root["required"] {
            let given = |name: &Value| parameters.get(name.as_str()?)?.get("default");
            required.retain(|name| given(name).is_none());
        }
        let mut definitions = Map::new();
        while let Some(&name) = self.named.get_index(definitions.len()) {
            definitions.insert(name.to_string(), self.definition(name));
        }
        root["$defs"] = definitions.into();
        let mut portable = portable_schema(&root);
        portable["type"] = "object".into();
        if portable.get("properties").is_none() {
            portable["properties"] = json!({});
        }
        portable.into()
    }

    fn object(&mut self, fields: impl Iterator<Item = &'a InputValueDefinition>) -> Value {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for field in fields {
            let mut schema = self.of_type(&field.ty);
            let mut description = field.description.as_deref().unwrap_or_default().to_owned();
            if field.directives.has("deprecated") {
                description = prose::joined("Deprecated.", &description);
            }
            if !description.is_empty() {
                schema["description"] = description.into();
            }
            if let Some(default) = &field.default_value {
                schema["default"] = to_json(default);
            }
            if self.is_mutation && !field.ty.is_non_null() {
                schema["nullable"] = true.into();
            }
            required.extend(field.is_required().then_some(field.name.as_str()));
            properties.insert(field.name.to_string(), schema);
        }
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    fn of_type(&mut self, declared: &'a Type) -> Value {
        if declared.is_list() {
            return json!({"type": "array", "items": self.of_type(declared.item_type())});
        }
        let name = declared.inner_named_type();
        match name.as_str() {
            "String" | "ID" => json!({"type": "string"}),
            "Int" => json!({"type": "integer"}),
            "Float" => json!({"type": "number"}),
            "Boolean" => json!({"type": "boolean"}),
            _ => {
                self.named.insert(name);
                json!({"$ref": format!("#/$defs/{name}")})
            }
        }
    }

    fn definition(&mut self, name: &Name) -> Value {
        let declared = self.schema.and_then(|schema| schema.types.get(name));
        let mut schema = match declared {
            Some(ExtendedType::InputObject(input)) => {
                self.object(input.fields.values().map(|field| &***field))
            }
            Some(ExtendedType::Enum(values)) => {
                json!({"type": "string", "enum": Vec::from_iter(values.values.keys())})
            }
            _ if TEXT_SCALARS.iter().any(|ending| name.to_lowercase().ends_with(ending)) => {
                json!({"type": "string"})
            }
            _ => json!({}),
        };
        let description = declared.and_then(ExtendedType::description).map(|text| &**text);
        schema["description"] = description.unwrap_or(name).into();
        schema
    }
}

fn to_json(value: &ast::Value) -> Value {
    let number = |digits: &str| digits.parse().map_or(Value::Null, Value::Number);
    match value {
        ast::Value::Null | ast::Value::Variable(_) => Value::Null,
        ast::Value::Enum(name) => name.as_str().into(),
        ast::Value::String(text) => text.as_str().into(),
        ast::Value::Float(float) => number(float.as_str()),
        ast::Value::Int(int) => number(int.as_str()),
        ast::Value::Boolean(flag) => (*flag).into(),
        ast::Value::List(items) => items.iter().map(|item| to_json(item)).collect(),
        ast::Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.as_str(), to_json(it))).collect()
        }
    }
}
