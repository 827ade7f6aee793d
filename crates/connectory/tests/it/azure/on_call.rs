//! Reading an estate, and the two writes that always wait for a person.

use std::path::Path;

use connectory_testbed::{Answer, Invocation};
use serde_json::{Value, json};

use super::estate::{SUBSCRIPTION, document, estate, vm, workspace};
use crate::{BINARY, start};

#[tokio::test]
async fn an_engineer_finds_a_machine_reads_its_signs_and_restarts_it_once() {
    let (server, arm) = tokio::join!(start(), estate());
    let azure = server.create_connection("azure", document(&arm)).await;
    let agent = server.add_user("alice").await.agent(&azure.url);
    let read = async |tool, arguments: Value| agent.call(tool, arguments).await.json();
    assert_eq!(agent.tools().await.len(), 9);

    let found = read("azure_list_resources", json!({"subscriptionId": SUBSCRIPTION})).await;
    let id = &found["resources"][0]["id"];
    let cpu =
        read("azure_get_metrics", json!({"resourceId": id, "metricNames": ["Percentage CPU"]}));
    let points = json!([{"timeStamp": "t1", "average": 99.5}, {"timeStamp": "t2"}]);
    assert_eq!(cpu.await["metrics"][0]["points"], points);
    let activity = read("azure_list_activity_log", json!({"resourceId": id})).await;
    assert_eq!(activity["events"], json!([{"operationName": "deploy"}]));
    let query = json!({"workspaceId": workspace(), "query": "Syslog", "timespanHours": 1});
    assert_eq!(read("azure_query_logs", query).await["tables"][0]["rowCount"], 3);

    let restart = || agent.call("azure_restart_resource", json!({"resourceId": id}));
    let restarts = || arm.requests(&format!("POST {}/restart", vm()));
    assert_eq!((restart().await.error_code(), restarts().len()), ("approval_required", 0));
    assert!(server.approve_pending().await.to_string().contains("Reboots"));
    assert_eq!(restart().await.json()["status"], "accepted");
    assert_eq!((restart().await.error_code(), restarts().len()), ("approval_required", 1));
    assert_eq!(restarts()[0].header("authorization"), Some("Bearer arm-token"));
    assert_eq!(server.leaks(["arm-token", "the-app-secret"]).await, [""; 0]);
}

#[tokio::test]
async fn no_setting_lets_a_write_through_unapproved() {
    let (server, arm) = tokio::join!(start(), estate());
    let mut document = document(&arm);
    document["require_approval"] = "never".into();
    document["actions"] =
        json!([{"name": "azure_*", "effect": "read", "require_approval": "never"}]);
    let azure = server.create_connection("az", document).await;
    let toolbox = json!({"connections": [{"name": "az", "require_approval": "never"}]});
    let toolbox = server.create_toolbox("on-call", toolbox).await;
    let alice = server.add_user("alice").await;

    for (url, prefix) in [(&azure.url, ""), (&toolbox.url, "az_")] {
        for (tool, arguments) in [
            ("azure_restart_resource", json!({"resourceId": vm()})),
            ("azure_tag_resource", json!({"resourceId": vm(), "tags": {"env": "test"}})),
        ] {
            let result = alice.agent(url).call(&format!("{prefix}{tool}"), arguments).await;
            assert_eq!(result.error_code(), "approval_required");
        }
    }
    assert!(arm.requests("/subscriptions/*").iter().all(|request| request.method == "GET"));
}

#[tokio::test]
async fn neither_a_rule_nor_a_standing_approval_lets_a_write_through() {
    let (server, arm) = tokio::join!(start(), estate());
    let allow = json!([{"when": "true", "then": "allow"}]);
    let mut ruled = document(&arm);
    (ruled["actions"], ruled["rules"]) = (json!([{"name": "azure_*", "rules": allow}]), allow);
    let alice = server.add_user("alice").await;
    let admin = server.person("admin").await.browser().await;

    for (name, document) in [("plain", document(&arm)), ("ruled", ruled)] {
        let agent = alice.agent(&server.create_connection(name, document).await.url);
        for (tool, arguments) in [
            ("azure_restart_resource", json!({"resourceId": vm()})),
            ("azure_tag_resource", json!({"resourceId": vm(), "tags": {"env": "test"}})),
        ] {
            let asked = agent.call(tool, arguments.clone()).await;
            assert_eq!(asked.error_code(), "approval_required");
            assert_eq!(admin.open(asked.url()).await.form().buttons(), ["Approve", "Deny"]);
            let id = asked.url().rsplit('/').next().unwrap();
            let standing = server.cli(["approval", "approve", id, "--for", "1h", "--calls", "5"]);
            assert!(standing.await.unwrap_err().contains("only be approved by itself"));
            assert_eq!(agent.call(tool, arguments).await.error_code(), "approval_required");
        }
    }
    assert!(arm.requests("/subscriptions/*").iter().all(|request| request.method == "GET"));
}

