//! Describing a tool's arguments, and reading them with errors that name the one at fault.

use std::fmt::Display;

use connectory_toolkit::{Arguments, ToolError};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{IdError, ResourceId};

/// The arguments of one call. A null counts as absent.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a>(pub(crate) &'a Arguments);

impl<'a> Given<'a> {
    pub(crate) fn optional<T: Deserialize<'a>>(self, name: &str) -> Result<Option<T>, ToolError> {
        let value = self.0.get(name).filter(|value| !value.is_null());
        value.map(T::deserialize).transpose().map_err(|error| invalid(name, error))
    }

    pub(crate) fn required<T: Deserialize<'a>>(self, name: &str) -> Result<T, ToolError> {
        self.optional(name)?.ok_or_else(|| missing(name))
    }

    pub(crate) fn id(self, name: &str) -> Result<ResourceId, ToolError> {
        self.required::<&str>(name)?.parse().map_err(|error| invalid(name, error))
    }

    /// `subscriptionId`, narrowed by `resourceGroup` if that is given.
    pub(crate) fn scope(self) -> Result<ResourceId, ToolError> {
        let (subscription, group) = ("subscriptionId", "resourceGroup");
        ResourceId::scope(self.required(subscription)?, self.optional(group)?).map_err(|error| {
            invalid(if matches!(error, IdError::Group(_)) { group } else { subscription }, error)
        })
    }

    pub(crate) fn top(self, most: usize) -> Result<Option<usize>, ToolError> {
        // JSON Schema counts `5.0` as an integer.
        match self.optional::<f64>("top")? {
            Some(top) if top.fract() != 0.0 || !(1.0..=most as f64).contains(&top) => {
                Err(invalid("top", format_args!("it must be a whole number from 1 to {most}")))
            }
            top => Ok(top.map(|top| top as usize)),
        }
    }
}

pub(crate) fn invalid(name: &str, reason: impl Display) -> ToolError {
    ToolError::invalid_arguments(format!("Invalid `{name}`: {reason}."))
}

pub(crate) fn missing(name: &str) -> ToolError {
    ToolError::invalid_arguments(format!("The argument `{name}` is required."))
}

pub(crate) fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

pub(crate) fn top(description: &str, most: usize) -> Value {
    json!({"type": "integer", "minimum": 1, "maximum": most, "description": description})
}

pub(crate) fn subscription_id() -> Value {
    text("The subscription's GUID, from azure_list_subscriptions.")
}

pub(crate) fn resource_id() -> Value {
    text(
        "The full id, from azure_list_resources: \
         /subscriptions/{guid}/resourceGroups/{group}/providers/{namespace}/{type}/{name}",
    )
}
