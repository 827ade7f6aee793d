//! A resource's metrics, at the finest interval that fits the reply limit.

use connectory_toolkit::{Reply, ToolError};
use http::StatusCode;
use serde_json::json;

use crate::arguments::{Given, invalid, resource_id, text};
use crate::call::{Call, Client};
use crate::failure::Permission;
use crate::fit::{DEFAULT_REPLY_LIMIT, Listing, Page};
use crate::operation::{Description, Operation};
use crate::series::Measurements;
use crate::window::{Window, WindowLimits};
use crate::{Arm, ResourceId};

/// Azure keeps 93 days.
const WINDOW: WindowLimits = WindowLimits { default_hours: Some(1), most_hours: 93 * 24 };
/// Azure's limit for one request.
const MOST_METRICS: usize = 20;
const AGGREGATIONS: [&str; 5] = ["average", "minimum", "maximum", "total", "count"];
const INTERVALS: [Interval; 9] = [
    Interval { name: "PT1M", minutes: 1 },
    Interval { name: "PT5M", minutes: 5 },
    Interval { name: "PT15M", minutes: 15 },
    Interval { name: "PT30M", minutes: 30 },
    Interval { name: "PT1H", minutes: 60 },
    Interval { name: "PT6H", minutes: 6 * 60 },
    Interval { name: "PT12H", minutes: 12 * 60 },
    Interval { name: "P1D", minutes: 24 * 60 },
    WHOLE_WINDOW,
];
const WHOLE_WINDOW: Interval = Interval { name: "FULL", minutes: u64::MAX };

// The most bytes that each part of a result takes.
const RESULT_BYTES: u64 = 400;
const METRIC_BYTES: u64 = 150;
const TIME_STAMP_BYTES: u64 = 37;
const AGGREGATE_BYTES: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
struct Interval {
    name: &'static str,
    minutes: u64,
}

pub(crate) struct GetMetrics {
    id: ResourceId,
    /// With none, the tool lists the metrics that the resource has.
    names: Vec<String>,
    window: Window,
    finest: Option<Interval>,
    aggregations: Vec<&'static str>,
    namespace: Option<String>,
}

impl Operation for GetMetrics {
    fn describe() -> Description {
        Description {
            name: "azure_get_metrics",
            title: "Get metrics",
            text: "Read Azure Monitor metrics of a resource over time, such as CPU, memory, \
                   requests or errors. Without metricNames, lists the metrics that it has. A \
                   point with only a timeStamp is a gap in the data, not zero.",
            route: ("GET", "/{resourceId}/providers/Microsoft.Insights/metrics"),
            arguments: json!({
                "resourceId": resource_id(),
                "metricNames": {
                    "type": "array",
                    "items": {"type": "string"},
                    "maxItems": MOST_METRICS,
                    "description": "The metrics to read, such as [\"Percentage CPU\"].",
                },
                "timespanHours": WINDOW.hours_schema(),
                "endTime": WindowLimits::end_schema(),
                "interval": {
                    "type": "string",
                    "enum": INTERVALS.map(|interval| interval.name),
                    "description": "The time between points. Default, and if this one is too \
                                    fine: the finest that fits the reply.",
                },
                "aggregation": text(
                    "Any of average, minimum, maximum, total and count, separated by commas. \
                     Default: each metric's usual one.",
                ),
                "metricNamespace": text("Only for custom and guest metrics: their namespace."),
            }),
            required: &["resourceId"],
        }
    }

    fn parse(given: Given<'_>) -> Result<Self, ToolError> {
        let names: Vec<String> = given.optional("metricNames")?.unwrap_or_default();
        if names.len() > MOST_METRICS || names.iter().any(|name| name.trim().is_empty()) {
            let reason = format!("give at most {MOST_METRICS} names, none of them empty");
            return Err(invalid("metricNames", reason));
        }
        let interval = |typed| one_of("interval", typed, &INTERVALS, |interval| interval.name);
        let aggregation = |typed| one_of("aggregation", typed, &AGGREGATIONS, |name| name);
        let aggregations = given.optional::<&str>("aggregation")?.into_iter();
        let aggregations = aggregations.flat_map(|list| list.split(',')).map(aggregation);
        Ok(Self {
            id: given.id("resourceId")?,
            names,
            window: WINDOW.window(given)?,
            finest: given.optional("interval")?.map(interval).transpose()?,
            aggregations: aggregations.collect::<Result<_, _>>()?,
            namespace: given.optional("metricNamespace")?,
        })
    }

