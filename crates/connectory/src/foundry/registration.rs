//! `mcpserverConfigProperties`, to and from a connection's selected actions.
//!
//! The REST flow and `azd` spell some of its fields differently, and both spellings are read.

use std::collections::HashMap;

use connectory_namespace::{
    ActionEntry, ActionInputs, ConnectionDocument, Error, Result, ToolView, document,
};
use connectory_toolkit::unknown;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::exposure::{self, Exposure};
use super::within;
use crate::schema::requires;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Registration {
    description: Option<String>,
    state: Option<State>,
    authentication_mode: Option<Mode>,
    connectors: Vec<RegisteredConnector>,
    policies: Option<Vec<Policy>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum State {
    Enabled,
    Disabled,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Mode {
    DeveloperConnection,
    OnBehalfOfUser,
}

/// The fields that are not read are captions for Foundry's portal.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RegisteredConnector {
    #[serde(alias = "connectorName")]
    name: Option<String>,
    connection_name: Option<String>,
    #[serde(rename = "displayName")]
    _caption: Option<IgnoredAny>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    operations: Vec<Operation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Operation {
    #[serde(alias = "operationName")]
    name: String,
    #[serde(rename = "displayName")]
    _caption: Option<IgnoredAny>,
    description: Option<String>,
    tool_name: Option<String>,
    user_parameters: Option<Vec<Parameter>>,
    agent_parameters: Option<Vec<Parameter>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Parameter {
    name: String,
    value: Option<Value>,
    #[serde(alias = "required")]
    is_required: Option<bool>,
    #[serde(default)]
    schema: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    #[serde(rename = "type")]
    _kind: PolicyKind,
    target: Target,
    rules: Rules,
}

#[derive(Deserialize)]
enum PolicyKind {
    ParameterValueRestriction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Target {
    operation_name: String,
    parameter_name: String,
    property_path: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Rules {
    allowed_values: Option<Vec<Value>>,
    denied_values: Option<Vec<Value>>,
}

impl Registration {
    pub(super) fn connector(&self) -> Option<String> {
        self.connectors.first()?.name.clone()
    }

    pub(super) fn operations(&self) -> Vec<&str> {
        let operations = self.connectors.iter().flat_map(|connector| &connector.operations);
        operations.map(|operation| operation.name.as_str()).collect()
    }

    pub(super) fn write_into(
        &self,
        name: &str,
        document: &mut Value,
        inputs: &HashMap<String, ActionInputs>,
    ) -> Result<()> {
        self.check_references(name)?;
        let before: Option<Vec<ActionEntry>> = document::parse(document["actions"].take())?;
        let mut actions = Vec::new();
        for operation in self.connectors.iter().flat_map(|connector| &connector.operations) {
            let before = before.iter().flatten().find(|entry| entry.name == operation.name);
            let policies = self.policies.iter().flatten();
            let policies = policies.filter(|it| it.target.operation_name == operation.name);
            let entry = operation.entry(before, inputs.get(&operation.name), policies);
            let entry = entry.and_then(|entry| check_unpinned(entry, &document["pin"]));
            actions.push(entry.map_err(within(&operation.name))?);
        }
        document["actions"] = json!(actions);
        document["disabled"] = (self.state == Some(State::Disabled)).into();
        if let Some(description) = &self.description {
            document["description"] = json!(Some(description).filter(|it| !it.is_empty()));
        }
        if let Some(mode) = self.authentication_mode {
            document["auth"]["per_user"] = (mode == Mode::OnBehalfOfUser).into();
        }
        Ok(())
    }

    fn check_references(&self, name: &str) -> Result<()> {
        if self.connectors.len() > 1 {
            let message = "A connection has one connector. A toolbox bundles several.";
            return Err(Error::in_field("connectors", message));
        }
        let mut named = self.connectors.iter().filter_map(|it| it.connection_name.as_ref());
        if let Some(other) = named.find(|other| *other != name) {
            let message = format!("This names the connection `{other}`, not `{name}`.");
            return Err(Error::in_field("connectors[0].connectionName", message));
        }
        let operations = self.operations();
        let mut targets = self.policies.iter().flatten().map(|it| &*it.target.operation_name);
        match targets.find(|target| !operations.contains(target)) {
            Some(target) => Err(Error::in_field(
                "policies",
                unknown("registered operation", target, operations),
            )),
            None => Ok(()),
        }
    }
}

impl Operation {
    /// Keeps those settings of the action that Foundry has no word for.
    fn entry<'a>(
        &self,
        before: Option<&ActionEntry>,
        inputs: Option<&ActionInputs>,
        policies: impl Iterator<Item = &'a Policy>,
    ) -> Result<ActionEntry> {
        if before.is_none() && inputs.is_none() && self.name.contains(['*', '?', '[', '{']) {
            return Err(Error::invalid("A pattern is not implemented. Name each operation."));
        }
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let mut entry = before.cloned().unwrap_or_else(|| ActionEntry::named(&self.name));
        (entry.tool_name, entry.description) = (given(&self.tool_name), given(&self.description));
        let mut exposure = Exposure::new(entry, inputs);

        let offered = self.agent_parameters.as_deref().unwrap_or_default();
        for Parameter { name, value, .. } in self.user_parameters.iter().flatten() {
            let missing = || Error::in_field(name, "A user parameter needs its `value`.");
            let argument = exposure.argument(name);
            let is_shared = offered.iter().any(|it| exposure.argument(&it.name) == argument);
            match value.as_ref().ok_or_else(missing)? {
                fields @ Value::Object(_) if is_shared => exposure.pin_fields(&argument, fields),
                _ if is_shared => {
                    let message = "This is both a user parameter and an agent parameter.";
                    return Err(Error::in_field(name, message));
                }
                value => exposure.pin(&argument, value),
            }
        }
        for Parameter { name, value, is_required, schema } in offered {
            if value.is_some() {
                return Err(Error::in_field(name, "Only a user parameter has a `value`."));
            }
            let argument = exposure.argument(name);
            exposure.offer(&argument, schema)?;
            if *is_required == Some(true) {
                exposure.require(&argument);
            }
        }
        for Policy { target, rules, .. } in policies {
            let path = target.path(&exposure);
            let denied = rules.denied_values.as_deref().unwrap_or_default();
            match rules.allowed_values.as_deref().unwrap_or_default() {
                [] if denied.is_empty() => {
                    let message = "Its policy has neither `allowedValues` nor `deniedValues`.";
                    return Err(Error::in_field(&target.parameter_name, message));
                }
                [] => {}
                allowed => exposure.allow(&path, allowed),
            }
            exposure.deny(&path, denied);
        }
        Ok(exposure.entry)
    }
}

impl Target {
    /// A property's path may be dotted, a JSON pointer or a JSONPath.
    fn path(&self, exposure: &Exposure<'_>) -> String {
        let argument = exposure.argument(&self.parameter_name);
        let property = self.property_path.as_deref().unwrap_or_default();
        let property = match property.strip_prefix('/') {
            Some(pointer) => pointer.replace('/', "."),
            None => property.strip_prefix("$.").unwrap_or(property).to_owned(),
        };
        if property.is_empty() { argument } else { format!("{argument}.{property}") }
    }
}

/// The connection's own `pins` would hide an agent parameter.
fn check_unpinned(entry: ActionEntry, pins: &Value) -> Result<ActionEntry> {
    let is_pinned = |path: &&String| {
        pins.as_object().is_some_and(|pins| pins.keys().any(|pin| exposure::is_under(path, pin)))
    };
    if let Some(path) = entry.arguments.iter().flatten().find(is_pinned) {
        let message = "The connection's `pin` fixes this, so it cannot be an agent parameter.";
        return Err(Error::in_field(path, message));
    }
    Ok(entry)
}

/// A registration that, sent back, leaves the connection's tools as they are.
pub(super) fn describe(name: &str, document: &ConnectionDocument, tools: &[ToolView]) -> Value {
    let (mut operations, mut policies) = (Vec::new(), Vec::new());
    for entry in &document.actions {
        let tool = tools.iter().find(|tool| tool.action == entry.name);
        let pinned = entry.pin.iter().map(|(name, value)| json!({ "name": name, "value": value }));
        let mut offered = exposure::offered(entry, tool);
        offered.retain(|path| !document.pin.keys().any(|pin| exposure::is_under(path, pin)));
        let offered = offered.into_iter().map(|name| {
            let is_required = entry.required.contains(&name)
                || tool.is_some_and(|tool| requires(&tool.input_schema.parse(), &name));
            json!({ "name": name, "isRequired": is_required })
        });
        operations.push(json!({
            "name": entry.name,
            "toolName": entry.tool_name,
            "description": entry.description,
            "userParameters": Vec::from_iter(pinned),
            "agentParameters": Vec::from_iter(offered),
        }));
        for (rule, lists) in [("allowedValues", &entry.allow), ("deniedValues", &entry.deny)] {
            policies.extend(lists.iter().filter(|(_, it)| !it.is_empty()).map(|(path, values)| {
                json!({
                    "type": "ParameterValueRestriction",
                    "target": { "operationName": entry.name, "parameterName": path },
                    "rules": { rule: values },
                })
            }));
        }
    }
    json!({
        "description": document.description.as_deref().unwrap_or_default(),
        "state": if document.disabled { "Disabled" } else { "Enabled" },
        "connectors": [{ "name": document.connector, "connectionName": name, "operations": operations }],
        "policies": policies,
    })
}
