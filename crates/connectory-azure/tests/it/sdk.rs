//! Our requests beside those of Microsoft's Python SDKs, which do not cover the log query.

use std::collections::BTreeMap;
use std::process::Command;

use connectory_toolkit::Request;
use http::Uri;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::azure::{Azure, SUBSCRIPTION, id, ok, query_of, vm};

#[derive(Deserialize)]
struct Recorded {
    method: String,
    target: String,
    body: String,
}

fn sdk_requests(window: [Timestamp; 2]) -> BTreeMap<String, Recorded> {
    let python = std::env::var("CONNECTORY_TEST_PYTHON").expect("CONNECTORY_TEST_PYTHON is unset");
    let output = Command::new(python)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk_requests.py"))
        .args(window.map(|time| time.to_string()))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Each call, with the SDK's names for the requests that it makes.
fn calls(end: Timestamp) -> Vec<(&'static str, Value, &'static [&'static str])> {
    let target = |id: String| json!({"resourceId": id});
    let groups = json!({"subscriptionId": SUBSCRIPTION, "tagName": "env", "top": 5});
    let sites = json!({
        "subscriptionId": SUBSCRIPTION,
        "resourceGroup": "shöp(1)",
        "resourceType": "Microsoft.Web/sites",
    });
    let metrics = json!({
        "resourceId": vm(),
        "metricNames": ["Percentage CPU", "Disk Read Operations/Sec"],
        "endTime": end,
        "interval": "PT5M",
        "aggregation": "Average, Maximum",
    });
    let activity = json!({"resourceId": vm(), "timespanHours": 1, "endTime": end});
    let tag = json!({"resourceId": vm(), "tags": {"owner": "pay ments"}});
    let containers = id("Microsoft.ContainerInstance/containerGroups/jobs");
    vec![
        ("list_subscriptions", json!({}), &["subscriptions"]),
        ("list_resource_groups", groups, &["groups"]),
        ("list_resources", json!({"subscriptionId": SUBSCRIPTION}), &["resources"]),
        ("list_resources", sites, &["group resources"]),
        ("get_resource", target(vm()), &["provider", "resource"]),
        ("get_metrics", metrics, &["metrics"]),
        ("get_metrics", target(vm()), &["metric definitions"]),
        ("list_activity_log", activity, &["activity"]),
        ("tag_resource", tag, &["current tags", "tag"]),
        ("restart_resource", target(vm()), &["restart machine"]),
        ("restart_resource", target(id("Microsoft.Web/sites/store")), &["restart site"]),
        ("restart_resource", target(containers), &["restart containers"]),
    ]
}

fn compare(name: &str, ours: &Request, theirs: &Recorded) {
    let target: Uri = theirs.target.parse().unwrap();
    assert_eq!((ours.method().as_str(), ours.uri().path()), (&*theirs.method, target.path()));
    let json =
        |body: &[u8]| (!body.is_empty()).then(|| serde_json::from_slice::<Value>(body).unwrap());
    assert_eq!(json(ours.body()), json(theirs.body.as_bytes()), "{name}");
    let [mut our_query, mut their_query] = [ours.uri(), &target].map(query_of);
    if name.starts_with("restart") {
        // Restarts keep to established versions, where the SDKs take the newest.
        assert!(our_query.remove("api-version") <= their_query.remove("api-version"));
    }
    assert_eq!(our_query, their_query, "{name}");
}

#[tokio::test]
#[ignore = "needs the Azure Python SDKs"]
async fn method_path_query_and_body_match_microsofts_sdks() {
    let now = Timestamp::now().as_second();
    let window = [now - 3600, now].map(|second| Timestamp::from_second(second).unwrap());
    let mut theirs = sdk_requests(window);
    let listed = json!({"resourceType": "virtualMachines", "apiVersions": ["2024-11-01"]});
    let any_reply = json!({"value": [], "properties": {}, "resourceTypes": [listed]});
    for (tool, arguments, names) in calls(window[1]) {
        let azure = Azure::new(names.iter().map(|_| ok(any_reply.clone())));
        azure.call(tool, arguments).await.unwrap();
        for (name, ours) in names.iter().zip(azure.sent()) {
            compare(name, &ours, &theirs.remove(*name).unwrap());
        }
    }
    assert!(theirs.is_empty(), "not compared: {:?}", theirs.keys());
}
