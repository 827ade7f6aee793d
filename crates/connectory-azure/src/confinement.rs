//! Keeping ids, lists and queries within the subscription and the group that a host has fixed.
//!
//! Most tools take a whole id and no `subscriptionId`, so fixing that argument alone would leave
//! them free to name any resource.

use std::collections::BTreeMap;

use connectory_toolkit::ToolError;
use serde_json::Value;

use crate::arguments::{Given, invalid};

const IDS: [&str; 2] = ["resourceId", "workspaceId"];

/// The only values that a host permits for some arguments, by name.
#[derive(Clone, Default)]
pub(crate) struct Confinement(pub(crate) BTreeMap<String, Vec<Value>>);

impl Confinement {
    /// An id that the host has itself chosen, such as a central workspace, may lie anywhere.
    pub(crate) fn check(&self, given: Given<'_>) -> Result<(), ToolError> {
        if self.0.is_empty() {
            return Ok(());
        }
        for name in IDS.into_iter().filter(|name| !self.0.contains_key(*name)) {
            if given.optional::<&str>(name)?.is_none() {
                continue;
            }
            let id = given.id(name)?;
            if !self.permits("subscriptionId", Some(id.subscription())) {
                return Err(invalid(name, "it lies outside this connection's subscription"));
            }
            if !self.permits("resourceGroup", id.group()) {
                return Err(invalid(name, "it lies outside this connection's resource group"));
            }
        }
        Ok(())
    }

    /// Whether the host limits which workspaces may be read, by naming them or where they lie.
    pub(crate) fn limits_workspaces(&self) -> bool {
        ["workspaceId", "subscriptionId", "resourceGroup"].iter().any(|it| self.limits(it))
    }

    pub(crate) fn limits(&self, argument: &str) -> bool {
        self.0.contains_key(argument)
    }

    pub(crate) fn permits(&self, argument: &str, own: Option<&str>) -> bool {
        self.0.get(argument).is_none_or(|permitted| {
            let mut permitted = permitted.iter().filter_map(Value::as_str);
            own.is_some_and(|own| permitted.any(|it| it.to_lowercase() == own.to_lowercase()))
        })
    }
}
