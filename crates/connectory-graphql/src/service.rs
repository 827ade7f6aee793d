//! A GraphQL service as a connector: which actions it has.

use apollo_compiler::ast::{FieldDefinition, OperationType};
use apollo_compiler::schema::ExtendedType;
use apollo_compiler::validation::Valid;
use apollo_compiler::{Node, Schema};
use connectory_toolkit::prose::{self, SUMMARY_BYTES, TITLE_BYTES};
use connectory_toolkit::{
    ActionOptions, ActionSummary, AddressPrompt, Arguments, AuthKind, AuthScheme, Binding,
    BoundConnector, Capabilities, ConnectionState, Connector, ConnectorError, Effect, Probe,
    StoredConnector, Tool, Trigger, numbered, unknown,
};
use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use crate::endpoint::{self, Bound};
use crate::operation::{self, Operation};
use crate::source::Auth;
use crate::{FixedOperation, GraphqlError, Source, syntax};

pub struct Service {
    source: Source,
    schema: Option<Valid<Schema>>,
    /// The root fields that are actions, by action.
    fields: IndexMap<String, (OperationType, Node<FieldDefinition>)>,
}

impl Service {
    pub const KIND: &str = "graphql";

    pub fn new(source: Source) -> Result<Self, GraphqlError> {
        if source.endpoint.as_deref().is_some_and(|url| endpoint::parse(url).is_none()) {
            return Err(GraphqlError::new(format!("`endpoint` {}", endpoint::NOT_A_URL)));
        }
        let schema = source.sdl.as_deref().map(schema).transpose()?;
        let mut fields = IndexMap::new();
        for kind in [OperationType::Query, OperationType::Mutation] {
            let offered = schema.iter().filter(|_| source.operations.is_empty());
            for field in offered.flat_map(|schema| root_fields(schema, kind)) {
                let name = match fields.contains_key(field.name.as_str()) {
                    true => numbered(&format!("{}_mutation", field.name), &mut 1, |it| {
                        fields.contains_key(it)
                    }),
                    false => field.name.to_string(),
                };
                fields.insert(name, (kind, field.clone()));
            }
        }
        if fields.is_empty() && source.operations.is_empty() {
            return Err(GraphqlError::new("it has no `Query` or `Mutation` type with fields"));
        }
        Ok(Self { source, schema, fields })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Whether `select` writes the action's selection set. A fixed operation has its own.
    pub(crate) fn takes_select(&self, action: &str, options: &ActionOptions) -> bool {
        options.statement.is_none() && self.fields.contains_key(action)
    }

    pub(crate) fn operation(
        &self,
        action: &str,
        options: &ActionOptions,
    ) -> Result<Operation<'_>, GraphqlError> {
        let schema = self.schema.as_ref();
        if let Some(statement) = &options.statement {
            let (graphql, parameters) = (statement.text.clone(), statement.parameters.clone());
            return Operation::fixed(
                schema,
                &FixedOperation { graphql, parameters, ..FixedOperation::default() },
            );
        }
        match (self.source.operations.get(action), self.fields.get(action).zip(schema)) {
            (Some(fixed), _) => Operation::fixed(schema, fixed),
            (_, Some(((kind, field), schema))) => {
                Operation::of_field(schema, *kind, field, &options.select)
            }
            _ => Err(GraphqlError::new(unknown("action", action, self.names()))),
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.source.operations.keys().chain(self.fields.keys())
    }

    fn summary(&self, name: &str) -> ActionSummary {
        let operation = self.operation(name, &ActionOptions::default());
        let (fixed, field) = (self.source.operations.get(name), self.fields.get(name));
        let title = fixed.map(|it| it.title.as_str()).filter(|it| !it.is_empty());
        let description = fixed.map(|it| it.description.clone());
        let description = description.or(field.map(|(_, field)| operation::describe(field)));
        let by_name =
            field.map_or(Effect::Write, |(kind, field)| operation::effect(*kind, &field.name));
        ActionSummary {
            name: prose::printable(name),
            title: prose::line(title.unwrap_or(name), TITLE_BYTES),
            description: prose::description(&description.unwrap_or_default(), SUMMARY_BYTES),
            effect: operation.as_ref().map_or(by_name, Operation::effect),
            runnable: operation.is_ok(),
            method: String::new(),
            path: operation.as_ref().map(|it| it.hints().path).unwrap_or_default(),
            reason: operation.err().map(|error| error.to_string()),
        }
    }
}

impl Connector for Service {
    fn capabilities(&self) -> Capabilities {
        let address = AddressPrompt {
            title: "The GraphQL endpoint".into(),
            example: "https://api.example.com/graphql".into(),
        };
        Capabilities {
            address: self.source.endpoint.is_none().then_some(address),
            statement_language: Some(Self::KIND.into()),
            ..Capabilities::default()
        }
    }

