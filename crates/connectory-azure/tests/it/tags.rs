//! Tags are merged, and the approver learns what that overwrites.

use connectory_toolkit::ErrorCode;
use serde_json::{Map, Value, json};

use crate::azure::{Azure, GROUP, Scripted, assert_error, id, ok, refusal, reply, vm};

fn tagged(tags: Value) -> Scripted {
    ok(json!({"properties": Map::from_iter([("tags".to_owned(), tags)])}))
}

#[tokio::test]
async fn tags_are_merged_and_the_approver_sees_each_overwritten_value() {
    let after = json!({"Env": "test", "cost": "7", "owner": "ops", "tier": "1"});
    let before = json!({"Env": "prod", "cost": "7", "tier": "1"});
    let azure = Azure::new([tagged(before), tagged(after.clone())]);
    let tags = json!({"env": "test", "owner": "ops", "tier": "1"});
    let result =
        azure.call("tag_resource", json!({"resourceId": GROUP, "tags": tags})).await.unwrap();
    let target =
        format!("{GROUP}/providers/Microsoft.Resources/tags/default?api-version=2025-04-01");
    assert_eq!(azure.lines(), [format!("GET {target}"), format!("PATCH {target}")]);
    assert_eq!(azure.body(1), json!({"operation": "Merge", "properties": {"tags": tags}}));
    assert_eq!((&result["status"], &result["tags"]), (&json!("succeeded"), &after));
    let expected = [
        r#"Overwrites the tag "Env": "prod" becomes "test"."#,
        r#"Adds the tag "owner" with the value "ops"."#,
        r#"Leaves the tag "tier" as "1"."#,
    ];
    assert!(azure.told()[0].starts_with(&expected.join("\n")), "{:?}", azure.told());
}

#[tokio::test]
async fn the_approver_is_told_when_the_current_tags_cannot_be_read() {
    let denied = || refusal(403, "AuthorizationFailed", "");
    let azure = Azure::new([denied(), denied()]);
    let outcome = azure.call("tag_resource", json!({"resourceId": vm(), "tags": {"a": "b"}})).await;
    assert!(azure.told()[0].contains(r#"read (forbidden), so any existing value of ["a"] will"#));
    assert_error(outcome, ErrorCode::Forbidden, &["Resources/tags/write", "Tag Contributor"]);
}

#[tokio::test]
async fn a_merge_is_reported_as_what_it_was() {
    let arguments = json!({"resourceId": vm(), "tags": {"a": "b"}});
    for (limit, answer, status) in [
        (1000, reply(202, &[], Value::Null), "accepted"),
        (1000, ok(json!("unreadable")), "succeeded"),
        (50, tagged(json!({"a": "b"})), "succeeded"),
    ] {
        let azure = Azure::limited(limit, [tagged(Value::Null), answer]);
        assert_eq!(azure.call("tag_resource", arguments.clone()).await.unwrap()["status"], status);
    }
}

#[tokio::test]
async fn tags_that_azure_would_refuse_or_that_remove_are_refused_first() {
    let many: Map<_, _> = (0..51).map(|n| (n.to_string(), json!(""))).collect();
    for (tags, phrase) in [
        (json!({}), "1 to 50"),
        (json!(many), "1 to 50"),
        (json!({"a": null}), "expected a string"),
        (json!({"a/b": ""}), "control character or one of"),
        (json!({"Env": "a", "env": "b"}), "given twice"),
        (json!({"a": "x".repeat(257)}), "over 256"),
        (json!({"x".repeat(129): ""}), "1 to 128"),
    ] {
        let arguments =
            json!({"resourceId": id("Microsoft.Storage/storageAccounts/a"), "tags": tags});
        Azure::refuses("tag_resource", arguments, phrase).await;
    }
}
