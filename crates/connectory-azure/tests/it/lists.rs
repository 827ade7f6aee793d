//! Lists are one page, and say when there is more.

use connectory_toolkit::ErrorCode;
use serde_json::{Value, json};

use crate::azure::{ARM, Azure, SUBSCRIPTION, assert_error, ok};

fn page(count: usize) -> Value {
    json!({"value": (0..count).map(|n| json!({"name": format!("item{n}")})).collect::<Value>()})
}

#[tokio::test]
async fn a_next_link_means_truncated_and_is_not_followed() {
    let scope = json!({"subscriptionId": SUBSCRIPTION});
    for (tool, arguments, name) in [
        ("list_subscriptions", &json!({}), "subscriptions"),
        ("list_resource_groups", &scope, "resourceGroups"),
        ("list_resources", &scope, "resources"),
        ("list_activity_log", &scope, "events"),
    ] {
        for (link, truncated) in [(json!(format!("{ARM}/next")), true), (Value::Null, false)] {
            let azure = Azure::new([ok(json!({"value": [], "nextLink": link}))]);
            let result = azure.call(tool, arguments.clone()).await.unwrap();
            assert_eq!((&result[name], &result["truncated"]), (&json!([]), &json!(truncated)));
        }
    }
}

#[tokio::test]
async fn top_cuts_a_list_and_says_so() {
    for (available, truncated) in [(2, false), (3, true)] {
        let azure = Azure::new([ok(page(available))]);
        let arguments = json!({"subscriptionId": SUBSCRIPTION, "top": 2});
        let result = azure.call("list_resource_groups", arguments).await.unwrap();
        assert_eq!((&result["count"], &result["truncated"]), (&json!(2), &json!(truncated)));
        assert_eq!(azure.query(0)["$top"], "3");
    }
}

#[tokio::test]
async fn a_list_fills_the_reply_limit_and_never_passes_it() {
    for limit in (60..2400).step_by(13) {
        let azure = Azure::limited(limit, [ok(page(120))]);
        let arguments = json!({"subscriptionId": SUBSCRIPTION});
        let result = azure.call("list_resources", arguments).await.unwrap();
        let is_whole = result["resources"].as_array().unwrap().len() == 120;
        let size = result.to_string().len();
        assert!(size <= limit && (is_whole || size + 21 > limit), "{size} of {limit}");
        assert_eq!(result["truncated"], !is_whole);
    }
}

#[tokio::test]
async fn filter_text_stays_inside_its_literal() {
    let azure = Azure::new([ok(page(0))]);
    let arguments =
        json!({"subscriptionId": SUBSCRIPTION, "resourceType": "A/b", "nameContains": "o'&x=+"});
    azure.call("list_resources", arguments).await.unwrap();
    assert_eq!(azure.query(0)["$filter"], "resourceType eq 'A/b' and substringof('o''&x=+',name)");
}

#[tokio::test]
async fn a_tag_filter_goes_to_azure_alone_and_the_type_is_matched_here() {
    let value = json!([{"name": "a", "type": "Microsoft.Web/sites"}, {"name": "b", "type": "A/b"}]);
    let azure = Azure::new([ok(json!({"value": value}))]);
    let arguments = json!({
        "subscriptionId": SUBSCRIPTION,
        "resourceType": "microsoft.web/sites",
        "tagName": "env",
        "tagValue": "prod",
    });
    let result = azure.call("list_resources", arguments).await.unwrap();
    assert_eq!(azure.query(0)["$filter"], "tagName eq 'env' and tagValue eq 'prod'");
    assert_eq!(result["resources"], json!([value[0]]));
}

#[tokio::test]
async fn an_unrecognised_reply_is_not_an_empty_list() {
    let outcome = Azure::new([ok(json!({}))]).call("list_subscriptions", json!({})).await;
    assert_error(outcome, ErrorCode::UpstreamError, &["expected shape"]);
}
