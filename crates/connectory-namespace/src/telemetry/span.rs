//! One request as an OpenTelemetry span, in the caller's trace if it names one.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::otlp::attribute;
use crate::vault::token;

const KIND_SERVER: u8 = 2;
const STATUS_ERROR: u8 = 2;

/// Handed to the exporter when it is dropped.
pub struct Span {
    queue: mpsc::Sender<Value>,
    started: Timestamp,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    name: Option<String>,
    parent: Option<Parent>,
    attributes: Vec<Value>,
    has_failed: bool,
}

/// A W3C `traceparent`.
#[derive(Debug, PartialEq, Eq)]
struct Parent {
    trace: [u8; 16],
    span: [u8; 8],
    is_sampled: bool,
}

impl Parent {
    fn parse(traceparent: &str) -> Option<Self> {
        let mut fields = traceparent.trim().split('-');
        let ([version], trace, span, [flags]) = (
            bytes(fields.next()?)?,
            bytes(fields.next()?)?,
            bytes(fields.next()?)?,
            bytes(fields.next()?)?,
        );
        // Only a later version may have more fields.
        let is_known = version != 0xff && (version > 0 || fields.next().is_none());
        let is_valid = is_known && trace != [0; 16] && span != [0; 8];
        is_valid.then_some(Self { trace, span, is_sampled: flags & 1 == 1 })
    }
}

fn bytes<const N: usize>(field: &str) -> Option<[u8; N]> {
    hex::decode(field).ok()?.try_into().ok()
}

impl Span {
    pub(super) fn start(queue: mpsc::Sender<Value>) -> Self {
        Self { queue, started: Timestamp::now(), state: Mutex::default() }
    }

    /// A malformed `traceparent` is ignored.
    pub fn continue_from(&self, traceparent: &str) {
        if let Some(parent) = Parent::parse(traceparent) {
            self.state().parent = Some(parent);
        }
    }

    /// The first name stays, since the innermost work ends first and knows most.
    pub fn name(&self, name: String) {
        self.state().name.get_or_insert(name);
    }

    /// `value` is text or an integer.
    pub fn set(&self, key: &str, value: impl Into<Value>) {
        self.state().attributes.push(attribute(key, value.into()));
    }

    pub fn fail(&self, error_type: &str) {
        self.set("error.type", error_type);
        self.state().has_failed = true;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let State { name, parent, attributes, has_failed } = std::mem::take(&mut *self.state());
        if parent.as_ref().is_some_and(|parent| !parent.is_sampled) {
            return;
        }
        let span = json!({
            "traceId": hex::encode(parent.as_ref().map_or_else(token::random, |it| it.trace)),
            "spanId": hex::encode(token::random::<8>()),
            "parentSpanId": parent.map(|it| hex::encode(it.span)).unwrap_or_default(),
            "name": name.as_deref().unwrap_or("HTTP"),
            "kind": KIND_SERVER,
            "startTimeUnixNano": self.started.as_nanosecond().to_string(),
            "endTimeUnixNano": Timestamp::now().as_nanosecond().to_string(),
            "attributes": attributes,
            "status": if has_failed { json!({ "code": STATUS_ERROR }) } else { json!({}) },
        });
        if self.queue.try_send(span).is_err() {
            super::otlp::count_dropped(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn only_a_whole_traceparent_is_read(trace in 1_u128.., span in 1_u64.., flags: u8, cut in 0..55_usize) {
            let text = format!("00-{trace:032x}-{span:016x}-{flags:02x}");
            let (trace, span, is_sampled) = (trace.to_be_bytes(), span.to_be_bytes(), flags % 2 == 1);
            prop_assert_eq!(Parent::parse(&text), Some(Parent { trace, span, is_sampled }));
            prop_assert_eq!(Parent::parse(&text[..cut]), None);
            prop_assert_eq!(Parent::parse(&(text + "-00")), None);
        }
    }
}
