//! The text that one action sends, checked against the schema, and the tool that goes with it.

use apollo_compiler::ast::{
    self, Document, FieldDefinition, InputValueDefinition, OperationDefinition, OperationType,
    Selection,
};
use apollo_compiler::validation::Valid;
use apollo_compiler::{Node, Schema};
use connectory_toolkit::prose::{self, DESCRIPTION_BYTES, TITLE_BYTES};
use connectory_toolkit::{Arguments, Effect, Hints, Tool, tool_name, unknown};
use heck::ToSnakeCase;
use serde_json::{Map, Value, json};

use crate::selection::{PAGE_SIZE, Selector};
use crate::variables::Describer;
use crate::{FixedOperation, GraphqlError, syntax};

const DESTROYS: [&str; 6] = ["delete", "remove", "destroy", "purge", "revoke", "erase"];
const MAX_REPLY_FIELDS: usize = 150;

pub(crate) struct Operation<'a> {
    schema: Option<&'a Valid<Schema>>,
    pub text: String,
    definition: Node<OperationDefinition>,
    title: String,
    description: String,
    effect: Effect,
    parameters: Map<String, Value>,
}

impl<'a> Operation<'a> {
    /// Asks for one root field, with a variable for each of its arguments.
    pub(crate) fn of_field(
        schema: &'a Valid<Schema>,
        kind: OperationType,
        field: &FieldDefinition,
        select: &[String],
    ) -> Result<Self, GraphqlError> {
        let list = |write: fn(&InputValueDefinition) -> String| match &field.arguments[..] {
            [] => String::new(),
            all => format!("({})", Vec::from_iter(all.iter().map(|it| write(it))).join(", ")),
        };
        let variables = list(|argument| match &argument.default_value {
            // Without its default, such a variable would be required.
            Some(default) if argument.ty.is_non_null() => {
                format!("${}: {} = {}", argument.name, argument.ty, default.serialize().no_indent())
            }
            _ => format!("${}: {}", argument.name, argument.ty),
        });
        let arguments = list(|argument| format!("{0}: ${0}", argument.name));
        let selector = Selector(schema);
        let selection = selector.of_root(field, kind.is_mutation(), select)?;
        let (name, keyword) = (&field.name, kind.name());
        let size = selector
            .needs_page_size(field)
            .then(|| ("first".into(), json!({"default": PAGE_SIZE})));
        let fixed = FixedOperation {
            graphql: format!("{keyword} {name}{variables} {{ {name}{arguments}{selection} }}"),
            description: describe(field),
            parameters: size.into_iter().collect(),
            ..FixedOperation::default()
        };
        Self::fixed(Some(schema), &fixed)
    }

    pub(crate) fn fixed(
        schema: Option<&'a Valid<Schema>>,
        fixed: &FixedOperation,
    ) -> Result<Self, GraphqlError> {
        let document = syntax::parse(&fixed.graphql)?;
        let definition = only_operation(&document)?.clone();
        match schema {
            Some(schema) => {
                document.to_executable_validate(schema).map(drop).map_err(|it| it.errors)
            }
            None => document.validate_standalone_executable(),
        }
        .map_err(|errors| syntax::first_of(&errors))?;
        let names = || definition.variables.iter().map(|variable| variable.name.as_str());
        for (name, given) in &fixed.parameters {
            if !names().any(|known| known == name) {
                return Err(GraphqlError::new(unknown("variable", name, names())));
            } else if !given.is_object() {
                return Err(GraphqlError::new(format!(
                    "the parameter `{name}` is not a JSON Schema"
                )));
            }
        }
        let own = root_fields(&definition).map(|it| effect(definition.operation_type, &it.name));
        let by_kind = effect(definition.operation_type, "");
        Ok(Self {
            schema,
            text: fixed.graphql.trim().to_owned(),
            title: fixed.title.clone(),
            description: fixed.description.clone(),
            effect: fixed.effect.or(own.max()).unwrap_or(by_kind),
            parameters: fixed.parameters.clone(),
            definition,
        })
    }

    pub(crate) fn effect(&self) -> Effect {
        self.effect
    }

    pub(crate) fn kind(&self) -> OperationType {
        self.definition.operation_type
    }

