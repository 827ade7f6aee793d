//! `/metrics`.

use std::sync::LazyLock;
use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use connectory_namespace::Namespace;
use http::header;
use metrics::{counter, gauge};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

use crate::api::{ApiKey, ApiResult};

const BUCKETS: [f64; 12] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 10., 60.];
/// Durations pile up in memory until they are sorted into buckets.
const SORT_EVERY: Duration = Duration::from_secs(1);

static RECORDER: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let recorder = PrometheusBuilder::new().set_buckets(&BUCKETS);
    recorder.and_then(PrometheusBuilder::install_recorder).expect("there is no other recorder")
});

/// Must come before anything is counted, since counters are looked up only once.
pub(super) fn start() {
    let recorder = &*RECORDER;
    gauge!("connectory_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
    connectory_namespace::telemetry::start_counters();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(SORT_EVERY).await;
            recorder.run_upkeep();
        }
    });
}

pub(crate) async fn scrape(
    State(namespace): State<Namespace>,
    ApiKey(person): ApiKey,
) -> ApiResult<impl IntoResponse> {
    person.require_admin()?;
    gauge!("connectory_database_up").set(u8::from(namespace.check_ready().await.is_ok()));
    gauge!("connectory_bytes_in_flight").set(namespace.bytes_in_flight() as f64);
    counter!("connectory_log_lines_dropped_total").absolute(super::logs::lines_dropped());
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], RECORDER.render()))
}