    /// A schema does not say how to authenticate, so a connection may choose any kind.
    fn auth(&self) -> Vec<AuthScheme> {
        match &self.source.auth[..] {
            [] => vec![AuthScheme::plain(AuthKind::None)],
            declared => declared.iter().map(Auth::scheme).collect(),
        }
    }

    fn actions(&self) -> Vec<ActionSummary> {
        self.names().map(|name| self.summary(name)).collect()
    }

    fn triggers(&self) -> Vec<Trigger> {
        let fields = self.schema.iter().flat_map(|it| root_fields(it, OperationType::Subscription));
        let trigger = |field: &Node<FieldDefinition>| Trigger {
            name: field.name.to_string(),
            title: field.name.to_string(),
            description: prose::description(&operation::describe(field), SUMMARY_BYTES),
            is_webhook: false,
        };
        fields.map(trigger).collect()
    }

    fn probe(&self) -> Option<Probe> {
        Some(Probe { action: self.source.probe.clone()?, arguments: Arguments::new() })
    }

    fn tool(&self, action: &str) -> Result<Tool, ConnectorError> {
        let operation = self.operation(action, &ActionOptions::default());
        Ok(operation.map_err(ConnectorError::invalid)?.tool(action))
    }

    fn fingerprint(&self, action: &str) -> Option<String> {
        let operation = self.operation(action, &ActionOptions::default()).ok()?;
        let facts =
            format!("{:?}", (operation.tool(action), &operation.text, &self.source.endpoint));
        Some(hex::encode(&Sha256::digest(facts)[..16]))
    }

    fn stored(&self) -> StoredConnector {
        StoredConnector::with(Self::KIND, &self.source)
    }

    /// `select` and a manager's operation may reach any type, so only prose that no tool shows is
    /// left out. That is most of a schema.
    fn excerpt(&self, _: &[&str]) -> StoredConnector {
        let sdl = self.schema.as_deref().map(without_output_prose);
        StoredConnector::with(Self::KIND, &Source { sdl, ..self.source.clone() })
    }

    fn bind(
        &self,
        binding: &Binding,
        _: &ConnectionState,
    ) -> Result<Box<dyn BoundConnector + '_>, ConnectorError> {
        Ok(Box::new(Bound::new(self, binding)?))
    }
}

/// Published schemas break small rules, such as repeating a field, and their servers run all the
/// same. So only the syntax must be right, and each operation is validated by itself.
fn schema(sdl: &str) -> Result<Valid<Schema>, GraphqlError> {
    let builder = Schema::builder().adopt_orphan_extensions().ignore_builtin_redefinitions();
    let built = builder.add_ast(&syntax::parse(sdl)?).build();
    Ok(Valid::assume_valid(built.unwrap_or_else(|flawed| flawed.partial)))
}

fn root_fields(
    schema: &Schema,
    kind: OperationType,
) -> impl Iterator<Item = &Node<FieldDefinition>> {
    let root = schema.root_operation(kind).and_then(|name| schema.get_object(name));
    root.into_iter().flat_map(|root| root.fields.values()).map(|field| &field.node)
}

fn without_output_prose(whole: &Schema) -> String {
    let mut schema = whole.clone();
    let is_root =
        |name| whole.schema_definition.iter_root_operations().any(|(_, it)| it.name == name);
    for (name, declared) in schema.types.iter_mut().filter(|(_, it)| !it.is_built_in()) {
        let (description, fields) = match declared {
            ExtendedType::Object(object) if !is_root(name.clone()) => {
                let object = object.make_mut();
                (&mut object.description, &mut object.fields)
            }
            ExtendedType::Interface(interface) => {
                let interface = interface.make_mut();
                (&mut interface.description, &mut interface.fields)
            }
            _ => continue,
        };
        *description = None;
        for field in fields.values_mut().map(|field| field.make_mut()) {
            field.description = None;
            field.arguments.iter_mut().for_each(|argument| argument.make_mut().description = None);
        }
    }
    schema.serialize().no_indent().to_string()
}