    /// Shows the interval that fits the default reply limit.
    fn call(&self, arm: &Arm) -> Call {
        if self.names.is_empty() {
            return self.insights(arm, "metricDefinitions");
        }
        self.call_at(arm, self.interval_within(DEFAULT_REPLY_LIMIT))
    }

    async fn run(&self, client: Client<'_>) -> Result<Reply, ToolError> {
        let limit = client.reply_limit();
        if self.names.is_empty() {
            let fields = &["/name/value", "/unit", "/primaryAggregationType"];
            return Listing { name: "availableMetrics", fields, top: None, preface: json!({}) }
                .of(&self.definitions(client).await?, limit);
        }
        let interval = self.interval_within(limit);
        let call = self.call_at(client.arm, interval);
        let failure = match client.attempt(&call).await? {
            Ok(response) => {
                let note = (interval != self.finest.unwrap_or(INTERVALS[0])).then(|| {
                    let name = interval.name;
                    format!("The interval {name} was chosen to fit the limit of {limit} bytes.")
                });
                let measurements = Measurements::read(response.into_body(), limit).await?;
                return measurements.reply(&self.names, self.window, note.as_deref(), limit);
            }
            Err(failure) => failure,
        };
        let mut error = failure.explain(&call);
        // Azure usually lists the valid names itself.
        if failure.status == StatusCode::BAD_REQUEST
            && !error.message.contains("Valid metrics")
            && let Ok(page) = self.definitions(client).await
        {
            let names = page.value.iter().filter_map(|metric| metric["name"]["value"].as_str());
            let names = names.collect::<Vec<_>>().join(", ");
            error.message = format!("{} Valid metrics: {names}.", error.message);
        }
        Err(error)
    }
}

impl GetMetrics {
    fn interval_within(&self, limit: usize) -> Interval {
        let minutes = self.window.length().as_mins().unsigned_abs();
        let point = TIME_STAMP_BYTES + AGGREGATE_BYTES * self.aggregations.len().max(1) as u64;
        let fits = |interval: &Interval| {
            let metric = METRIC_BYTES + point * (minutes / interval.minutes + 1);
            RESULT_BYTES + metric * self.names.len() as u64 <= limit as u64
        };
        let finest = self.finest.map_or(0, |interval| interval.minutes);
        let mut allowed = INTERVALS.into_iter().filter(|interval| interval.minutes >= finest);
        allowed.find(fits).unwrap_or(WHOLE_WINDOW)
    }

    fn call_at(&self, arm: &Arm, interval: Interval) -> Call {
        // `%2` is Azure's own escape for a comma within a name.
        let names: Vec<String> = self.names.iter().map(|name| name.replace(',', "%2")).collect();
        let aggregations = Some(self.aggregations.join(",")).filter(|list| !list.is_empty());
        self.insights(arm, "metrics")
            .with("metricnames", Some(names.join(",")))
            .with("timespan", Some(format!("{}/{}", self.window.start, self.window.end)))
            .with("interval", Some(interval.name))
            .with("aggregation", aggregations)
            // Not every metric has every interval. The result states the one that Azure used.
            .with("AutoAdjustTimegrain", Some(true))
    }

    async fn definitions(&self, client: Client<'_>) -> Result<Page, ToolError> {
        client.fetch(&self.insights(client.arm, "metricDefinitions")).await
    }

    fn insights(&self, arm: &Arm, kind: &str) -> Call {
        let path = format!("{}/providers/Microsoft.Insights/{kind}", self.id.path());
        let action = format!("Microsoft.Insights/{kind}/read");
        Call::get(arm, &path, "2024-02-01", Permission::new(action, "Reader or Monitoring Reader"))
            .with("metricnamespace", self.namespace.as_ref())
    }
}

fn one_of<T: Copy>(
    argument: &str,
    typed: &str,
    choices: &[T],
    name: fn(T) -> &'static str,
) -> Result<T, ToolError> {
    let choices = choices.iter().copied();
    choices.clone().find(|choice| name(*choice).eq_ignore_ascii_case(typed.trim())).ok_or_else(
        || {
            let names = choices.map(name).collect::<Vec<_>>().join(", ");
            invalid(argument, format_args!("{typed:?} is none of {names}"))
        },
    )
}
