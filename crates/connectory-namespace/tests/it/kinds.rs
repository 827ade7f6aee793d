//! A kind of connector that the namespace has never heard of is governed like any other.

use connectory_namespace::{AuditFilter, DEFAULT_PROJECT, Decision, Deleting, Role};
use connectory_toolkit::ErrorCode;
use serde_json::json;

use crate::harness::{Harness, link_id};

#[tokio::test]
async fn a_new_kind_gets_pins_approval_and_audit() {
    let namespace = Harness::open().await;
    let document = json!({"connector": "toy", "actions": ["*"], "pin": {"shelf": "top"}});
    let toy = namespace.connect("toy", document).await;
    let alice = namespace.user("alice", Role::Approver).await;
    let add = |arguments| namespace.call(&alice, &toy, "add_note", arguments);

    assert_eq!(add(json!({"shelf": "low"})).await.unwrap_err().code, ErrorCode::InvalidArguments);
    let waiting = add(json!({"text": "hi"})).await.unwrap_err();
    assert_eq!(waiting.code, ErrorCode::ApprovalRequired);
    let approval = namespace.decide(&alice.person, link_id(&waiting), Decision::Approve, None);
    let shown = json!(approval.await.unwrap());
    assert_eq!(shown["request"], json!({"message": r#"Add a note: {"text":"hi","shelf":"top"}"#}));
    assert_eq!(add(json!({"text": "hi"})).await.unwrap(), json!([{"text": "hi", "shelf": "top"}]));

    let audit = json!(namespace.audit(&namespace.admin, &AuditFilter::default()).await.unwrap());
    let calls = audit.as_array().unwrap().iter().filter(|entry| entry["kind"] == "call");
    let outcomes = Vec::from_iter(calls.map(|entry| &entry["outcome"]));
    assert_eq!(outcomes, ["ok", "approval_required", "invalid_arguments"]);
}

#[tokio::test]
async fn what_a_connection_keeps_outlives_its_snapshot_and_ends_with_it() {
    let namespace = Harness::open().await;
    let document = json!({"connector": "toy", "actions": ["*"], "require_approval": "never"});
    let toy = namespace.connect("toy", document.clone()).await;
    let alice = namespace.user("alice", Role::Member).await;
    let list = async || namespace.call(&alice, &toy, "list_notes", json!({})).await.unwrap();
    namespace.call(&alice, &toy, "add_note", json!({"text": "hi"})).await.unwrap();

    namespace.connect("toy", json!({"connector": "toy", "actions": ["list_notes"]})).await;
    assert_eq!(list().await, json!([{"text": "hi"}]));

    let admin = &namespace.admin;
    namespace
        .delete_connection(admin, (DEFAULT_PROJECT, "toy"), Deleting::IfUnused, None)
        .await
        .unwrap();
    namespace.connect("toy", document).await;
    assert_eq!(list().await, json!([]));
}

#[test]
fn a_statement_in_a_language_that_has_no_field_is_refused() {
    let written =
        |language| connectory_namespace::ActionEntry::named("one").with_statement(language, "1");
    assert_eq!(Vec::from_iter(written("sql").unwrap().statements()), [("sql", "1")]);
    assert!(written("cypher").unwrap_err().to_string().contains("`cypher`"));
}
