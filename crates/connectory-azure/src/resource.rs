//! One resource of any type, in full but for its secrets.

use connectory_toolkit::{Reply, ToolError};
use serde_json::{Map, Value, json};

use crate::arguments::{Given, resource_id};
use crate::call::{Call, Client, RESOURCES_VERSION, SUBSCRIPTIONS_VERSION, document};
use crate::failure::Permission;
use crate::fit::fit;
use crate::operation::{Description, Operation};
use crate::{Arm, ResourceId, api_version, secrets};

/// How many of the properties that were left out are named.
const OMISSIONS_NAMED: usize = 20;

pub(crate) struct GetResource {
    id: ResourceId,
    expand: Option<&'static str>,
}

impl Operation for GetResource {
    fn describe() -> Description {
        Description {
            name: "azure_get_resource",
            title: "Get a resource",
            text: "Read the configuration and state of one Azure resource of any type, or of a \
                   resource group or subscription. Secrets are masked.",
            route: ("GET", "/{resourceId}"),
            arguments: json!({
                "resourceId": resource_id(),
                "instanceView": {
                    "type": "boolean",
                    "description": "For a virtual machine: add its power state and health.",
                },
            }),
            required: &["resourceId"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let expand = (given.optional("instanceView")? == Some(true)).then_some("instanceView");
        Ok(Self { id: given.id("resourceId")?, expand })
    }

    /// Until a call has looked the version up, a placeholder stands for it.
    fn call(&self, arm: &Arm) -> Call {
        let version = match self.id.served_as() {
            Some(kind) => arm.versions().known(kind).unwrap_or_else(|| "LOOKED-UP".to_owned()),
            None => self.scope_version().to_owned(),
        };
        self.call_at(arm, &version)
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let mut version = match self.id.served_as() {
            Some(kind) => api_version::discover(client, self.id.subscription(), kind).await?,
            None => self.scope_version().to_owned(),
        };
        let call = self.call_at(client.arm, &version);
        let response = match client.attempt(&call).await? {
            Ok(response) => response,
            Err(failure) => {
                let offered = api_version::offered(&failure, &version);
                version = offered.ok_or_else(|| failure.explain(&call))?.to_owned();
                client.send(&self.call_at(client.arm, &version)).await?
            }
        };
        let mut resource: Map<String, Value> = document(response).await?;
        if let Some(kind) = self.id.served_as() {
            client.arm.versions().remember(kind, &version);
        }
        secrets::mask(&mut resource);
        resource.insert("apiVersion".to_owned(), version.into());
        fitted(resource, client.reply_limit())
    }
}

impl GetResource {
    fn scope_version(&self) -> &'static str {
        if self.id.group().is_some() { RESOURCES_VERSION } else { SUBSCRIPTIONS_VERSION }
    }

    fn call_at(&self, arm: &Arm, version: &str) -> Call {
        let kind = self.id.served_as().map_or_else(|| self.id.type_chain(), ToString::to_string);
        Call::get(arm, &self.id.path(), version, Permission::reader(format!("{kind}/read")))
            .with("$expand", self.expand)
    }
}

/// Leaves out the largest of the resource's `properties` until the rest fit.
fn fitted(mut resource: Map<String, Value>, limit: usize) -> Result<Reply, ToolError> {
    let properties = resource.get_mut("properties").and_then(Value::as_object_mut);
    let properties = properties.map(std::mem::take).unwrap_or_default();
    let mut by_size: Vec<_> = properties.iter().enumerate().collect();
    by_size.sort_by_cached_key(|(_, (_, value))| value.to_string().len());
    fit(limit, [by_size.iter().map(|(_, property)| property)], |count| {
        let (kept, omitted) = by_size.split_at(count);
        let mut kept = kept.to_vec();
        kept.sort_by_key(|(position, _)| *position);
        let mut result = Value::Object(resource.clone());
        for (_, (name, value)) in kept {
            result["properties"][name] = value.clone();
        }
        result["truncated"] = json!(!omitted.is_empty());
        if !omitted.is_empty() {
            let largest = omitted.iter().rev().take(OMISSIONS_NAMED);
            result["omittedProperties"] = largest.map(|(_, (name, _))| name.as_str()).collect();
        }
        result
    })
}
