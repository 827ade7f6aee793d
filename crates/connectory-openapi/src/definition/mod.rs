//! A connector's definition, indexed: which operations it has, what each is called and does.
//!
//! A catalog holds thousands of definitions and a connection uses a few actions of one. So the
//! document stays as it was read, the index only points into it, and a schema is built only for an
//! action that is compiled.

pub(crate) mod about;
pub(crate) mod effect;
pub(crate) mod excerpt;
pub(crate) mod location;
pub(crate) mod names;
pub(crate) mod operation;
pub(crate) mod outline;
pub(crate) mod reference;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::prose::{DESCRIPTION_BYTES, SUMMARY_BYTES, TITLE_BYTES};
use connectory_toolkit::{
    About, ActionSummary, AuthScheme, Binding, Effect, Field, Tool, prose, unknown,
};
use http::Method;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::binding::Bound;
use crate::binding::security::{self, Requirements, Scheme};
use crate::binding::server::{Audience, Server};
use crate::binding::settings::Settings;
use crate::call::payload::Payload;
use crate::call::reply::FailureRule;
use crate::definition::operation::{Operation, Role};
use crate::error::{BindError, CompileError, DefinitionError, Obstacle, PlanError};
use crate::plan::{Context, Plan};
use crate::power_platform::annotations;
use crate::power_platform::connection_parameters;
use crate::power_platform::policy::{Policy, Rule};
use crate::schema;
use crate::translate::Throttling;

/// A connector's files, parsed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub definition: Value,
    /// Power Platform's `apiProperties.json`.
    pub properties: Option<Value>,
    /// Whether a C# script lies beside the definition.
    pub scripted: bool,
}

pub struct Definition {
    source: Source,
    about: About,
    auth: Vec<AuthScheme>,
    pub(crate) schemes: Vec<Scheme>,

    pub(crate) requirements: Requirements,
    pub(crate) policies: Vec<Policy>,
    /// Those that some operation uses, and never none.
    pub(crate) servers: Vec<Server>,
    pub(crate) audience: Audience,
    pub(crate) operations: Vec<Operation>,
    by_name: HashMap<String, usize>,
    /// In lower case. Finding them takes a walk of the whole document, so it waits for a need.
    lookup_ids: OnceLock<HashSet<String>>,
    missing_file: OnceLock<Option<String>>,
}

impl Source {
    pub(crate) fn properties(&self) -> &Value {
        self.properties
            .as_ref()
            .map_or(&Value::Null, |file| file.present("properties").unwrap_or(file))
    }
}

