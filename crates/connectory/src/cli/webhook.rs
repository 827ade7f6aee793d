//! `connectory project webhook`.

use anyhow::Result;
use clap::Subcommand;
use connectory_namespace::{EventKind, Webhook};
use serde_json::json;

use super::client::route;
use super::output::{details, joined, or_blank, time};
use super::{Context, value};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Post events to a URL, and show the signing secret this once
    Set {
        /// Without it, the URL and the secret stay as they are
        url: Option<String>,
        /// approval.requested, approval.decided, call.completed or consent.completed; can be
        /// repeated [at first: approval.requested]
        #[arg(long = "event", visible_alias = "events", value_name = "EVENT")]
        #[arg(value_delimiter = ',', value_parser = value::word::<EventKind>)]
        events: Option<Vec<EventKind>>,
        /// Make one post of a burst of approvals for one user and tool
        #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
        #[arg(default_missing_value = "true")]
        group_bursts: Option<bool>,
    },
    /// Show which host is told of what, and any failure
    Show,
    /// Stop announcing
    Remove,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (client, out) = (context.client()?, context.out);
        let route = route(["projects", context.project(), "webhook"]);
        let show = |webhook: &Option<Webhook>| webhook.as_ref().map_or("None.".into(), describe);
        match self {
            Self::Set { url, events, group_bursts } => {
                let document =
                    json!({ "url": url, "events": events, "group_bursts": group_bursts });
                out.show(&client.put(&route, &document)?, describe)
            }
            Self::Show => out.show(&client.get(&route)?, show),
            Self::Remove => {
                client.delete(&route)?;
                out.done("Removed the webhook.")
            }
        }
    }
}

fn describe(webhook: &Webhook) -> String {
    let count = |count: i64| or_blank(Some(count).filter(|count| *count > 0));
    let failure = webhook.last_failed_at.zip(webhook.last_failure.as_ref());
    details([
        ("Posts to", webhook.origin.clone()),
        ("Signing secret", or_blank(webhook.signing_secret.as_ref())),
        ("Events", joined(webhook.events.iter().map(|kind| kind.as_str()))),
        ("Bursts", or_blank(webhook.group_bursts.then_some("one post for each"))),
        ("State", or_blank(webhook.failing.then_some("failing"))),
        ("Waiting", count(webhook.waiting)),
        ("Given up", count(webhook.given_up)),
        ("Last delivered", or_blank(webhook.last_delivered_at.map(time))),
        ("Last failure", or_blank(failure.map(|(at, cause)| format!("{}: {cause}", time(at))))),
    ])
}
