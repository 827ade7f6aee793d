//! A reply of metrics, as an agent is given it: every metric, its own error, and gaps as gaps.

use connectory_toolkit::{Body, Reply, ToolError};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::fit::{compact, fit};
use crate::thinning::{Keep, Thinned, Thinning, read_thinned};
use crate::window::Window;

#[derive(Deserialize)]
pub(crate) struct Measurements {
    timespan: Option<String>,
    interval: Option<String>,
    value: Vec<Metric>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    name: Name,
    unit: Option<String>,
    error_code: Option<String>,
    error_message: Option<String>,
    timeseries: Option<Vec<Series>>,
}

#[derive(Deserialize)]
struct Name {
    value: String,
}

#[derive(Deserialize)]
struct Series {
    metadatavalues: Option<Vec<Dimension>>,
    data: Option<Thinned>,
}

#[derive(Deserialize)]
struct Dimension {
    name: Name,
    value: Option<String>,
}

impl Measurements {
    /// If Azure sends more points than can fit `limit`, the newest are kept.
    pub(crate) async fn read(body: Body, limit: usize) -> Result<Self, ToolError> {
        // Twice the limit allows for a reply that is indented.
        let bytes = limit.saturating_mul(2);
        let thinning =
            Thinning { member: r#""data":"#, depth: 5, keep: Keep::Last, items: limit, bytes };
        read_thinned(body, thinning).await
    }

    pub(crate) fn reply(
        &self,
        names: &[String],
        window: Window,
        note: Option<&str>,
        limit: usize,
    ) -> Result<Reply, ToolError> {
        let is_answered =
            |name: &str| self.value.iter().any(|m| m.name.value.eq_ignore_ascii_case(name.trim()));
        let unanswered = names.iter().filter(|name| !is_answered(name)).map(|name| {
            let message = "Azure's reply left this metric out.";
            json!({"name": name, "error": {"code": "NotReturned", "message": message}})
        });
        let newest_first = self.value.iter().map(|metric| metric.points().0.iter().rev());
        fit(limit, newest_first, |points| {
            let answered = self.value.iter().map(|metric| metric.to_json(points));
            let metrics: Vec<Value> = answered.chain(unanswered.clone()).collect();
            compact(json!({
                "warning": self.shortfall(window),
                "partial": metrics.iter().any(|m| m.get("error").is_some()).then_some(true),
                "timespan": self.timespan,
                "interval": self.interval,
                "note": note,
                "truncated": metrics.iter().any(|metric| metric["truncated"] == true),
                "metrics": metrics,
            }))
        })
    }

    /// Azure may answer for a shorter time than was asked, without a word.
    fn shortfall(&self, asked: Window) -> Option<String> {
        let (start, end) = self.timespan.as_ref()?.split_once('/')?;
        let covered = end.parse::<Timestamp>().ok()?.duration_since(start.parse().ok()?);
        let rounding = (asked.length() / 20).max(SignedDuration::from_mins(1));
        (covered + rounding < asked.length()).then(|| {
            let hours = asked.hours();
            format!("Azure covered only {start} to {end}, not the {hours} hours asked for.")
        })
    }
}

impl Metric {
    fn series(&self) -> &[Series] {
        self.timeseries.as_deref().unwrap_or_default()
    }

    /// The first series' points that were kept, and how many it had.
    fn points(&self) -> (&[Value], usize) {
        let data = self.series().first().and_then(|series| series.data.as_ref());
        data.map_or((&[], 0), |data| (&data.items, data.total))
    }

    fn to_json(&self, most_points: usize) -> Value {
        let (points, total) = self.points();
        let points = &points[points.len().saturating_sub(most_points)..];
        let series = self.series();
        let dimensions: Map<String, Value> = (series.iter().take(1))
            .flat_map(|series| series.metadatavalues.iter().flatten())
            .map(|dimension| (dimension.name.value.clone(), json!(dimension.value)))
            .collect();
        let cuts = [
            (series.len() > 1).then(|| format!("the first of {} series", series.len())),
            (points.len() < total)
                .then(|| format!("the newest {} of {total} points", points.len())),
        ];
        let cut = cuts.into_iter().flatten().reduce(|a, b| format!("{a}, and {b}"));
        let error = self.error_code.as_ref().filter(|code| !code.eq_ignore_ascii_case("Success"));
        compact(json!({
            "name": self.name.value,
            "unit": self.unit,
            "error": error.map(|code| compact(json!({"code": code, "message": self.error_message}))),
            "dimensions": (!dimensions.is_empty()).then_some(dimensions),
            "truncated": cut.is_some(),
            "note": cut.map(|cut| format!("Shows only {cut}.")),
            "points": points,
        }))
    }
}
