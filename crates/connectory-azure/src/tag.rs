//! Merging tags into a resource's own. No tag is ever removed.

use std::collections::{BTreeMap, HashSet};

use connectory_toolkit::{Effect, Reply, ToolError};
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;

use crate::arguments::{Given, invalid, text};
use crate::call::{Call, Client, RESOURCES_VERSION, document};
use crate::failure::Permission;
use crate::fit::{compact, fit, reply};
use crate::operation::{Description, Operation};
use crate::progress::{Progress, follow};
use crate::{Arm, ResourceId};

// Azure's own limits.
const MOST_TAGS: usize = 50;
const LONGEST_NAME: usize = 512;
const LONGEST_STORAGE_NAME: usize = 128;
const LONGEST_VALUE: usize = 256;

type Tags = BTreeMap<String, String>;

pub(crate) struct TagResource {
    id: ResourceId,
    tags: Tags,
}

#[derive(Deserialize)]
struct Tagged {
    properties: Properties,
}

#[derive(Deserialize)]
struct Properties {
    tags: Option<Tags>,
}

impl Operation for TagResource {
    const EFFECT: Effect = Effect::Write;

    fn describe() -> Description {
        Description {
            name: "azure_tag_resource",
            title: "Tag a resource",
            text: "Add tags to an Azure resource, resource group or subscription. A tag of the \
                   same name is overwritten; the others stay, and none can be removed. A person \
                   must approve it.",
            route: ("PATCH", "/{resourceId}/providers/Microsoft.Resources/tags/default"),
            arguments: json!({
                "resourceId": text("The full id of the resource, resource group or subscription."),
                "tags": {
                    "type": "object",
                    "additionalProperties": {"type": "string"},
                    "description": "The values to set, by tag name: {\"owner\": \"payments\"}.",
                },
            }),
            required: &["resourceId", "tags"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let (id, tags) = (given.id("resourceId")?, given.required("tags")?);
        let is_storage = id.is_a("Microsoft.Storage/storageAccounts");
        check(&tags, if is_storage { LONGEST_STORAGE_NAME } else { LONGEST_NAME })?;
        Ok(Self { id, tags })
    }

    fn call(&self, arm: &Arm) -> Call {
        Call {
            method: Method::PATCH,
            body: Some(json!({"operation": "Merge", "properties": {"tags": self.tags}})),
            effect: Self::EFFECT,
            ..self.tags_call(arm, "write")
        }
    }

    async fn consequences(&self, client: Client<'_>) -> Vec<String> {
        let mut sentences = match client.fetch::<Tagged>(&self.tags_call(client.arm, "read")).await
        {
            Ok(current) => self.changes(&current.properties.tags.unwrap_or_default()),
            Err(error) => vec![format!(
                "The current tags could not be read ({}), so any existing value of {:?} will be \
                 overwritten unseen.",
                error.code.as_str(),
                self.tags.keys().collect::<Vec<_>>(),
            )],
        };
        sentences.push(
            "Other tags stay. Automation, such as a shutdown schedule, may act on tags.".to_owned(),
        );
        sentences
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let response = client.send(&self.call(client.arm)).await?;
        let (progress, all) = if response.status() == StatusCode::ACCEPTED {
            (follow(client, &response.into_parts().0.headers).await, None)
        } else {
            // The status says that the merge is done, even if the body then breaks off.
            let tagged = document::<Tagged>(response).await.ok();
            (Progress::Succeeded, tagged.and_then(|tagged| tagged.properties.tags))
        };
        let status = match progress {
            Progress::Succeeded => "succeeded",
            Progress::Accepted => "accepted",
            Progress::Failed(said) => {
                return Err(ToolError::upstream(format!("The merge of tags failed. {said}")));
            }
        };
        let total = all.as_ref().map_or(0, Tags::len);
        let result = fit(client.reply_limit(), &all, |count| {
            compact(json!({
                "status": status,
                "resourceId": self.id.as_str(),
                "truncated": count < total,
                "tags": all.as_ref().map(|all| all.iter().take(count).collect::<BTreeMap<_, _>>()),
            }))
        });
        // No limit may turn a write that happened into an error.
        Ok(result.unwrap_or_else(|_| reply(&json!({"status": status, "truncated": true}))))
    }
}

impl TagResource {
    fn tags_call(&self, arm: &Arm, verb: &str) -> Call {
        let path = format!("{}/providers/Microsoft.Resources/tags/default", self.id.path());
        let action = format!("Microsoft.Resources/tags/{verb}");
        Call::get(arm, &path, RESOURCES_VERSION, Permission::new(action, "Tag Contributor"))
    }

    fn changes(&self, current: &Tags) -> Vec<String> {
        let change = |(name, new): (&String, &String)| {
            let lower = name.to_lowercase();
            match current.iter().find(|(existing, _)| existing.to_lowercase() == lower) {
                Some((name, old)) if old == new => format!("Leaves the tag {name:?} as {old:?}."),
                Some((name, old)) => {
                    format!("Overwrites the tag {name:?}: {old:?} becomes {new:?}.")
                }
                None => format!("Adds the tag {name:?} with the value {new:?}."),
            }
        };
        self.tags.iter().map(change).collect()
    }
}

fn check(tags: &Tags, longest_name: usize) -> Result<(), ToolError> {
    if !(1..=MOST_TAGS).contains(&tags.len()) {
        return Err(invalid("tags", format_args!("give 1 to {MOST_TAGS} tags")));
    }
    let mut seen = HashSet::new();
    for (name, value) in tags {
        let reason = if name.trim().is_empty() || name.chars().count() > longest_name {
            format!("a name has 1 to {longest_name} characters")
        } else if name.contains(|c: char| c.is_control() || "<>%&\\?/".contains(c)) {
            format!("the name {name:?} holds a control character or one of `< > % & \\ ? /`")
        } else if value.chars().count() > LONGEST_VALUE {
            format!("the value of {name:?} is over {LONGEST_VALUE} characters")
        } else if !seen.insert(name.to_lowercase()) {
            format!("{name:?} is given twice, since Azure ignores the case of tag names")
        } else {
            continue;
        };
        return Err(invalid("tags", reason));
    }
    Ok(())
}