impl Definition {
    pub fn new(source: Source) -> Result<Self, DefinitionError> {
        let (root, properties) = (&source.definition, source.properties());
        check_version(root)?;
        let mut operations = operation::index(root)?;
        let policies = Policy::all(properties);
        let (servers, variables) = assign_servers(root, &policies, &mut operations);
        let audience =
            if source.properties.is_some() { Audience::Everyone } else { Audience::Unknown };

        let requirements = Requirements::of(root, &operations);
        let declared = security::declared(root, &requirements.general);
        let choices = &security::choices(&declared, &requirements);
        let context =
            connection_parameters::Context { declared: &declared, choices, policies: &policies };
        let mut schemes = connection_parameters::schemes(properties, &context);
        for scheme in &mut schemes {
            // An address that comes with the grant takes the place of the servers.
            let is_granted =
                scheme.public.oauth.as_ref().is_some_and(|it| it.grant_address.is_some());
            for variable in &variables {
                scheme.add_setting(Field {
                    required: variable.required && !is_granted,
                    ..variable.clone()
                });
            }
        }

        let defaults =
            Settings::defaults(schemes.first().map_or(&[], |scheme| &scheme.public.settings));
        let base_url = servers.first().and_then(|server| server.url(&defaults, audience).ok());
        Ok(Self {
            about: about::of(&source, base_url),
            auth: schemes.iter().map(|scheme| scheme.public.clone()).collect(),
            by_name: (operations.iter().enumerate())
                .filter(|(_, operation)| operation.identity.role != Role::Origin)
                .map(|(index, operation)| (operation.identity.name.clone(), index))
                .collect(),
            lookup_ids: OnceLock::new(),
            missing_file: OnceLock::new(),
            source,
            schemes,
            requirements,
            policies,
            servers,
            audience,
            operations,
        })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn about(&self) -> &About {
        &self.about
    }

    /// The ways to authenticate, preferred first. There is always one.
    pub fn auth(&self) -> &[AuthScheme] {
        &self.auth
    }

    /// Every operation but triggers and internal ones.
    pub fn actions(&self) -> Vec<ActionSummary> {
        self.summaries(|operation| operation.identity.role == Role::Action)
    }

    /// The internal operations that list some argument's valid values.
    pub fn lookups(&self) -> Vec<ActionSummary> {
        self.summaries(|operation| self.role(operation) == Role::Lookup)
    }

    /// A reference to a file that some request needs, and that did not come with the definition.
    pub fn missing_file(&self) -> Option<&str> {
        let find = || self.file_missed_by(&self.operations).map(|name| prose::line(name, 200));
        self.missing_file.get_or_init(find).as_deref()
    }

    fn file_missed_by(&self, operations: &[Operation]) -> Option<&str> {
        self.dangling_in(operations).find(|name| reference::is_to_file(name))
    }

    /// The references in requests that lead nowhere. In a schema, such a part accepts anything.
    pub fn dangling_references(&self) -> Vec<String> {
        self.dangling_in(&self.operations).map(|name| prose::line(name, 200)).collect()
    }

    fn dangling_in(&self, operations: &[Operation]) -> impl Iterator<Item = &str> {
        let root = &self.source.definition;
        let requests = operations.iter().flat_map(|operation| {
            let declared = operation.declared(root);
            let lost = reference::of(declared.operation).map(|_| declared.operation);
            declared.parameters().chain(declared.operation.present("requestBody")).chain(lost)
        });
        reference::dangling_within(root, requests.collect()).into_iter()
    }

    /// A small source that gives these actions the same names, tools, requests, auth and origins.
    pub fn excerpt(&self, actions: &[&str]) -> Source {
        let definition = excerpt::of(self, actions);
        Source {
            definition,
            properties: self.source.properties.clone(),
            scripted: self.source.scripted,
        }
    }

    /// A digest that changes exactly when the action's tool or request would. It is not stable
    /// across versions of this crate.
    pub fn fingerprint(&self, action: &str) -> Option<String> {
        let operation = self.operation(action)?;
        let mut digest = Sha256::new();
        for scheme in &self.schemes {
            let settings = Settings::samples(&scheme.public.settings);
            let context = self.unbound(operation, scheme, &settings);
            digest.update(match self.tool(operation, context) {
                Ok((Plan { recipe, host, reply_rules, .. }, tool)) => {
                    let server = &self.servers[operation.server];
                    let url = server.url(&settings, Audience::Unknown).ok();
                    let failures =
                        (self.failure_rule(operation), Throttling::of(&self.source.definition));
                    format!("{:?}", (tool, recipe, host, &server.head, url, failures, reply_rules))
                }
                Err(error) => error.to_string(),
            });
        }
        Some(hex::encode(&digest.finalize()[..16]))
    }

    pub fn bind(&self, binding: &Binding) -> Result<Bound<'_>, BindError> {
        Bound::new(self, binding)
    }

    pub(crate) fn selectable(&self, action: &str) -> Result<&Operation, CompileError> {
        let Some(operation) = self.operation(action) else {
            let actions = self.operations.iter().filter(|o| o.identity.role == Role::Action);
            let message = unknown("action", action, actions.map(|o| &o.identity.name));
            return Err(CompileError::UnknownAction(prose::printable(&message)));
        };
        match self.role(operation) {
            Role::Action | Role::Lookup => Ok(operation),
            Role::Trigger => Err(CompileError::Trigger(action.to_owned())),
            Role::Internal | Role::Origin => Err(CompileError::Internal(action.to_owned())),
        }
    }

    fn operation(&self, name: &str) -> Option<&Operation> {
        self.by_name.get(name).map(|index| &self.operations[*index])
    }

    pub(crate) fn role(&self, operation: &Operation) -> Role {
        let lookup_ids = || {
            let mut ids = HashSet::new();
            collect_lookups(&self.source.definition, &mut ids);
            ids
        };
        match operation.identity.role {
            Role::Internal
                if self
                    .lookup_ids
                    .get_or_init(lookup_ids)
                    .contains(&operation.id.to_lowercase()) =>
            {
                Role::Lookup
            }
            role => role,
        }
    }