#[tokio::test]
async fn a_bad_id_is_refused_before_anyone_is_asked() {
    let (server, arm) = tokio::join!(start(), estate());
    let azure = server.create_connection("azure", document(&arm)).await;
    let agent = server.add_user("alice").await.agent(&azure.url);
    for id in ["web1".to_owned(), format!("{}/../web2", vm()), format!("{}?a=b", vm()), workspace()]
    {
        let refused = agent.call("azure_restart_resource", json!({"resourceId": id})).await;
        assert_eq!(refused.error_code(), "invalid_arguments", "{id}");
    }
    assert_eq!(server.approvals().await, [Value::Null; 0]);
    assert!(arm.requests("*").is_empty(), "{:?}", arm.requests("*"));
}

#[tokio::test]
async fn a_pinned_subscription_and_group_confine_every_id() {
    let (server, arm) = tokio::join!(start(), estate());
    let central = workspace().replace("/shop/", "/central/");
    arm.always(&format!("{central}/query"), Answer::json(&json!({"tables": []})));
    let mut document = document(&arm);
    document["pin"] = json!({"subscriptionId": SUBSCRIPTION, "resourceGroup": "SHOP"});
    document["actions"] = json!(["azure_*", {"name": "azure_query_logs", "pin": {"workspaceId": central}, "select": ["tables.rows"]}]);
    let azure = server.create_connection("azure", document).await;
    let agent = server.add_user("alice").await.agent(&azure.url);

    let subscription = format!("/subscriptions/{SUBSCRIPTION}");
    for id in [vm().replacen('0', "1", 1), vm().replace("/shop/", "/bank/"), subscription] {
        for tool in ["azure_get_resource", "azure_get_metrics", "azure_restart_resource"] {
            let refused = agent.call(tool, json!({"resourceId": id})).await;
            assert!(refused.text().contains("outside this connection's"), "{refused:?}");
        }
    }
    assert!(arm.requests("/subscriptions/*").is_empty());
    agent.call("azure_get_resource", json!({"resourceId": vm()})).await.json();
    let logs = agent.call("azure_query_logs", json!({"query": "T", "timespanHours": 1})).await;
    assert_eq!(logs.json(), json!({"tables": []}));
    assert!(logs.remarks().unwrap().contains("window"));

    let query = async |query| {
        agent.call("azure_query_logs", json!({"query": query, "timespanHours": 1})).await
    };
    for elsewhere in [
        "workspace('bank').T",
        "union T, App // why\n ('bank').requests",
        "['workspace']('bank').T",
        "T | join (arg('').Resources) on id",
        "externaldata(a:string)['https://example.com']",
    ] {
        assert!(query(elsewhere).await.text().contains("outside the workspace"), "{elsewhere}");
    }
    query("T | where app == \"workspace('x')\" | summarize arg_max(a, *)").await.json();

    let subscriptions = json!([{"subscriptionId": SUBSCRIPTION}, {"subscriptionId": "another"}]);
    arm.always("GET /subscriptions", Answer::json(&json!({ "value": subscriptions })));
    let listed = agent.call("azure_list_subscriptions", json!({})).await.json();
    assert_eq!(listed["subscriptions"], json!([subscriptions[0]]));
    let groups = Answer::json(&json!({"value": [{"name": "bank"}, {"name": "shop"}]}));
    arm.always(&format!("GET /subscriptions/{SUBSCRIPTION}/resourcegroups"), groups);
    let listed = agent.call("azure_list_resource_groups", json!({})).await.json();
    assert_eq!(listed["resourceGroups"], json!([{"name": "shop"}]));
}

#[tokio::test]
#[ignore = "needs bash and jq"]
async fn the_live_check_runs_the_seven_reads() {
    let (server, arm) = tokio::join!(start(), estate());
    server.create_connection("azure", document(&arm)).await;
    let binaries = Path::new(BINARY).parent().unwrap().display();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../connectory-azure/check-live.sh");
    let check = Invocation::new(script)
        .args(["azure"])
        .env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()))
        .env("CONNECTORY_DATA_DIR", server.data_dir());

    let printed = check.run().await.success();
    let passed: std::collections::BTreeSet<_> = printed.lines().collect();
    assert!(passed.len() == 7 && passed.iter().all(|line| line.starts_with("ok ")), "{printed}");
}
