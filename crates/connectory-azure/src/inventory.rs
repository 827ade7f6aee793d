//! What is there: the lists of subscriptions, resource groups and resources.

use connectory_toolkit::{Reply, ToolError};
use serde_json::{Value, json};

use crate::arguments::{Given, invalid, subscription_id, text, top};
use crate::call::{Call, Client, RESOURCES_VERSION, SUBSCRIPTIONS_VERSION, literal};
use crate::confinement::Confinement;
use crate::failure::Permission;
use crate::fit::{Listing, Page};
use crate::operation::{Description, Operation};
use crate::{Arm, ResourceId};

/// ARM refuses a larger `$top`.
const LARGEST_PAGE: usize = 1000;

pub(crate) struct ListSubscriptions(Confinement);

impl Operation for ListSubscriptions {
    fn describe() -> Description {
        Description {
            name: "azure_list_subscriptions",
            title: "List subscriptions",
            text: "List the Azure subscriptions that this account can see. Start here: the other \
                   tools need a subscriptionId.",
            route: ("GET", "/subscriptions"),
            arguments: json!({}),
            required: &[],
        }
    }

    fn parse(_: Given<'_>) -> Result<Self, ToolError> {
        Ok(Self(Confinement::default()))
    }

    fn confine(self, within: &Confinement) -> Result<Self, ToolError> {
        Ok(Self(within.clone()))
    }

    fn call(&self, arm: &Arm) -> Call {
        let permission = Permission::reader("Microsoft.Resources/subscriptions/read");
        Call::get(arm, "/subscriptions", SUBSCRIPTIONS_VERSION, permission)
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let mut page: Page = client.fetch(&self.call(client.arm)).await?;
        page.value.retain(|it| self.0.permits("subscriptionId", it["subscriptionId"].as_str()));
        let fields = &["/subscriptionId", "/displayName", "/state", "/tenantId"];
        Listing { name: "subscriptions", fields, top: None, preface: json!({}) }
            .of(&page, client.reply_limit())
    }
}

pub(crate) struct ListResourceGroups {
    subscription: ResourceId,
    within: Confinement,
    tag_filter: Option<String>,
    top: Option<usize>,
}