    pub(crate) fn failure_rule(&self, operation: &Operation) -> Option<FailureRule> {
        let declared = operation.declared(&self.source.definition);
        FailureRule::of(
            [declared.operation, declared.root].iter().find_map(|v| v.present("x-failure-when"))?,
        )
    }

    /// The whole plan, and the tool that goes with it.
    pub(crate) fn tool(
        &self,
        operation: &Operation,
        context: Context<'_>,
    ) -> Result<(Plan<'_>, Tool), PlanError> {
        let mut plan = self.plan(operation, context)?;
        plan.recipe.payload = plan
            .body
            .as_ref()
            .map(|body| Payload::new(body, &plan.withheld, &plan.recipe.query))
            .transpose()?;
        if plan.recipe.method == Method::PATCH {
            plan.recipe.patches = plan.body.as_ref().and_then(|body| body.patches.clone());
        }
        let declared = operation.declared(&self.source.definition).operation;
        let summary = prose::description(declared.text("summary").unwrap_or_default(), TITLE_BYTES);
        let details =
            prose::description(declared.text("description").unwrap_or_default(), DESCRIPTION_BYTES);
        let description = match prose::joined(&summary, &details) {
            none if none.is_empty() => format!(
                "{} {}",
                plan.recipe.method,
                prose::line(operation.bare_path(), TITLE_BYTES)
            ),
            text => text,
        };
        let tool = Tool {
            name: operation.identity.tool.clone(),
            title: title(operation, declared),
            description: if declared.is("deprecated") {
                prose::joined("Deprecated.", &description)
            } else {
                description
            },
            effect: self.effect(operation, &plan.recipe.method),
            input_schema: schema::of(&plan).into(),
        };
        Ok((plan, tool))
    }

    pub(crate) fn plan(
        &self,
        operation: &Operation,
        context: Context<'_>,
    ) -> Result<Plan<'_>, PlanError> {
        let declared = operation.declared(&self.source.definition);
        let mut scripted = self.source.properties().texts("scriptOperations").peekable();
        let is_scripted = match scripted.peek() {
            Some(_) => scripted.any(|id| id.eq_ignore_ascii_case(&operation.id)),
            None => self.source.scripted,
        };
        if is_scripted {
            return Err(Obstacle::new(
                "it is handled by a C# script, which Connectory does not run",
            )
            .into());
        }
        if !declared.operation.is_object() {
            return Err(Obstacle::new("its declaration is not an object").into());
        }
        reference::resolve(declared.root, declared.operation)?;
        // One walk of all the requests spares most definitions a walk of each.
        if self.missing_file().is_some()
            && let Some(name) = self.file_missed_by(std::slice::from_ref(operation))
        {
            return Err(reference::dangling(name).into());
        }
        Plan::new(operation, declared, context)
    }

    pub(crate) fn unbound<'a>(
        &'a self,
        operation: &Operation,
        scheme: &'a Scheme,
        settings: &'a Settings,
    ) -> Context<'a> {
        let server = Some(&self.servers[operation.server]);
        Context { policies: &self.policies, scheme, settings, server, slashes: &[] }
    }

    fn effect(&self, operation: &Operation, method: &Method) -> Effect {
        let declared = operation.declared(&self.source.definition);
        let name = |parameter| reference::resolve(declared.root, parameter).ok()?.text("name");
        let names = effect::Names {
            id: &operation.id,
            summary: declared.operation.text("summary").unwrap_or_default(),
            path: operation.bare_path(),
            parameters: declared.parameters().filter_map(name).collect(),
        };
        Effect::deserialize(declared.operation.field("x-effect")).unwrap_or_else(
            |_| match operation.identity.role {
                Role::Action => effect::of(method, &names),
                _ => effect::of_lookup(method, &names),
            },
        )
    }

    fn summaries(&self, wanted: impl Fn(&Operation) -> bool) -> Vec<ActionSummary> {
        let samples: Vec<_> =
            self.schemes.iter().map(|s| (s, Settings::samples(&s.public.settings))).collect();
        let summary = |operation: &Operation| {
            let outcomes = samples.iter().map(|(scheme, settings)| {
                let plan = self.plan(operation, self.unbound(operation, scheme, settings))?;
                plan.body.as_ref().map(Payload::outline).transpose()?;
                Ok::<_, PlanError>(())
            });
            let reason = outcomes
                .map(Result::err)
                .collect::<Option<Vec<_>>>()
                .and_then(|all| all.into_iter().next());
            let routes = self.policies.iter().filter(|policy| policy.applies_to(&operation.id));
            let method = routes.filter_map(Policy::method).next_back().unwrap_or(&operation.method);
            let declared = operation.declared(&self.source.definition).operation;
            let description = declared.text("description").or_else(|| declared.text("summary"));
            ActionSummary {
                name: operation.identity.name.clone(),
                title: title(operation, declared),
                description: prose::description(description.unwrap_or_default(), SUMMARY_BYTES),
                effect: self.effect(operation, method),
                runnable: reason.is_none(),
                reason: reason.map(|error| error.to_string()),
                method: method.to_string(),
                path: prose::printable(operation.bare_path()),
            }
        };
        self.operations.iter().filter(|operation| wanted(operation)).map(summary).collect()
    }
}

