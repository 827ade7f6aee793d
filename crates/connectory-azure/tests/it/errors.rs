//! Azure's refusals, as codes to branch on and sentences to act on.

use std::time::Duration;

use connectory_toolkit::ErrorCode::{self, Forbidden, Throttled, Unauthorized};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::azure::{
    Azure, GROUP, SUBSCRIPTION, assert_error, logs_arguments, ok, refusal, reply, vm,
};

#[tokio::test]
async fn azures_code_decides_before_the_status() {
    for (status, code, message, expected, phrase) in [
        (403, "ExpiredAuthenticationToken", "", Unauthorized, "Reconnect"),
        (403, "InvalidAuthenticationTokenAudience", "", Unauthorized, "cloud or scopes"),
        (401, "InvalidAuthenticationTokenTenant", "", Unauthorized, "`tenant`"),
        (401, "RequestDisallowedByAzure", "Use MFA.", Unauthorized, "multi-factor"),
        (401, "RequestDisallowedByAzure", "Not this region.", Forbidden, "no role helps"),
        (403, "RequestDisallowedByPolicy", "Policy 'P1'.", Forbidden, "'P1'"),
        (409, "ScopeLocked", "", Forbidden, "A lock refuses this, and no role helps"),
        (
            403,
            "AuthorizationFailed",
            "no authorization to perform action 'a/b'",
            Forbidden,
            "`a/b`",
        ),
        (404, "SubscriptionNotFound", "", ErrorCode::NotFound, "SubscriptionNotFound"),
    ] {
        let azure = Azure::new([refusal(status, code, message)]);
        assert_error(azure.call("list_subscriptions", json!({})).await, expected, &[phrase]);
    }
}

#[tokio::test]
async fn a_denied_read_names_its_action_and_role() {
    let scope = json!({"subscriptionId": SUBSCRIPTION});
    let metrics = json!({"resourceId": vm(), "metricNames": ["CPU"]});
    for (tool, arguments, action, role) in [
        ("list_subscriptions", json!({}), "Resources/subscriptions/read", "role Reader at"),
        ("list_resource_groups", scope.clone(), "resourceGroups/read", "role Reader at"),
        ("list_resources", scope.clone(), "subscriptions/resources/read", "role Reader at"),
        ("get_resource", json!({"resourceId": GROUP}), "resourceGroups/read", "role Reader at"),
        ("query_logs", logs_arguments("T", 1), "query/read", "Reader or Log Analytics Reader"),
        ("get_metrics", metrics, "metrics/read", "Reader or Monitoring Reader"),
        ("list_activity_log", scope, "values/read", "Reader or Monitoring Reader"),
    ] {
        let azure = Azure::new([refusal(403, "AuthorizationFailed", "")]);
        assert_error(azure.call(tool, arguments).await, Forbidden, &[action, role]);
    }
}

#[tokio::test]
async fn a_dead_token_is_refreshed_once_even_behind_a_403() {
    for status in [401, 403] {
        let dead = || refusal(status, "ExpiredAuthenticationToken", "");
        let replies = [dead(), ok(json!({"value": []})), dead(), dead()];
        let azure = Azure::with(replies, |builder, script| builder.refresher(script));
        azure.call("list_subscriptions", json!({})).await.unwrap();
        let tokens = azure.sent().into_iter().map(|sent| sent.headers()["authorization"].clone());
        assert_eq!(tokens.collect::<Vec<_>>(), ["Bearer first", "Bearer fresh"]);
        assert_error(azure.call("list_subscriptions", json!({})).await, Unauthorized, &[]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_short_throttle_is_waited_out_and_a_long_one_states_the_wait_and_budget() {
    let throttle = |wait| {
        let budget = ("x-ms-ratelimit-remaining-subscription-reads", "17");
        reply(429, &[("retry-after", wait), budget], Value::Null)
    };
    let start = Instant::now();
    let azure = Azure::new([throttle("2"), ok(json!({"value": []})), throttle("90")]);
    azure.call("list_subscriptions", json!({})).await.unwrap();
    let error = azure.call("list_subscriptions", json!({})).await.unwrap_err();
    assert_eq!((start.elapsed(), error.retry_after), (Duration::from_secs(2), Some(90)));
    assert_error(Err(error), Throttled, &["90 seconds", "subscription-reads: 17."]);
}
