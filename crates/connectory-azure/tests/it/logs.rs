//! Log queries: the window, the row limit and partial failure.

use connectory_toolkit::{ErrorCode, body};
use http::Response;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::azure::{Azure, arm, assert_error, id, logs_arguments, ok, reply, seeded, vm};

fn table(rows: usize) -> Value {
    let rows: Value = (0..rows).map(|n| json!([n])).collect();
    json!({"name": "PrimaryResult", "columns": [{"name": "n", "type": "long"}], "rows": rows})
}

#[tokio::test]
async fn a_query_goes_through_arm_and_states_its_window() {
    for (hours, timespan) in [(json!(168), "PT168H"), (json!(0.5), "PT30M")] {
        let azure = Azure::new([ok(json!({"tables": [table(1)]}))]);
        let result = azure.call("query_logs", logs_arguments("T", hours.clone())).await.unwrap();
        let workspace = id("Microsoft.OperationalInsights/workspaces/logs");
        assert_eq!(azure.lines(), [format!("POST {workspace}/query?api-version=2017-10-01")]);
        assert_eq!(azure.sent()[0].headers()["content-type"], "application/json");
        assert_eq!(azure.body(0)["timespan"], timespan);
        assert_eq!(result["window"]["timespanHours"], hours);
        assert_eq!((&result["truncated"], result.get("warning")), (&json!(false), None));
    }
}

#[tokio::test]
async fn the_window_is_required_and_refused_above_seven_days() {
    Azure::refuses("query_logs", logs_arguments("T", Value::Null), "`timespanHours` is req").await;
    Azure::refuses("query_logs", logs_arguments("T", 168.1), "limit of 168 hours").await;
    Azure::refuses("query_logs", logs_arguments("T", 0), "at least a minute").await;
}

#[tokio::test]
async fn a_query_that_reaches_past_the_window_is_warned_of() {
    for (query, warned) in [
        ("T | where TimeGenerated > ago(30d)", true),
        ("let back = 1.5days; T | where TimeGenerated > now(-back)", true),
        ("T | where TimeGenerated between (now()-25h..now())", true),
        ("T | where TimeGenerated > ago(1d) and Text has '30d' // not ago(30d)", false),
    ] {
        let azure = Azure::new([ok(json!({"tables": [table(0)]}))]);
        let result = azure.call("query_logs", logs_arguments(query, 24)).await.unwrap();
        let warning = result["warning"].as_str().unwrap_or_default();
        assert_eq!(warning.contains("only the last 24 hours were searched"), warned, "{query}");
    }
}

#[tokio::test]
async fn the_row_limit_survives_any_ending_and_holds_for_every_table() {
    for query in ["T // note", "T;", "T | render timechart", "A; B"] {
        let azure = Azure::new([ok(json!({"tables": [table(2), table(9)]}))]);
        let mut arguments = logs_arguments(query, 1);
        arguments["top"] = json!(2);
        let result = azure.call("query_logs", arguments).await.unwrap();
        assert_eq!(azure.body(0)["query"], format!("set query_take_max_records=3;\n{query}"));
        assert_eq!(result["truncated"], true);
        for (table, cut) in [(&result["tables"][0], false), (&result["tables"][1], true)] {
            assert_eq!((&table["rows"], &table["truncated"]), (&json!([[0], [1]]), &json!(cut)));
        }
    }
}

#[tokio::test]
async fn commands_settings_and_other_resources_are_refused() {
    for (query, phrase) in [
        ("\u{feff} // why\r\n .drop table T", "control commands"),
        ("T; .show tables", "control commands"),
        ("set notruncation; T", "`set`"),
        (" ; // nothing", "empty"),
    ] {
        Azure::refuses("query_logs", logs_arguments(query, 1), phrase).await;
    }
    let mut arguments = logs_arguments("T", 1);
    arguments["workspaceId"] = json!(vm());
    Azure::refuses("query_logs", arguments, "not a Microsoft.OperationalInsights/workspaces").await;
}

#[test]
fn a_set_counts_outside_strings_and_comments_only() {
    let actions = arm().actions();
    let logs = actions.iter().find(|action| action.tool().name == "azure_query_logs").unwrap();
    let accepts = |query: &str| logs.preview(logs_arguments(query, 1).as_object().unwrap()).is_ok();
    proptest!(seeded(), |(noise in r#"[é'"\\/@; .]{0,8}"#)| {
        let text = format!("; set {noise}");
        for hidden in [
            format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'")),
            format!("@\"{}\"", text.replace('"', "\"\"")),
            format!("```\n{text}```"),
            format!("1 // {text}\n"),
        ] {
            let query = format!("print {hidden}");
            prop_assert!(accepts(&query), "{query}");
            let with_set = query + "; set x = 1; T";
            prop_assert!(!accepts(&with_set), "{with_set}");
        }
    });
}

#[tokio::test]
async fn a_partial_failure_after_a_huge_table_is_reported_first() {
    let rows = r#"["a \"long\" row ]}",1],"#.repeat(400_000);
    let error = json!({"code": "PartialError", "details": [{"innererror": {"message": "E_BIG"}}]});
    let huge = format!(r#"{{"tables":[{{"columns":[],"rows":[{rows}[]]}}],"error":{error}}}"#);
    let azure = Azure::limited(2000, [Ok(Response::new(body(huge)))]);
    let result = azure.call("query_logs", logs_arguments("T", 1)).await.unwrap();
    assert_eq!((&result["partial"], &result["truncated"]), (&json!(true), &json!(true)));
    assert_eq!(result["error"], json!({"code": "PartialError", "message": "E_BIG"}));
    assert_eq!(result["tables"][0]["rows"][0], json!(["a \"long\" row ]}", 1]));
    let text = result.to_string();
    assert!(text.len() <= 2000 && text.starts_with(r#"{"warning":"The query failed in part"#));
}

#[tokio::test]
async fn only_a_whole_recognised_reply_is_a_result() {
    let cut_off = Ok(Response::new(body(r#"{"tables":[{"columns":[],"rows":[[1],[2]"#)));
    let failed = ok(json!({"error": {"code": "EngineError", "message": "No."}}));
    for broken in [cut_off, failed, ok(Value::Null), ok(json!({"Tables": []}))] {
        let outcome = Azure::new([broken]).call("query_logs", logs_arguments("T", 1)).await;
        assert_error(outcome, ErrorCode::UpstreamError, &[]);
    }
    let empty = Azure::new([reply(204, &[], Value::Null)]);
    assert_eq!(
        empty.call("query_logs", logs_arguments("T", 1)).await.unwrap()["tables"],
        json!([])
    );
}
