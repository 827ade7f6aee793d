//! Whose credential a call is made with.

use connectory_namespace::{DEFAULT_PROJECT, Error, Role, ServerName};
use connectory_toolkit::ErrorCode;
use serde_json::{Value, json};

use crate::harness::{Harness, User, link_id};

fn keyed(per_user: bool) -> Value {
    let auth = json!({"kind": "api_key", "per_user": per_user});
    json!({"connector": "toy", "auth": auth, "actions": ["*"], "require_approval": "never"})
}

/// The length of the key that the user's call is made with.
async fn key_length(namespace: &Harness, user: &User, toy: &ServerName) -> Result<u64, ErrorCode> {
    let notes = namespace.call(user, toy, "add_note", json!({})).await.map_err(|it| it.code)?;
    Ok(notes.as_array().unwrap().last().unwrap()["key_length"].as_u64().unwrap())
}

async fn consent(namespace: &Harness, user: &User, toy: &ServerName, key: &str) {
    let refusal = namespace.call(user, toy, "list_notes", json!({})).await.unwrap_err();
    let link = link_id(&refusal);
    let terms = namespace.consent_request(&user.person, link).await.unwrap().terms;
    let typed = [("api_key".to_owned(), key.to_owned().into())].into();
    namespace.consent(&user.person, link, &terms, &typed).await.unwrap();
}

#[tokio::test]
async fn each_user_calls_with_their_own_grant_until_it_is_revoked() {
    let namespace = Harness::open().await;
    let toy = namespace.connect("toy", keyed(true)).await;
    let alice = namespace.user("alice", Role::Member).await;
    let bob = namespace.user("bob", Role::Member).await;

    consent(&namespace, &alice, &toy, "ten-letter").await;
    assert_eq!(key_length(&namespace, &bob, &toy).await, Err(ErrorCode::ConsentRequired));
    consent(&namespace, &bob, &toy, "twelve-chars").await;
    assert_eq!(key_length(&namespace, &alice, &toy).await, Ok(10));

    namespace.revoke_grant(&alice.person, (DEFAULT_PROJECT, "toy"), None).await.unwrap();
    assert_eq!(key_length(&namespace, &alice, &toy).await, Err(ErrorCode::ConsentRequired));
    assert_eq!(key_length(&namespace, &bob, &toy).await, Ok(12));
}

#[tokio::test]
async fn a_consent_link_serves_only_its_own_user() {
    let namespace = Harness::open().await;
    let toy = namespace.connect("toy", keyed(true)).await;
    let alice = namespace.user("alice", Role::Member).await;
    let bob = namespace.user("bob", Role::Manager).await;

    let refusal = namespace.call(&alice, &toy, "list_notes", json!({})).await.unwrap_err();
    let opened = namespace.consent_request(&bob.person, link_id(&refusal)).await;
    assert!(matches!(opened, Err(Error::Forbidden(_))));
}

#[tokio::test]
async fn a_personal_grant_never_becomes_a_shared_one() {
    let namespace = Harness::open().await;
    let toy = namespace.connect("toy", keyed(true)).await;
    let alice = namespace.user("alice", Role::Manager).await;
    consent(&namespace, &alice, &toy, "ten-letter").await;

    namespace.connect("toy", keyed(false)).await;
    assert_eq!(key_length(&namespace, &alice, &toy).await, Err(ErrorCode::ConsentRequired));
    namespace.connect("toy", keyed(true)).await;
    assert_eq!(key_length(&namespace, &alice, &toy).await, Err(ErrorCode::ConsentRequired));
}
