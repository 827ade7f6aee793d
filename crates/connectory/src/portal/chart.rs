//! Bar charts of calls, errors and latency, drawn on the server.

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_namespace::ActivityHour;

use super::words::{count, duration, number};

/// The height of the tallest bar, in the drawing's units.
const HEIGHT: f64 = 60.0;
/// So that a single call among millions still shows.
const LEAST_HEIGHT: f64 = 1.5;

#[derive(Template)]
#[template(path = "parts/chart.html")]
pub(super) struct Chart {
    title: &'static str,
    class: &'static str,
    total: String,
    remark: String,
    start: String,
    bars: Vec<Bar>,
}

struct Bar {
    height: f64,
    label: String,
}

impl HtmlSafe for Chart {}

/// The three charts, with `per_bar` hours in each bar.
pub(super) fn of(hours: &[ActivityHour], per_bar: usize) -> Vec<Chart> {
    let spans: Vec<ActivityHour> = hours.chunks(per_bar).filter_map(sum).collect();
    let Some(all) = sum(&spans) else { return Vec::new() };
    let when = |span: &ActivityHour| span.start.strftime("%b %-d, %H:%M UTC").to_string();
    let chart = |title, class, remark, measure: fn(&ActivityHour) -> (f64, String)| {
        let most = spans.iter().map(|span| measure(span).0).fold(0.0, f64::max);
        let bar = |span| {
            let (value, said) = measure(span);
            let height = if value > 0.0 { (HEIGHT * value / most).max(LEAST_HEIGHT) } else { 0.0 };
            Bar { height: (height * 10.0).round() / 10.0, label: format!("{}: {said}", when(span)) }
        };
        let bars = spans.iter().map(bar).collect();
        Chart { title, class, total: measure(&all).1, remark, start: when(&all), bars }
    };
    let peak = spans.iter().map(|span| span.calls).max().unwrap_or_default();
    let bar_length = if per_bar == 1 { "an hour".to_owned() } else { count(per_bar, "hour") };
    let busiest = format!("at most {} in {bar_length}", number(peak));
    let share = format!("{:.1}% of calls", 100.0 * all.errors as f64 / all.calls.max(1) as f64);
    let slowest = format!("slowest {}", duration(all.max_ms));
    vec![
        chart("Calls", "calls", busiest, |it| (it.calls as f64, number(it.calls))),
        chart("Errors", "errors", share, |it| (it.errors as f64, number(it.errors))),
        chart("Mean latency", "latency", slowest, |it| (it.mean_ms, duration(it.mean_ms))),
    ]
}

fn sum(hours: &[ActivityHour]) -> Option<ActivityHour> {
    let calls: u64 = hours.iter().map(|hour| hour.calls).sum();
    let spent: f64 = hours.iter().map(|hour| hour.mean_ms * hour.calls as f64).sum();
    Some(ActivityHour {
        start: hours.first()?.start,
        calls,
        errors: hours.iter().map(|hour| hour.errors).sum(),
        mean_ms: spent / calls.max(1) as f64,
        max_ms: hours.iter().map(|hour| hour.max_ms).fold(0.0, f64::max),
    })
}
