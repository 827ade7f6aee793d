//! Times the two largest replies: `cargo run --release -p connectory-azure --example timings`.
//!
//! Each is generated beforehand and arrives from memory in 16 KiB frames, so the time is the
//! toolkit's own. The figure is the median of nine calls.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use bytes::Bytes;
use connectory_azure::{Arm, Toolkit};
use connectory_toolkit::{AuthKind, Body, Credential, Request, Transport, TransportError};
use http::Response;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use jiff::Timestamp;
use serde_json::{Value, json};

const GROUP: &str = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop";
const FRAME: usize = 16 * 1024;
const CALLS: usize = 9;

struct Replay(Bytes);

#[async_trait]
impl Transport for Replay {
    async fn send(&self, _: Request) -> Result<Response<Body>, TransportError> {
        let mut rest = self.0.clone();
        let frames = std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| Ok(Frame::data(rest.split_to(FRAME.min(rest.len())))))
        });
        Ok(Response::new(StreamBody::new(futures_util::stream::iter(frames)).boxed_unsync()))
    }
}

fn metrics_reply() -> Result<String, jiff::Error> {
    let mut reply = r#"{"interval":"PT1M","value":[{"name":{"value":"Percentage CPU"},"#.to_owned();
    reply += r#""timeseries":[{"data":["#;
    for minute in 0..43_200 {
        let time = Timestamp::from_second(1_767_225_600 + minute * 60)?;
        reply += &format!(r#"{{"timeStamp":"{time}","average":{}.6875}},"#, minute % 100);
    }
    reply.pop();
    Ok(reply + "]}]}]}")
}

fn logs_reply() -> String {
    let row = r#"["2026-01-01T00:00:00Z","web1",503,0.25,null,"GET /cart said \"busy\", twice"],"#;
    let mut reply = String::with_capacity(50_001_000);
    reply += r#"{"tables":[{"name":"PrimaryResult","columns":[],"rows":["#;
    reply.extend(std::iter::repeat_n(row, 50_000_000 / row.len()));
    reply.pop();
    reply + r#"]}],"error":{"code":"PartialError","message":"Too large."}}"#
}

/// The most memory that this process has held, in KiB. Linux only.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

async fn time(tool: &str, arguments: Value, reply: String) -> Result<(), Box<dyn Error>> {
    let megabytes = reply.len() as f64 / 1e6;
    let arm = Arm::configure(AuthKind::Oauth2, &BTreeMap::new(), None)?;
    let resolver = Arc::new(Arc::new(Credential::bearer("token")));
    let toolkit = Toolkit::builder(&arm, Arc::new(Replay(reply.into())), resolver).build()?;
    let arguments = serde_json::from_value(arguments)?;
    let before = peak_memory();
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let start = Instant::now();
        toolkit.call(tool, &arguments).await?;
        times.push(start.elapsed());
    }
    times.sort();
    let millis = times[CALLS / 2].as_secs_f64() * 1e3;
    let rate = millis * 10.0 / megabytes;
    println!("{tool}: {megabytes:.1} MB in {millis:.1} ms, {rate:.1} ms per 10 MB");
    if let Some((before, after)) = before.zip(peak_memory()) {
        println!("  peak memory grew by {} KiB", after.saturating_sub(before));
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let vm = format!("{GROUP}/providers/Microsoft.Compute/virtualMachines/web1");
    let metrics =
        json!({"resourceId": vm, "metricNames": ["Percentage CPU"], "timespanHours": 720});
    time("azure_get_metrics", metrics, metrics_reply()?).await?;
    let workspace = format!("{GROUP}/providers/Microsoft.OperationalInsights/workspaces/logs");
    let logs = json!({"workspaceId": workspace, "query": "AppRequests", "timespanHours": 24});
    time("azure_query_logs", logs, logs_reply()).await
}
