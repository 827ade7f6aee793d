//! The part of a definition that some actions need, as a definition of its own.
//!
//! What was worked out from the whole document, such as a name made unique, is written down under
//! `x-excerpt`. What the actions refer to moves under `x-parts`, wherever it stood before.

use std::collections::HashSet;

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::schema::Discriminator;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use crate::definition::Definition;
use crate::definition::operation::{self, EXCERPT, Identity, OTHER_METHODS, Operation, Role};
use crate::definition::reference;
use crate::plan::responses;

const PARTS: &str = "x-parts";
const ROOT_KEYS: &[&str] = &[
    "swagger",
    "openapi",
    "info",
    "host",
    "basePath",
    "schemes",
    "consumes",
    "servers",
    "x-ms-parameterized-host",
    "securityDefinitions",
    "x-failure-when",
    "x-throttled-when",
    "x-query",
    "x-headers",
];
const OPERATION_KEYS: &[&str] = &[
    "operationId",
    "summary",
    "description",
    "deprecated",
    "tags",
    "parameters",
    "requestBody",
    "consumes",
    "servers",
    "security",
    "x-effect",
    "x-send",
    "x-reply",
    "x-query",
    "x-headers",
    "x-failure-when",
];

pub(crate) fn of(definition: &Definition, actions: &[&str]) -> Value {
    let root = &definition.source().definition;
    let mut copier = Copier { root, references: IndexSet::new() };
    let mut excerpt = copier.pick(root, ROOT_KEYS);
    excerpt["security"] = json!(definition.requirements.general);
    excerpt[EXCERPT] = json!({"security": definition.requirements.of_operations});
    excerpt["components"] = copier.pick(root.field("components"), &["securitySchemes"]);
    excerpt["paths"] = json!({});

    let wanted: HashSet<_> = actions.iter().collect();
    let mut servers = HashSet::new();
    for operation in &definition.operations {
        let role = definition.role(operation);
        let is_first_on_server = role != Role::Trigger && servers.insert(operation.server);
        let role = match wanted.contains(&operation.identity.name.as_str()) {
            true => role,
            false if is_first_on_server => Role::Origin,
            false => continue,
        };
        let item = &mut excerpt[operation.section][&operation.path];
        if item.is_null() {
            *item = copier.pick(operation.declared(root).item, &["parameters", "servers"]);
        }
        let method = operation.method.as_str().to_lowercase();
        let methods =
            if operation::method(&method).is_some() { item } else { &mut item[OTHER_METHODS] };
        methods[method] = copier.operation(operation, role);
    }
    excerpt[PARTS] = copier.parts();
    excerpt
}

struct Copier<'a> {
    root: &'a Value,
    references: IndexSet<String>,
}

impl<'a> Copier<'a> {
    fn operation(&mut self, operation: &Operation, role: Role) -> Value {
        let declared = operation.declared(self.root);
        let is_sound =
            declared.operation.is_object() && reference::of(declared.operation).is_none();
        if !is_sound && role != Role::Origin {
            return declared.operation.clone();
        }
        let mut kept = json!(Identity { role, ..operation.identity.clone() });
        let mut copy = if role == Role::Origin {
            self.pick(declared.operation, &["operationId", "servers"])
        } else {
            kept["accept"] = json!(responses::accept(declared));
            kept["headers"] = json!(responses::headers(declared));
            kept["reply"] = json!(responses::outline(declared));
            self.pick(declared.operation, OPERATION_KEYS)
        };
        copy[EXCERPT] = kept;
        copy
    }

    fn pick(&mut self, object: &'a Value, keys: &[&str]) -> Value {
        let present = keys.iter().filter_map(|key| Some((*key, object.present(key)?)));
        // An extension is data, in which `$ref` and `example` are keys like any other.
        present
            .map(|(key, value)| {
                (key, if key.starts_with("x-") { value.clone() } else { self.copy(value) })
            })
            .collect()
    }

    /// Where the target of a reference will be.
    fn part(&mut self, reference: &str) -> Value {
        format!("#/{PARTS}/{}", self.references.insert_full(reference.to_owned()).0).into()
    }

    /// Parts have no names, so the mapping is written out.
    fn discriminator(&mut self, found: &Discriminator<'_>) -> Value {
        let mapping: Value =
            found.variants.iter().map(|it| (it.value, self.part(&it.reference))).collect();
        json!({
            "propertyName": found.property,
            "mapping": mapping,
            Discriminator::IMPLIED: !found.is_mapped,
        })
    }

    /// Copies each target, and in turn the targets that those name.
    fn parts(&mut self) -> Value {
        let mut parts = Vec::new();
        while let Some(name) = self.references.get_index(parts.len()) {
            let target = reference::target(self.root, name).unwrap_or(&Value::Null);
            parts.push(self.copy(target));
        }
        parts.into()
    }

    fn copy(&mut self, value: &'a Value) -> Value {
        let fields = match value {
            Value::Object(fields) => fields,
            Value::Array(items) => return items.iter().map(|item| self.copy(item)).collect(),
            scalar => return scalar.clone(),
        };
        let mut copy = Map::new();
        for (key, field) in fields {
            let field = match (key.as_str(), field) {
                ("$ref", Value::String(name)) if reference::target(self.root, name).is_some() => {
                    self.part(name)
                }
                ("discriminator", _) => match Discriminator::of(self.root, value) {
                    Some(discriminator) => self.discriminator(&discriminator),
                    None => self.copy(field),
                },
                ("example" | "examples", _) => continue,
                // Data, in which `$ref` and `example` are keys like any other.
                ("default" | "enum" | "const" | "x-value-map", _) => field.clone(),
                // Maps whose keys are names, and may spell a keyword.
                (
                    "properties"
                    | "variables"
                    | "encoding"
                    | "securitySchemes"
                    | "securityDefinitions",
                    Value::Object(named),
                ) => named.iter().map(|(name, inner)| (name, self.copy(inner))).collect(),
                _ => self.copy(field),
            };
            copy.insert(key.clone(), field);
        }
        copy.into()
    }
}
