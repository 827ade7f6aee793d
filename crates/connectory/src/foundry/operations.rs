//! A connector's operations, as Logic Apps lists them.

use connectory_namespace::{ActionInputs, Error, Result};
use connectory_toolkit::unknown;
use http::Method;
use serde_json::{Map, Value, json};

use super::{Call, Reply, check_among, reply};
use crate::schema::requires;

const INPUTS: &str = "properties/inputsDefinition";

pub(super) async fn answer(call: &Call<'_>, connector: &str, rest: &[&str]) -> Reply {
    if call.method != Method::GET || rest.len() > 1 {
        return Err(call.unsupported());
    }
    let [expand] = call.query(["$expand"])?;
    check_among("$expand", expand, &[INPUTS])?;
    let mut operations = operations(call, connector).await?;
    if let [name] = rest {
        let Some(position) = operations.iter().position(|it| it["name"] == *name) else {
            let known = operations.iter().filter_map(|it| it["name"].as_str());
            return Err(Error::NotFound(unknown("operation", name, known)).into());
        };
        operations = vec![operations.swap_remove(position)];
    }
    for operation in &mut operations {
        if expand.is_some() && operation["properties"]["runnable"] == true {
            let name = operation["name"].as_str().unwrap_or_default();
            let inputs = call.namespace.action_inputs(&call.person, connector, name).await?;
            operation["properties"]["inputsDefinition"] = inputs_definition(&inputs);
        }
    }
    Ok(if rest.is_empty() { reply(&json!({ "value": operations })) } else { reply(&operations[0]) })
}

/// Every trigger is a webhook or a notification, so that leaving those out leaves the actions.
async fn operations(call: &Call<'_>, connector: &str) -> Result<Vec<Value>> {
    let actions = call.namespace.connector_actions(&call.person, connector).await?;
    let triggers = call.namespace.connector_triggers(&call.person, connector).await?;
    let actions = actions.into_iter().map(|action| {
        json!({ "name": action.name, "properties": {
            "summary": action.title,
            "description": action.description,
            "isWebhook": false,
            "isNotification": false,
            "runnable": action.runnable,
            "reason": action.reason,
            "effect": action.effect,
        }})
    });
    let triggers = triggers.into_iter().map(|trigger| {
        json!({ "name": trigger.name, "properties": {
            "summary": trigger.title,
            "description": trigger.description,
            "isWebhook": trigger.is_webhook,
            "isNotification": !trigger.is_webhook,
            "runnable": false,
            "reason": "it is a trigger",
        }})
    });
    Ok(actions.chain(triggers).collect())
}

/// The tool's schema, with each parameter under the name that the definition declares.
fn inputs_definition(inputs: &ActionInputs) -> Value {
    let schema = &inputs.input_schema;
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for parameter in &inputs.parameters {
        let mut property = schema["properties"][&parameter.argument].clone();
        let title = if parameter.title.is_empty() { &parameter.name } else { &parameter.title };
        property["title"] = title.as_str().into();
        properties.insert(parameter.name.clone(), property);
        if requires(schema, &parameter.argument) {
            required.push(&parameter.name);
        }
    }
    json!({ "type": "object", "properties": properties, "required": required })
}
