//! A pretend Azure with one virtual machine and one workspace.

use connectory_testbed::{Answer, Recorder};
use serde_json::{Value, json};

pub(super) const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
const VM: &str = "Microsoft.Compute/virtualMachines";
const WORKSPACE: &str = "Microsoft.OperationalInsights/workspaces";

fn id(kind: &str, name: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/shop/providers/{kind}/{name}")
}

pub(super) fn vm() -> String {
    id(VM, "web1")
}

pub(super) fn workspace() -> String {
    id(WORKSPACE, "logs")
}

/// Both ARM and, at `/token`, Entra ID.
pub(super) async fn estate() -> Recorder {
    let arm = Recorder::start().await;
    let (scope, vm) = (format!("/subscriptions/{SUBSCRIPTION}"), vm());
    let page = |item: Value| json!({"value": Value::Array(vec![item])});
    let cpu = json!({"value": "Percentage CPU"});
    let series = json!([{"data": [{"timeStamp": "t1", "average": 99.5}, {"timeStamp": "t2"}]}]);
    let event = json!({"operationName": {"value": "deploy"}, "claims": {"ipaddr": "192.0.2.1"}});
    let table = json!({"name": "PrimaryResult", "columns": [{"name": "x", "type": "long"}], "rows": [[1], [2], [3]]});
    let versions = json!([{"resourceType": "virtualMachines", "apiVersions": ["2024-11-01"]}]);
    for (route, reply) in [
        ("/token".to_owned(), json!({"access_token": "arm-token", "refresh_token": "again"})),
        (
            "/subscriptions".to_owned(),
            page(json!({"subscriptionId": SUBSCRIPTION, "state": "Enabled"})),
        ),
        (format!("{scope}/resourcegroups"), page(json!({"name": "shop"}))),
        (format!("{scope}/providers/Microsoft.Compute"), json!({"resourceTypes": versions})),
        (format!("{scope}/providers/Microsoft.Insights/eventtypes/*"), page(event)),
        (vm.clone(), json!({"id": vm})),
        (
            format!("{vm}/providers/Microsoft.Insights/metricDefinitions"),
            page(json!({"name": cpu})),
        ),
        (
            format!("{vm}/providers/Microsoft.Insights/metrics"),
            page(json!({"name": cpu, "timeseries": series})),
        ),
        (format!("{}/query", workspace()), json!({"tables": [table]})),
    ] {
        arm.always(&route, Answer::json(&reply));
    }
    arm.on(&format!("{scope}/resources"), move |request| {
        let wants_workspace = request.query("$filter").is_some_and(|it| it.contains(WORKSPACE));
        let (kind, name) = if wants_workspace { (WORKSPACE, "logs") } else { (VM, "web1") };
        Answer::json(&page(json!({"id": id(kind, name), "name": name, "type": kind})))
    });
    arm.always(&format!("POST {vm}/restart"), Answer::empty(202));
    arm
}

/// A service principal's connection, with all nine tools.
pub(super) fn document(arm: &Recorder) -> Value {
    let auth = json!({
        "kind": "client_credentials",
        "client_id": "app",
        "client_secret": "the-app-secret",
        "token_url": format!("{}/token", arm.url()),
    });
    json!({"connector": "azure", "base_url": arm.url(), "auth": auth, "actions": ["azure_*"]})
}