    pub(crate) fn tool(&self, action: &str) -> Tool {
        let variables =
            Vec::from_iter(self.definition.variables.iter().map(|it| self.described(it)));
        let describer = Describer::new(self.schema.map(|it| &**it), self.kind().is_mutation());
        let declared = self.declared_roots().next().map(|(_, field)| describe(field));
        let details = Some(self.description.clone()).filter(|it| !it.is_empty()).or(declared);
        let details = prose::description(&details.unwrap_or_default(), DESCRIPTION_BYTES);
        let title = prose::line(&self.title, TITLE_BYTES);
        Tool {
            name: tool_name(action),
            description: match prose::joined(&title, &details) {
                none if none.is_empty() => format!("The GraphQL {}.", self.hints().path),
                text => text,
            },
            title: if title.is_empty() { prose::line(action, TITLE_BYTES) } else { title },
            effect: self.effect,
            input_schema: describer.input_schema(&variables, &self.parameters),
        }
    }

    /// What is sent for a variable that an agent leaves out.
    pub(crate) fn defaults(&self) -> Arguments {
        let default =
            |(name, given): (&String, &Value)| Some((name.clone(), given.get("default")?.clone()));
        self.parameters.iter().filter_map(default).collect()
    }

    pub(crate) fn hints(&self) -> Hints {
        let roots = Vec::from_iter(root_fields(&self.definition).map(|it| it.name.as_str()));
        let mut fields = Vec::new();
        collect_paths(&self.definition.selection_set, "", &mut fields);
        let types = self.declared_roots().map(|(_, field)| field.ty.inner_named_type().to_string());
        Hints {
            path: format!("{} {}", self.kind().name(), roots.join(", ")),
            reply_types: types.collect(),
            reply_fields: fields.join("\n"),
            ..Hints::default()
        }
    }

    fn declared_roots(&self) -> impl Iterator<Item = (&ast::Field, &FieldDefinition)> {
        root_fields(&self.definition).filter_map(|field| {
            let root = self.schema?.root_operation(self.kind())?;
            Some((field, &***self.schema?.type_field(root, &field.name).ok()?))
        })
    }

    /// A variable, with what the schema says of the root field's argument that it fills.
    fn described(&self, variable: &ast::VariableDefinition) -> InputValueDefinition {
        let argument = self.declared_roots().find_map(|(field, declared)| {
            let filled =
                field.arguments.iter().find(|it| it.value.as_variable() == Some(&variable.name));
            declared.argument_by_name(&filled?.name)
        });
        let inherited =
            argument.filter(|_| !variable.ty.is_non_null()).and_then(|it| it.default_value.clone());
        InputValueDefinition {
            description: argument.and_then(|it| it.description.clone()),
            name: variable.name.clone(),
            ty: variable.ty.clone(),
            default_value: variable.default_value.clone().or(inherited),
            directives: argument.map(|it| it.directives.clone()).unwrap_or_default(),
        }
    }
}

/// Queries read and mutations write. One whose name says that it deletes is destructive.
pub(crate) fn effect(kind: OperationType, field: &str) -> Effect {
    match kind {
        OperationType::Query => Effect::Read,
        _ if field.to_snake_case().split('_').any(|word| DESTROYS.contains(&word)) => {
            Effect::Destructive
        }
        _ => Effect::Write,
    }
}

pub(crate) fn describe(field: &FieldDefinition) -> String {
    let own = field.description.as_deref().unwrap_or_default();
    if field.directives.has("deprecated") {
        prose::joined("Deprecated.", own)
    } else {
        own.to_owned()
    }
}

fn only_operation(document: &Document) -> Result<&Node<OperationDefinition>, GraphqlError> {
    let operations = document.definitions.iter().filter_map(|it| it.as_operation_definition());
    match Vec::from_iter(operations)[..] {
        [only] if only.operation_type.is_subscription() => {
            Err(GraphqlError::new("a subscription never ends, so it cannot be an action"))
        }
        [only] => Ok(only),
        ref others => Err(GraphqlError::new(format!(
            "an action is one query or mutation, and this has {}",
            others.len()
        ))),
    }
}

fn root_fields(operation: &OperationDefinition) -> impl Iterator<Item = &ast::Field> {
    operation.selection_set.iter().filter_map(|it| it.as_field()).map(|field| &**field)
}

fn collect_paths(selections: &[Selection], above: &str, paths: &mut Vec<String>) {
    for selection in selections {
        match selection {
            _ if paths.len() >= MAX_REPLY_FIELDS => return,
            Selection::Field(field) => {
                let path = format!("{above}{}", field.response_name());
                paths.push(path.clone());
                collect_paths(&field.selection_set, &format!("{path}."), paths);
            }
            Selection::InlineFragment(inner) => collect_paths(&inner.selection_set, above, paths),
            Selection::FragmentSpread(_) => {}
        }
    }
}
