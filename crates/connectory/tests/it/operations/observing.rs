//! Metrics, logs and traces.

use connectory_testbed::{Connectory, Recorder, eventually};
use serde_json::{Value, json};

use super::service::{CLIENT_SECRET, Service};
use super::{API, launch, note, whoami};
use crate::start;

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

/// A line is written a moment after its event, so this waits for one that it causes itself.
async fn log_lines(server: &Connectory) -> Vec<Value> {
    let refused = server.anonymous().get("/api/v1/me").await;
    let id = refused.header("x-request-id").unwrap();
    eventually(async || server.logs().contains(&format!("\"{id}\"}}\n"))).await;
    let logs = server.logs();
    let lines = logs.lines().filter(|line| line.starts_with('{'));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn spans(collector: &Recorder) -> Vec<Value> {
    let batches = collector.requests("POST /v1/traces").into_iter().map(|batch| {
        batch.json()["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()
    });
    batches.flatten().collect()
}

#[tokio::test]
async fn metrics_count_calls_under_labels_that_no_user_chooses() {
    let server = start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    service.expire("alice");
    whoami(&agent).await;
    agent.request("tools/call", json!({"name": "made_up"})).await;
    server.rest().get("/made_up").await;

    let metrics = server.rest().get("/metrics").await.success().body;

    for line in [
        r#"connectory_calls_total{outcome="ok"} 1"#,
        r#"connectory_calls_total{outcome="consent_required"} 1"#,
        r#"connectory_calls_total{outcome="not_found"} 1"#,
        r#"connectory_call_duration_seconds_bucket{le="+Inf"} 3"#,
        r#"connectory_refreshes_total{outcome="ok"} 1"#,
        "connectory_database_up 1",
    ] {
        assert!(metrics.lines().any(|it| it == line), "no {line} in {metrics}");
    }
    assert!(metrics.contains(r#"connectory_requests_total{surface="mcp",status="2xx"}"#));
    assert!(!metrics.contains("made_up") && !metrics.contains("alice"), "{metrics}");
}

#[tokio::test]
async fn log_lines_carry_the_request_id_and_no_secret() {
    let server = launch().env("CONNECTORY_LOG", "trace").start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let link = alice.sign_in_link().await;
    server.browser().open(&link).await.success();

    let write = json!({"name": "write", "arguments": note("private")});
    let reply = alice.agent(API).request("tools/call", write).await;

    let id = reply.header("x-request-id").unwrap();
    let lines = log_lines(&server).await;
    let logged = |message: &str| {
        lines.iter().find(|line| line["request_id"] == id && line["message"] == message).unwrap()
    };
    assert_eq!(logged("call")["tool"], "write");
    assert_eq!(logged("request")["status"], 200);
    assert!(lines.iter().any(|line| line["route"] == "/oauth/callback"));
    let link_secret = link.rsplit('/').next().unwrap();
    for secret in [link_secret, "code=", "access.alice", "private", CLIENT_SECRET, &alice.agent_key]
    {
        assert!(!server.logs().contains(secret), "{secret} is in the log");
    }
}

#[tokio::test]
async fn a_call_logs_nothing_by_default_and_a_proxys_id_is_kept_if_plain() {
    let server = start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let before = log_lines(&server).await.len();
    whoami(&alice.agent(API)).await;
    assert_eq!(log_lines(&server).await.len(), before + 1);

    let refused = |id| server.anonymous().get("/api/v1/me").header("x-request-id", id);
    assert_eq!(refused("lb-17").await.header("x-request-id"), Some("lb-17"));
    assert_eq!(log_lines(&server).await[before + 1]["request_id"], "lb-17");
    assert_ne!(refused("a \"b\"").await.header("x-request-id"), Some("a \"b\""));
}

#[tokio::test]
async fn a_span_continues_the_callers_trace_which_goes_no_further() {
    let collector = Recorder::start().await;
    let flags = ["--otlp-endpoint", collector.url(), "--otlp-header", "x-team=tools"];
    let mut server = launch().args(flags).start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    let parent = |span: u8, flags: &str| format!("00-{TRACE}-{span:016x}-{flags}");
    let me = || agent.prepare("tools/call", json!({"name": "me"}));

    me().await.header("traceparent", &parent(1, "01")).await.success();
    let meta = json!({"traceparent": parent(2, "01")});
    agent
        .request("tools/call", json!({"name": "ask", "arguments": note("a"), "_meta": meta}))
        .await;
    me().await.header("traceparent", &parent(3, "00")).await.success();
    me().await.header("traceparent", "malformed").await.success();
    server.stop().await;

    let ours = spans(&collector).into_iter().filter(|span| span["traceId"] == TRACE);
    let ours = ours.map(|span| json!([span["parentSpanId"], span["name"], span["status"]["code"]]));
    assert_eq!(
        Value::from_iter(ours),
        json!([
            ["0000000000000001", "tools/call me", 0],
            ["0000000000000002", "tools/call ask", 2],
        ])
    );
    assert_eq!(collector.last().header("x-team"), Some("tools"));
    assert!(!format!("{:?}", service.recorder.requests("*")).contains(TRACE));
}

#[tokio::test]
async fn spans_leave_through_egress() {
    let collector = Recorder::start().await;
    let launch = launch().allow_networks(&[]).env("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url());
    let server = launch.start().await;
    server.rest().get("/api/v1/me").await.success();
    eventually(async || server.logs().contains("--allow-network")).await;
    assert_eq!(collector.requests("*").len(), 0);
}
