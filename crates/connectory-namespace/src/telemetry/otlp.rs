//! Sends spans to a collector as OTLP's JSON over HTTP, through egress like everything else.
//!
//! A collector that is slow or down costs spans, and never a call.

use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::{Request, Transport};
use http::{HeaderMap, HeaderValue, Method, Uri, header};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::Span;
use crate::Namespace;
use connectory_egress::Egress;

const CAPACITY: usize = 8192;
const LARGEST_BATCH: usize = 1024;
const GATHER_FOR: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Collector {
    /// Where spans are posted, which usually ends in `/v1/traces`.
    pub url: Uri,
    pub headers: HeaderMap,
}

pub(crate) struct Exporter {
    queue: mpsc::Sender<Value>,
    stop: CancellationToken,
    stopped: CancellationToken,
}

impl Exporter {
    pub(crate) fn start(collector: Collector, egress: Egress) -> Self {
        let (queue, mut spans) = mpsc::channel(CAPACITY);
        let (stop, stopped) = (CancellationToken::new(), CancellationToken::new());
        let (stopping, running) = (stop.clone(), stopped.clone().drop_guard());
        tokio::spawn(async move {
            let _running = running;
            let mut was_working = true;
            while !(stopping.is_cancelled() && spans.is_empty()) {
                if spans.len() < LARGEST_BATCH {
                    stopping.run_until_cancelled(tokio::time::sleep(GATHER_FOR)).await;
                }
                let queued = std::iter::from_fn(|| spans.try_recv().ok());
                let batch: Vec<_> = queued.take(LARGEST_BATCH).collect();
                if !batch.is_empty() {
                    was_working = collector.export(&egress, &batch, was_working).await;
                }
            }
        });
        Self { queue, stop, stopped }
    }

    /// Sends what is still queued.
    pub(crate) async fn close(&self) {
        self.stop.cancel();
        let _ = tokio::time::timeout(TIMEOUT, self.stopped.cancelled()).await;
    }
}

impl Collector {
    /// Says whether it worked. Only the first of a run of failures is logged.
    async fn export(&self, egress: &Egress, spans: &[Value], was_working: bool) -> bool {
        let cause = match egress.open(TIMEOUT).send(self.request(spans)).await {
            Ok(response) if response.status().is_success() => return true,
            Ok(response) => format!("the collector answered {}", response.status()),
            Err(error) => error.to_string(),
        };
        count_dropped(spans.len());
        if was_working {
            tracing::warn!(cause, "spans cannot be exported");
        }
        false
    }

    fn request(&self, spans: &[Value]) -> Request {
        let service = [
            attribute("service.name", "connectory".into()),
            attribute("service.version", env!("CARGO_PKG_VERSION").into()),
        ];
        let body = json!({ "resourceSpans": [{
            "resource": { "attributes": service },
            "scopeSpans": [{ "scope": { "name": "connectory" }, "spans": spans }],
        }]});
        let mut request = Request::new(body.to_string().into());
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.url.clone();
        *request.headers_mut() = self.headers.clone();
        let json = HeaderValue::from_static("application/json");
        request.headers_mut().insert(header::CONTENT_TYPE, json);
        request
    }
}

impl Namespace {
    /// `None` unless there is a collector.
    pub fn start_span(&self) -> Option<Arc<Span>> {
        self.exporter.as_ref().map(|exporter| Arc::new(Span::start(exporter.queue.clone())))
    }
}

pub(super) fn attribute(key: &str, value: Value) -> Value {
    match value {
        Value::Number(number) => json!({ "key": key, "value": { "intValue": number.to_string() } }),
        text => json!({ "key": key, "value": { "stringValue": text } }),
    }
}

pub(super) fn count_dropped(spans: usize) {
    metrics::counter!("connectory_spans_dropped_total").increment(spans as u64);
}
