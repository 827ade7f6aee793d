//! Restarting a resource of one of three types.
//!
//! The allowlist is the safety property: `POST {id}/restart` is only a convention, and other
//! providers give it other meanings.

use connectory_toolkit::{Effect, Reply, ToolError};
use http::Method;
use serde_json::json;

use crate::arguments::{Given, invalid, resource_id};
use crate::call::{Call, Client};
use crate::failure::Permission;
use crate::operation::{Description, Operation};
use crate::progress::{Progress, follow};
use crate::{Arm, ResourceId};

struct Restartable {
    type_chain: &'static str,
    /// An established version, since the newest may not be in every region.
    api_version: &'static str,
    role: &'static str,
    consequence: &'static str,
}

const RESTARTABLE: [Restartable; 3] = [
    Restartable {
        type_chain: "Microsoft.Compute/virtualMachines",
        api_version: "2024-11-01",
        role: "Virtual Machine Contributor",
        consequence: "Reboots the VM; everything on it stops until it is back up.",
    },
    Restartable {
        type_chain: "Microsoft.Web/sites",
        api_version: "2024-11-01",
        role: "Website Contributor",
        consequence: "Restarts the app service or function app; in-flight requests are dropped.",
    },
    Restartable {
        type_chain: "Microsoft.ContainerInstance/containerGroups",
        api_version: "2023-05-01",
        role: "Azure Container Instances Contributor Role",
        consequence: "Restarts every container in the group, and pulls any updated images, so \
                      different code may run afterwards.",
    },
];

pub(crate) struct RestartResource {
    id: ResourceId,
    kind: &'static Restartable,
}

impl Operation for RestartResource {
    const EFFECT: Effect = Effect::Destructive;

    fn describe() -> Description {
        Description {
            name: "azure_restart_resource",
            title: "Restart a resource",
            text: "Restart (reboot) an Azure virtual machine, web or function app, or container \
                   group; any other type is refused. This interrupts service, so a person must \
                   approve it. The status `accepted` means begun, not finished: check with a \
                   read, and do not call again.",
            route: ("POST", "/{resourceId}/restart"),
            arguments: json!({"resourceId": resource_id()}),
            required: &["resourceId"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let id = given.id("resourceId")?;
        let Some(kind) = RESTARTABLE.iter().find(|kind| id.is_a(kind.type_chain)) else {
            let allowed = RESTARTABLE.map(|kind| kind.type_chain).join(", ");
            let reason = format!("a {} cannot be restarted, only {allowed}", id.type_chain());
            return Err(invalid("resourceId", reason));
        };
        if id.group().is_none() {
            return Err(invalid("resourceId", "it names no resource group"));
        }
        Ok(Self { id, kind })
    }

    fn call(&self, arm: &Arm) -> Call {
        let Restartable { type_chain, api_version, role, .. } = self.kind;
        let permission = Permission::new(format!("{type_chain}/restart/action"), role);
        Call {
            method: Method::POST,
            // ARM answers 411 to a POST without a length, which some clients omit when it is 0.
            headers: &[("content-length", "0")],
            effect: Self::EFFECT,
            ..Call::get(arm, &format!("{}/restart", self.id.path()), api_version, permission)
        }
    }

    async fn consequences(&self, _: Client<'_>) -> Vec<String> {
        let target = format!(
            "The target is the {} {:?}, in the resource group {:?} of the subscription {}.",
            self.kind.type_chain,
            self.id.name(),
            self.id.group().unwrap_or_default(),
            self.id.subscription(),
        );
        vec![self.kind.consequence.to_owned(), target]
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let (head, _) = client.send(&self.call(client.arm)).await?.into_parts();
        let (status, note) = match follow(client, &head.headers).await {
            Progress::Succeeded => ("succeeded", "Azure reports that the restart has finished."),
            Progress::Accepted => (
                "accepted",
                "Azure has taken the request; its end is not yet known. Do not send it again: \
                 check with azure_get_resource or azure_list_activity_log.",
            ),
            Progress::Failed(said) => {
                let message = format!("The restart was sent once, and failed. {said}");
                return Err(ToolError::upstream(message));
            }
        };
        Ok(Reply::json(&json!({"status": status, "resourceId": self.id.as_str(), "note": note})))
    }
}
