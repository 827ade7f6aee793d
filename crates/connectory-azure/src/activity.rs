//! What changed, and who changed it: the activity log, without claims or client addresses.

use connectory_toolkit::{Reply, ToolError};
use serde_json::{Value, json};

use crate::arguments::{Given, invalid, text, top};
use crate::call::{Call, Client, literal};
use crate::failure::Permission;
use crate::fit::{Listing, Page};
use crate::operation::{Description, Operation};
use crate::window::{Window, WindowLimits};
use crate::{Arm, ResourceId};

/// Azure keeps 90 days.
const WINDOW: WindowLimits = WindowLimits { default_hours: Some(24), most_hours: 90 * 24 };
const MOST_EVENTS: usize = 1000;

/// All that is asked for and all that is shown. `claims`, `httpRequest` and `properties` hold
/// token claims and addresses.
const FIELDS: [&str; 11] = [
    "/eventTimestamp",
    "/operationName/value",
    "/eventName/value",
    "/status/value",
    "/subStatus/value",
    "/level",
    "/caller",
    "/resourceId",
    "/resourceGroupName",
    "/correlationId",
    "/description",
];

/// Arguments that are matched here, since Azure filters on one thing at most.
const LOCAL_FILTERS: [(&str, &str); 4] = [
    ("status", "/status/value"),
    ("level", "/level"),
    ("caller", "/caller"),
    ("correlationId", "/correlationId"),
];

pub(crate) struct ListActivityLog {
    scope: ResourceId,
    window: Window,
    correlation: Option<String>,
    /// Pointers into an event, and the text wanted there.
    wanted: Vec<(&'static str, String)>,
    top: Option<usize>,
}

impl Operation for ListActivityLog {
    fn describe() -> Description {
        Description {
            name: "azure_list_activity_log",
            title: "List the activity log",
            text: "See what changed in Azure and who changed it: deployments, restarts, writes \
                   and failures, newest first. Give subscriptionId or resourceId. Returns one \
                   page; if `truncated` is true there are more, so narrow the scope or the window.",
            route: (
                "GET",
                "/subscriptions/{subscriptionId}/providers/Microsoft.Insights/eventtypes/management/values",
            ),
            arguments: json!({
                "subscriptionId": text("The subscription's GUID. Not needed with resourceId."),
                "resourceGroup": text("Only events in the group of this name."),
                "resourceId": text("Only events of the resource with this full id."),
                "timespanHours": WINDOW.hours_schema(),
                "endTime": WindowLimits::end_schema(),
                "status": text("Only this status, such as Started, Succeeded or Failed."),
                "level": text("Only this level: Critical, Error, Warning or Informational."),
                "caller": text("Only events by this user or service principal."),
                "correlationId": text("Only the events of this one operation."),
                "top": top("The most events to return.", MOST_EVENTS),
            }),
            required: &[],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let mut wanted = Vec::new();
        for (name, pointer) in LOCAL_FILTERS {
            wanted.extend(given.optional(name)?.map(|text| (pointer, text)));
        }
        Ok(Self {
            scope: scope(given)?,
            window: WINDOW.window(given)?,
            correlation: given.optional("correlationId")?,
            wanted,
            top: given.top(MOST_EVENTS)?,
        })
    }

    fn call(&self, arm: &Arm) -> Call {
        let Window { start, end } = self.window;
        let narrowest = match (self.scope.served_as(), self.scope.group()) {
            (Some(_), _) => Some(("resourceUri", self.scope.as_str())),
            (None, Some(group)) => Some(("resourceGroupName", group)),
            (None, None) => self.correlation.as_deref().map(|id| ("correlationId", id)),
        };
        let clause = narrowest.map(|(name, value)| format!(" and {name} eq {}", literal(value)));
        let clause = clause.unwrap_or_default();
        let filter = format!("eventTimestamp ge '{start}' and eventTimestamp le '{end}'{clause}");
        let select = FIELDS.map(|pointer| pointer[1..].trim_end_matches("/value")).join(",");
        let path = format!(
            "/subscriptions/{}/providers/Microsoft.Insights/eventtypes/management/values",
            self.scope.subscription(),
        );
        let action = "Microsoft.Insights/eventtypes/values/read";
        Call::get(arm, &path, "2015-04-01", Permission::new(action, "Reader or Monitoring Reader"))
            .with("$filter", Some(filter))
            .with("$select", Some(select))
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let mut page: Page = client.fetch(&self.call(client.arm)).await?;
        let mut preface = json!({"window": self.window.to_json()});
        let oldest = page.value.last().and_then(|event| event["eventTimestamp"].as_str());
        if let Some(oldest) = oldest.filter(|_| page.has_more() && !self.wanted.is_empty()) {
            preface["warning"] = json!(format!(
                "Only the newest {} events were examined, back to {oldest}. Older ones may match \
                 too: call again with that as endTime.",
                page.value.len()
            ));
        }
        page.value.retain(|event| {
            self.wanted.iter().all(|(pointer, wanted)| {
                let found = event.pointer(pointer).and_then(Value::as_str);
                found.is_some_and(|found| found.eq_ignore_ascii_case(wanted))
            })
        });
        Listing { name: "events", fields: &FIELDS, top: self.top, preface }
            .of(&page, client.reply_limit())
    }
}

/// A resource must lie within any subscription and group given beside it, which may be pinned.
fn scope(given: Given<'_>) -> Result<ResourceId, ToolError> {
    if given.optional::<&str>("resourceId")?.is_none() {
        return given.scope();
    }
    let id = given.id("resourceId")?;
    for (name, own) in [("subscriptionId", Some(id.subscription())), ("resourceGroup", id.group())]
    {
        if let Some(named) = given.optional::<&str>(name)?
            && own.map(str::to_lowercase) != Some(named.to_lowercase())
        {
            return Err(invalid("resourceId", format_args!("it lies outside the given `{name}`")));
        }
    }
    Ok(id)
}
