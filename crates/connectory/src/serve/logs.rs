//! The log: one line for each event, with the id of the request that caused it.

use std::fmt;
use std::io::{IsTerminal, stderr};
use std::sync::OnceLock;

use clap::ValueEnum;
use connectory_namespace::telemetry::RequestScope;
use connectory_toolkit::visible;
use serde_json::{Map, Value, json};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

/// Past this many lines that standard error has not taken, new ones are dropped.
const BACKLOG: usize = 4096;

static DROPPED: OnceLock<ErrorCounter> = OnceLock::new();

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum LogFormat {
    Json,
    Text,
}

/// A thread of its own writes the lines, so that no request waits for whoever reads them. Dropping
/// the guard gives it a second to write the last ones.
pub(super) fn start(format: Option<LogFormat>) -> WorkerGuard {
    let writer = NonBlockingBuilder::default().buffered_lines_limit(BACKLOG).thread_name("log");
    let (writer, guard) = writer.finish(stderr());
    DROPPED.get_or_init(|| writer.error_counter());
    let usual = if stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json };
    let filter =
        EnvFilter::try_from_env("CONNECTORY_LOG").unwrap_or_else(|_| "info,sqlx=error".into());
    tracing_subscriber::fmt()
        .event_format(format.unwrap_or(usual))
        .with_env_filter(filter)
        .with_writer(writer)
        .init();
    guard
}

pub(super) fn lines_dropped() -> u64 {
    DROPPED.get().map_or(0, |counter| counter.dropped_lines() as u64)
}

impl<S, N> FormatEvent<S, N> for LogFormat
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let Fields(mut fields) = Fields::of(event);
        let timestamp = format!("{:.3}", jiff::Timestamp::now());
        let level = event.metadata().level().as_str();
        let line = match self {
            Self::Json => {
                let mut line = json!({ "timestamp": timestamp, "level": level });
                fields.into_iter().for_each(|(name, value)| line[name] = value);
                line.to_string()
            }
            Self::Text => {
                let message = fields.shift_remove("message").unwrap_or_default();
                let message = message.as_str().unwrap_or_default().replace('\n', " ");
                let fields = fields.iter().map(|(name, value)| format!(" {name}={value}"));
                format!("{timestamp} {level:5} {message}{}", String::from_iter(fields))
            }
        };
        writeln!(out, "{}", visible(&line))
    }
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn of(event: &Event<'_>) -> Self {
        let mut fields = Self::default();
        event.record(&mut fields);
        if let Some(request) = RequestScope::current() {
            fields.put("request_id", request.id.to_str().unwrap_or_default());
        }
        fields
    }

    fn put(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.put(field.name(), value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.put(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.put(field.name(), value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.put(field.name(), format!("{value:?}"));
    }
}
