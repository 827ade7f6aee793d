//! One request as an OpenTelemetry span, in the caller's trace if it names one.
//!
//! A tool call names its parent in its body, which arrives after the request has begun. The SDK
//! needs the parent first, so it is given the span only at the end.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span as _, SpanBuilder, SpanKind, Status};
use opentelemetry::{Context, KeyValue, Value};
use opentelemetry_sdk::propagation::TraceContextPropagator;

use super::otlp::{Exporter, count_dropped};

/// Handed to the exporter when it is dropped.
pub struct Span {
    exporter: Exporter,
    started: SystemTime,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    name: Option<String>,
    parent: Context,
    attributes: Vec<KeyValue>,
    status: Status,
}

impl Span {
    pub(super) fn start(exporter: Exporter) -> Self {
        Self { exporter, started: SystemTime::now(), state: Mutex::default() }
    }

    /// A malformed `traceparent` is ignored.
    pub fn continue_from(&self, traceparent: &str) {
        let carrier = HashMap::from([("traceparent".to_owned(), traceparent.to_owned())]);
        let parent = &mut self.state().parent;
        *parent = TraceContextPropagator::new().extract_with_context(parent, &carrier);
    }

    /// The first name stays, since the innermost work ends first and knows most.
    pub fn name(&self, name: String) {
        self.state().name.get_or_insert(name);
    }

    pub fn set(&self, key: &'static str, text: impl Into<String>) {
        self.add(key, text.into());
    }

    pub fn set_number(&self, key: &'static str, number: i64) {
        self.add(key, number);
    }

    pub fn fail(&self, error_type: &str) {
        self.set("error.type", error_type);
        self.state().status = Status::error("");
    }

    fn add(&self, key: &'static str, value: impl Into<Value>) {
        self.state().attributes.push(KeyValue::new(key, value));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let Ok(place) = self.exporter.places.try_acquire() else { return count_dropped(1) };
        let State { name, parent, attributes, status } = std::mem::take(&mut *self.state());
        let mut span = SpanBuilder::from_name(name.unwrap_or_else(|| "HTTP".into()))
            .with_kind(SpanKind::Server)
            .with_start_time(self.started)
            .with_attributes(attributes)
            .start_with_context(&self.exporter.tracer, &parent);
        if span.span_context().is_sampled() {
            place.forget();
        }
        span.set_status(status);
        span.end();
    }
}