impl Operation for ListResourceGroups {
    fn describe() -> Description {
        Description {
            name: "azure_list_resource_groups",
            title: "List resource groups",
            text: "List the resource groups of an Azure subscription, with their locations and \
                   tags. Returns one page; if `truncated` is true there are more, so filter by tag.",
            route: ("GET", "/subscriptions/{subscriptionId}/resourcegroups"),
            arguments: json!({
                "subscriptionId": subscription_id(),
                "tagName": text("Only groups that have this tag."),
                "tagValue": text("With tagName: only where the tag has this value."),
                "top": top("The most groups to return.", LARGEST_PAGE),
            }),
            required: &["subscriptionId"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let top = given.top(LARGEST_PAGE)?;
        let within = Confinement::default();
        Ok(Self { subscription: given.scope()?, within, tag_filter: tag_filter(given)?, top })
    }

    fn confine(self, within: &Confinement) -> Result<Self, ToolError> {
        Ok(Self { within: within.clone(), ..self })
    }

    fn call(&self, arm: &Arm) -> Call {
        let path = format!("{}/resourcegroups", self.subscription.path());
        let action = "Microsoft.Resources/subscriptions/resourceGroups/read";
        Call::get(arm, &path, RESOURCES_VERSION, Permission::reader(action))
            .with("$filter", self.tag_filter.as_ref())
            // The permitted groups may be anywhere in the list.
            .with("$top", self.top.filter(|_| !self.within.limits("resourceGroup")).map(one_more))
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let mut page: Page = client.fetch(&self.call(client.arm)).await?;
        page.value.retain(|group| self.within.permits("resourceGroup", group["name"].as_str()));
        let fields = &["/name", "/id", "/location", "/properties/provisioningState", "/tags"];
        Listing { name: "resourceGroups", fields, top: self.top, preface: json!({}) }
            .of(&page, client.reply_limit())
    }
}

pub(crate) struct ListResources {
    scope: ResourceId,
    resource_type: Option<String>,
    name_contains: Option<String>,
    tag_filter: Option<String>,
    top: Option<usize>,
}

impl Operation for ListResources {
    fn describe() -> Description {
        Description {
            name: "azure_list_resources",
            title: "List resources",
            text: "Find Azure resources, such as virtual machines, web apps and Log Analytics \
                   workspaces, and their resource ids. Returns one page; if `truncated` is true \
                   there may be more, even when the page is empty, so narrow the search.",
            route: ("GET", "/subscriptions/{subscriptionId}/resources"),
            arguments: json!({
                "subscriptionId": subscription_id(),
                "resourceGroup": text("Only resources in the group of this name."),
                "resourceType": text("Only this type, such as Microsoft.Compute/virtualMachines."),
                "nameContains": text("Only resources whose name contains this."),
                "tagName": text("Only resources that have this tag."),
                "tagValue": text("With tagName: only where the tag has this value."),
                "top": top("The most resources to return.", LARGEST_PAGE),
            }),
            required: &["subscriptionId"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        Ok(Self {
            scope: given.scope()?,
            resource_type: given.optional("resourceType")?,
            name_contains: given.optional("nameContains")?,
            tag_filter: tag_filter(given)?,
            top: given.top(LARGEST_PAGE)?,
        })
    }

    fn call(&self, arm: &Arm) -> Call {
        // Spelt as Microsoft's SDK spells this route.
        let path = self.scope.path().replace("/resourceGroups/", "/resourcegroups/") + "/resources";
        let permission = Permission::reader(format!("{}/resources/read", self.scope.type_chain()));
        let call = Call::get(arm, &path, RESOURCES_VERSION, permission);
        // ARM refuses a tag filter beside any other, so the others then apply to its whole page.
        if self.tag_filter.is_some() {
            return call.with("$filter", self.tag_filter.as_ref());
        }
        let clauses = [
            self.resource_type.as_ref().map(|kind| format!("resourceType eq {}", literal(kind))),
            self.name_contains.as_ref().map(|part| format!("substringof({},name)", literal(part))),
        ];
        let filter = clauses.into_iter().flatten().reduce(|a, b| format!("{a} and {b}"));
        call.with("$filter", filter).with("$top", self.top.map(one_more))
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let mut page: Page = client.fetch(&self.call(client.arm)).await?;
        let mut preface = json!({});
        if self.tag_filter.is_some() {
            page.value.retain(|resource| self.has_type_and_name(resource));
            preface["note"] = json!("Azure leaves tags out of a list that is filtered by tag.");
        }
        let fields = &["/name", "/type", "/id", "/location", "/kind", "/sku/name", "/tags"];
        Listing { name: "resources", fields, top: self.top, preface }
            .of(&page, client.reply_limit())
    }
}

impl ListResources {
    fn has_type_and_name(&self, resource: &Value) -> bool {
        let lower = |name: &str| resource[name].as_str().unwrap_or_default().to_lowercase();
        self.resource_type.iter().all(|kind| lower("type") == kind.to_lowercase())
            && self.name_contains.iter().all(|part| lower("name").contains(&part.to_lowercase()))
    }
}

/// An item beyond those wanted shows that the list goes on.
fn one_more(top: usize) -> usize {
    (top + 1).min(LARGEST_PAGE)
}

fn tag_filter(given: Given<'_>) -> Result<Option<String>, ToolError> {
    match (given.optional("tagName")?.map(literal), given.optional("tagValue")?.map(literal)) {
        (Some(name), Some(value)) => Ok(Some(format!("tagName eq {name} and tagValue eq {value}"))),
        (Some(name), None) => Ok(Some(format!("tagName eq {name}"))),
        (None, Some(_)) => Err(invalid("tagValue", "it needs `tagName`")),
        (None, None) => Ok(None),
    }
}