pub(crate) fn title(operation: &Operation, declared: &Value) -> String {
    prose::line(declared.text("summary").unwrap_or(&operation.identity.name), TITLE_BYTES)
}

fn check_version(root: &Value) -> Result<(), DefinitionError> {
    let Some(key) = ["openapi", "swagger"].into_iter().find(|key| root.present(key).is_some())
    else {
        let problem =
            "This is not a Swagger or OpenAPI definition: it has no `swagger` or `openapi` version";
        return Err(DefinitionError::at("/openapi", problem));
    };
    let version = plain(root.field(key));
    if !matches!(version.trim().split('.').next(), Some("2" | "3")) {
        let version = prose::line(&version, 20);
        let problem =
            format!("Version `{version}` is not supported; Swagger 2.0 and OpenAPI 3 are");
        return Err(DefinitionError::at(&format!("/{key}"), &problem));
    }
    match root.field("paths") {
        Value::Object(_) => Ok(()),
        Value::Null
            if matches!(version.get(..3), Some("3.1" | "3.2"))
                || root.present("x-ms-paths").is_some() =>
        {
            Ok(())
        }
        _ => Err(DefinitionError::at("/paths", "`paths` must be an object of paths")),
    }
}

/// Points each operation at its server. Returns those in use, the definition's own first, and
/// their variables.
fn assign_servers(
    root: &Value,
    policies: &[Policy],
    operations: &mut [Operation],
) -> (Vec<Server>, Vec<Field>) {
    let listed = |owner: &Value| Server::of_list(owner.list("servers"));
    let (default, mut variables) =
        listed(root).unwrap_or_else(|| (Server::of_swagger(root), Vec::new()));
    let mut assigned = Vec::new();
    for operation in operations.iter_mut().filter(|o| o.identity.role != Role::Trigger) {
        let applying = policies.iter().filter(|policy| policy.applies_to(&operation.id));
        let by_policy = applying.rev().find_map(|policy| match &policy.rule {
            Rule::Host(url) => Some((Server::of_policy(url, root), Vec::new())),
            _ => None,
        });
        let declared = operation.declared(root);
        let own =
            by_policy.or_else(|| listed(declared.operation)).or_else(|| listed(declared.item));
        assigned.push((operation, own));
    }
    let mut servers = IndexSet::new();
    if assigned.is_empty() || assigned.iter().any(|(_, own)| own.is_none()) {
        servers.insert(default);
    }
    for (operation, own) in assigned {
        if let Some((server, own_variables)) = own {
            let is_new;
            (operation.server, is_new) = servers.insert_full(server);
            variables.extend(own_variables.into_iter().filter(|_| is_new));
        }
    }
    (servers.into_iter().collect(), variables)
}

fn collect_lookups(value: &Value, ids: &mut HashSet<String>) {
    ids.extend(annotations::lookup(value).map(str::to_lowercase));
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_lookups(item, ids)),
        Value::Object(fields) => fields.values().for_each(|field| collect_lookups(field, ids)),
        _ => {}
    }
}
