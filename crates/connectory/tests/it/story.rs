//! The main job, from a definition to an approved write under each user's own name.

use serde_json::json;

use crate::start;

#[tokio::test]
async fn a_write_waits_for_consent_and_approval() {
    let server = start().await;
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&notes.url);
    let create = || agent.call("createNote", json!({"body": {"title": "Plan"}}));

    alice.consent_at_sample(create().await.url()).await;
    assert_eq!(create().await.error_code(), "approval_required");
    server.approve_pending().await;
    sample.expire_access_tokens();

    assert_eq!(create().await.json()["owner"], "alice");
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}
