//! OpenTelemetry's exporter, sending through egress like everything else.
//!
//! A collector that is slow or down costs spans, and never a call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use connectory_egress::Egress;
use connectory_toolkit::{Request, Transport};
use http::{HeaderMap, Response, Uri};
use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{Protocol, RetryPolicy, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{
    BatchConfigBuilder, BatchSpanProcessor, SdkTracer, SdkTracerProvider, SpanData, SpanExporter,
};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::Span;
use crate::Namespace;
use crate::threads::off_thread;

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

#[derive(Clone)]
pub(crate) struct Exporter {
    provider: SdkTracerProvider,
    pub(super) tracer: SdkTracer,
    /// The free places in the SDK's queue, which drops spans without telling how many.
    pub(super) places: Arc<Semaphore>,
}

#[derive(Debug)]
struct Counted {
    otlp: opentelemetry_otlp::SpanExporter,
    places: Arc<Semaphore>,
}

struct ThroughEgress {
    egress: Egress,
    headers: HeaderMap,
    /// The SDK exports from a thread of its own.
    runtime: Handle,
    is_failing: AtomicBool,
}

impl Exporter {
    pub(crate) fn start(Collector { url, headers }: Collector, egress: Egress) -> Self {
        let (runtime, is_failing) = (Handle::current(), false.into());
        let otlp = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .with_http_client(ThroughEgress { egress, headers, runtime, is_failing })
            .with_endpoint(url.to_string())
            .with_protocol(Protocol::HttpJson)
            .with_retry_policy(RetryPolicy::disabled())
            .build();
        let batches = BatchConfigBuilder::default()
            .with_max_queue_size(CAPACITY)
            .with_max_export_batch_size(LARGEST_BATCH)
            .with_scheduled_delay(GATHER_FOR);
        let places = Arc::new(Semaphore::new(CAPACITY));
        let service = Resource::builder_empty()
            .with_service_name("connectory")
            .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        let mut provider = SdkTracerProvider::builder().with_resource(service.build());
        match otlp {
            Ok(otlp) => {
                let spans = BatchSpanProcessor::builder(Counted { otlp, places: places.clone() });
                provider =
                    provider.with_span_processor(spans.with_batch_config(batches.build()).build());
            }
            // An `OTEL_` variable that was meant for other programs is no reason not to serve.
            Err(cause) => tracing::error!(%cause, "spans cannot be exported"),
        }
        let provider = provider.build();
        Self { tracer: provider.tracer("connectory"), provider, places }
    }

    /// Sends what is still queued.
    pub(crate) async fn close(&self) {
        let provider = self.provider.clone();
        let _ = off_thread(move || provider.shutdown_with_timeout(TIMEOUT)).await;
    }
}

impl Namespace {
    /// `None` unless there is a collector.
    pub fn start_span(&self) -> Option<Arc<Span>> {
        self.exporter.as_ref().map(|exporter| Arc::new(Span::start(exporter.clone())))
    }
}

impl SpanExporter for Counted {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let spans = batch.len();
        self.places.add_permits(spans);
        self.otlp.export(batch).await.inspect_err(|_| count_dropped(spans))
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.otlp.set_resource(resource);
    }
}

#[async_trait]
impl HttpClient for ThroughEgress {
    async fn send_bytes(&self, mut request: Request) -> Result<Response<Bytes>, HttpError> {
        request.headers_mut().extend(self.headers.clone());
        let egress = self.egress.clone();
        let sent = self.runtime.spawn(async move { egress.open(TIMEOUT).send(request).await });
        let outcome = sent.await?.map(|response| response.map(|_| Bytes::new()));
        let cause = match &outcome {
            Ok(response) if response.status().is_success() => None,
            Ok(response) => Some(format!("the collector answered {}", response.status())),
            Err(error) => Some(error.to_string()),
        };
        // Only the first of a run of failures is logged.
        if let (false, Some(cause)) = (self.is_failing.swap(cause.is_some(), Relaxed), cause) {
            tracing::warn!(cause, "spans cannot be exported");
        }
        Ok(outcome?)
    }
}

/// Shows nothing, since the headers may hold a secret.
impl fmt::Debug for ThroughEgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThroughEgress").finish_non_exhaustive()
    }
}

pub(super) fn count_dropped(spans: usize) {
    super::meters::Mishap::SpanDropped.count(spans as u64);
}
