//! The `prometheus` connector, against the real server scraping itself.

use std::collections::BTreeSet;
use std::process::Command;

use connectory_testbed::{Port, Process, eventually};
use serde_json::{Value, json};

use crate::start;

const RULES: &str = "groups: [{name: self, interval: 1s, rules: [{alert: IsUp, expr: up == 1}]}]";

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn every_action_runs_at_a_real_server() {
    let (server, port, data) = (start().await, Port::reserve(), tempfile::tempdir().unwrap());
    let configuration = json!({
        "global": {"scrape_interval": "1s"},
        "rule_files": [server.file("rules.yaml", RULES)],
        "scrape_configs": [{"job_name": "self", "static_configs": [{"targets": [port.address()]}]}],
    });
    let configuration = server.file("prometheus.yaml", configuration.to_string());
    let mut prometheus = Process::spawn(
        Command::new("prometheus")
            .arg(format!("--config.file={configuration}"))
            .arg(format!("--storage.tsdb.path={}", data.path().display()))
            .arg(format!("--web.listen-address={}", port.address())),
    );
    prometheus.line_after("Server is ready to receive web requests").await.unwrap();

    let document =
        json!({"connector": "prometheus", "settings": {"url": port.url()}, "actions": ["*"]});
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&server.create_connection("metrics", document).await.url);
    let data = async |tool: &str, arguments: Value| {
        agent.call(tool, arguments).await.json()["data"].take()
    };
    eventually(async || data("ListAlerts", json!({})).await["alerts"][0]["state"] == "firing")
        .await;

    let now = data("Query", json!({"query": "up"})).await["result"][0]["value"][0].to_string();
    let range = json!({"query": "up", "start": now, "end": now, "step": "1s"});
    let up = json!({"match": ["up{job=\"self\"}"]});
    let expectations = [
        ("Query", json!({"query": "sum(up) + 1"}), "/result/0/value/1", json!("2")),
        ("QueryRange", range, "/result/0/values/0/1", json!("1")),
        ("CheckQuery", json!({"query": "sum(up)by(job)"}), "", json!("sum by (job) (up)")),
        ("ListMetrics", up.clone(), "", json!(["up"])),
        (
            "DescribeMetrics",
            json!({"metric": "go_goroutines"}),
            "/go_goroutines/0/type",
            json!("gauge"),
        ),
        ("ListSeries", up.clone(), "/0/job", json!("self")),
        ("ListLabels", up, "", json!(["__name__", "instance", "job"])),
        ("ListLabelValues", json!({"label": "job"}), "", json!(["self"])),
        ("ListAlerts", json!({}), "/alerts/0/labels/alertname", json!("IsUp")),
        (
            "ListRules",
            json!({"type": "alert", "names": ["IsUp"], "group_limit": 1}),
            "/groups/0/rules/0/query",
            json!("up == 1"),
        ),
        ("ListTargets", json!({"scrapePool": "self"}), "/activeTargets/0/health", json!("up")),
        ("GetCardinality", json!({}), "/memoryInBytesByLabelName/0/name", json!("__name__")),
    ];
    let mut called = BTreeSet::from(["GetBuildInfo".to_owned()]);
    for (tool, arguments, pointer, expected) in expectations {
        assert_eq!(data(tool, arguments).await.pointer(pointer), Some(&expected), "{tool}");
        called.insert(tool.to_owned());
    }
    assert!(data("GetBuildInfo", json!({})).await["goVersion"].as_str().unwrap().starts_with("go"));
    assert_eq!(called, BTreeSet::from_iter(agent.tool_names().await));

    let mistake = agent.call("Query", json!({"query": "sum("})).await;
    assert!(mistake.error()["message"].as_str().unwrap().contains("parse error"), "{mistake:?}");
}
