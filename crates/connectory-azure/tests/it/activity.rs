//! The activity log: its filter, and what it leaves out.

use serde_json::json;

use crate::azure::{Azure, SUBSCRIPTION, ok, vm};

#[tokio::test]
async fn claims_and_client_addresses_are_neither_asked_for_nor_shown() {
    let event = json!({
        "operationName": {"value": "restart", "localizedValue": "Restart"},
        "caller": "ops@example.com",
        "claims": {"ipaddr": "192.0.2.1"},
        "httpRequest": {"clientIpAddress": "192.0.2.1"},
        "properties": {"ipAddress": "192.0.2.1"},
    });
    let azure = Azure::new([ok(json!({"value": [event]}))]);
    let result = azure.call("list_activity_log", json!({"resourceId": vm()})).await.unwrap();
    assert_eq!(
        result["events"],
        json!([{"operationName": "restart", "caller": "ops@example.com"}])
    );
    let select = &azure.query(0)["$select"];
    assert!(select.contains("operationName,") && !select.contains("claims"), "{select}");
}

#[tokio::test]
async fn a_filter_that_saw_one_page_says_where_to_go_on() {
    let yesterday =
        (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24)).strftime("%F").to_string();
    let at = format!("{yesterday}T03:04:05.1234567Z");
    let event = json!({"status": {"value": "Started"}, "eventTimestamp": at});
    let pages = [ok(json!({"value": [event], "nextLink": "more"})), ok(json!({"value": []}))];
    let azure = Azure::new(pages);
    let mut arguments = json!({"subscriptionId": SUBSCRIPTION, "status": "Failed"});
    let result = azure.call("list_activity_log", arguments.clone()).await.unwrap();
    let warning = result["warning"].as_str().unwrap();
    assert!(warning.contains("newest 1 events") && warning.contains("03:04:05.1234567Z"));
    arguments["endTime"] = event["eventTimestamp"].clone();
    azure.call("list_activity_log", arguments).await.unwrap();
    assert!(azure.query(1)["$filter"].contains(&format!("le '{yesterday}T03:04:0")));
}

#[tokio::test]
async fn azure_gets_one_clause_and_the_rest_is_matched_here() {
    let event = |status: &str| json!({"status": {"value": status}, "correlationId": "c"});
    let azure = Azure::new([ok(json!({"value": [event("Started"), event("Failed")]}))]);
    let arguments = json!({
        "subscriptionId": SUBSCRIPTION,
        "resourceGroup": "shop",
        "correlationId": "c",
        "status": "failed",
    });
    let result = azure.call("list_activity_log", arguments).await.unwrap();
    assert_eq!(result["events"], json!([{"status": "Failed", "correlationId": "c"}]));
    let [start, end] = ["start", "end"].map(|name| result["window"][name].as_str().unwrap());
    let window = format!("eventTimestamp ge '{start}' and eventTimestamp le '{end}'");
    assert_eq!(azure.query(0)["$filter"], format!("{window} and resourceGroupName eq 'shop'"));
    assert!(end.ends_with('Z') && result["window"]["timespanHours"] == 24);
}

#[tokio::test]
async fn a_window_past_retention_or_a_resource_outside_the_scope_is_refused() {
    for (name, value, phrase) in [
        ("timespanHours", json!(2161), "90 days"),
        ("endTime", json!("2020-01-01T00:00:00+02:00"), "90 days"),
        ("endTime", json!("yesterday"), "Invalid `endTime`"),
        ("resourceGroup", json!("other"), "outside the given `resourceGroup`"),
    ] {
        Azure::refuses("list_activity_log", json!({"resourceId": vm(), name: value}), phrase).await;
    }
}
