//! Metrics: gaps, errors of their own, and the choice of interval.

use connectory_toolkit::ErrorCode;
use serde_json::{Value, json};

use crate::azure::{Azure, assert_error, ok, refusal, vm};

fn arguments(names: &[&str], hours: u32) -> Value {
    json!({"resourceId": vm(), "metricNames": names, "timespanHours": hours})
}

fn measured(points: &Value) -> Value {
    json!({"name": {"value": "CPU"}, "errorCode": "Success", "timeseries": [{"data": points}]})
}

#[tokio::test]
async fn every_metric_is_returned_with_its_gaps_or_its_own_error() {
    let points = json!([{"timeStamp": "t1", "average": 0}, {"timeStamp": "t2"}]);
    let failed = json!({"name": {"value": "a,b"}, "errorCode": "Throttled", "errorMessage": "No."});
    let azure = Azure::new([ok(json!({"value": [measured(&points), failed]}))]);
    let result = azure.call("get_metrics", arguments(&["cpu", "a,b", "Lost"], 1)).await.unwrap();
    assert_eq!(azure.query(0)["metricnames"], "cpu,a%2b,Lost");
    let metrics = &result["metrics"];
    assert_eq!(metrics[0], json!({"name": "CPU", "truncated": false, "points": points}));
    assert_eq!(metrics[1]["error"], json!({"code": "Throttled", "message": "No."}));
    assert_eq!((&metrics[2]["name"], &result["partial"]), (&json!("Lost"), &json!(true)));
}

#[tokio::test]
async fn the_interval_is_the_finest_that_fits_and_the_result_says_so() {
    for (limit, hours, asked, interval, points) in [
        (65_536, 1, None, "PT1M", 60),
        (65_536, 1, Some("PT15M"), "PT15M", 4),
        (65_536, 24, None, "PT5M", 288),
        (65_536, 720, Some("PT1M"), "PT1H", 720),
        (4096, 720, None, "P1D", 30),
        (1000, 720, None, "FULL", 1),
    ] {
        let point =
            json!({"timeStamp": "2026-01-01T00:00:00Z", "average": 0.123_456_789_012_345_67});
        let reply = json!({"interval": interval, "value": [measured(&json!(vec![point; points]))]});
        let azure = Azure::limited(limit, [ok(reply)]);
        let mut arguments = arguments(&["CPU"], hours);
        arguments["interval"] = json!(asked);
        let result = azure.call("get_metrics", arguments).await.unwrap();
        assert_eq!(azure.query(0)["interval"], interval);
        assert_eq!((&result["interval"], &result["truncated"]), (&json!(interval), &json!(false)));
        assert_eq!(result["note"].is_string(), interval != asked.unwrap_or("PT1M"));
    }
}

#[tokio::test]
async fn too_many_points_are_cut_to_the_newest() {
    let points: Value = (0..43_200).map(|n| json!({"timeStamp": "t", "average": n})).collect();
    let azure = Azure::new([ok(json!({"value": [measured(&points)]}))]);
    let result = azure.call("get_metrics", arguments(&["CPU"], 720)).await.unwrap();
    assert!((65_000..=65_536).contains(&result.to_string().len()));
    let metric = &result["metrics"][0];
    assert_eq!(metric["points"].as_array().unwrap().last(), Some(&points[43_199]));
    assert!(result["truncated"] == true && metric["note"].as_str().unwrap().contains("of 43200"));
}

#[tokio::test]
async fn only_the_first_series_is_shown_and_it_is_labelled() {
    let series =
        |disk: &str| json!({"metadatavalues": [{"name": {"value": "LUN"}, "value": disk}]});
    let metric = json!({"name": {"value": "IO"}, "timeseries": [series("0"), series("1")]});
    let azure = Azure::new([ok(json!({"value": [metric]}))]);
    let result = azure.call("get_metrics", arguments(&["IO"], 1)).await.unwrap();
    assert_eq!(result["metrics"][0]["dimensions"], json!({"LUN": "0"}));
    assert_eq!(result["metrics"][0]["note"], "Shows only the first of 2 series.");
    assert!(!azure.query(0).contains_key("$filter"));
}

#[tokio::test]
async fn a_window_that_azure_shortens_is_warned_of() {
    let timespan = "2026-01-01T00:00:00Z/2026-01-31T00:00:00Z";
    for (hours, warned) in [(720, false), (2160, true)] {
        let azure =
            Azure::new([ok(json!({"timespan": timespan, "value": [measured(&json!([]))]}))]);
        let result = azure.call("get_metrics", arguments(&["CPU"], hours)).await.unwrap();
        assert_eq!(
            (&result["timespan"], result["warning"].is_string()),
            (&json!(timespan), warned)
        );
    }
}

#[tokio::test]
async fn an_unknown_name_lists_the_valid_ones() {
    let definitions =
        || ok(json!({"value": [{"name": {"value": "CPU"}}, {"name": {"value": "IO"}}]}));
    let azure = Azure::new([refusal(400, "BadRequest", "No such."), definitions(), definitions()]);
    let outcome = azure.call("get_metrics", arguments(&["CUP"], 1)).await;
    assert_error(outcome, ErrorCode::InvalidArguments, &["Valid metrics: CPU, IO."]);
    let listed = azure.call("get_metrics", json!({"resourceId": vm()})).await.unwrap();
    assert_eq!(listed["availableMetrics"], json!([{"name": "CPU"}, {"name": "IO"}]));
}

#[tokio::test]
async fn azures_limits_are_refused_by_name() {
    Azure::refuses("get_metrics", arguments(&["CPU"], 2233), "93 days").await;
    Azure::refuses("get_metrics", arguments(&["CPU"; 21], 1), "at most 20").await;
    let mean = json!({"resourceId": vm(), "aggregation": "Maximum, mean"});
    Azure::refuses("get_metrics", mean, "none of average").await;
}
