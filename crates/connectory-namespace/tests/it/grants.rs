//! Whose credential a call is made with.

use connectory_namespace::{
    Backend, DEFAULT_PROJECT, Deleting, EndUserStep, Error, NewConsentLink, Role, ServerName,
    document,
};
use connectory_testbed::{Recorder, eventually};
use connectory_toolkit::ErrorCode;
use serde_json::{Value, json};

use crate::harness::{Harness, User, link_id};

pub(crate) fn keyed(per_user: bool) -> Value {
    let auth = json!({"kind": "api_key", "per_user": per_user});
    json!({"connector": "toy", "auth": auth, "actions": ["*"], "require_approval": "never"})
}

/// The length of the key that the user's call is made with.
async fn key_length(namespace: &Harness, user: &User, toy: &ServerName) -> Result<u64, ErrorCode> {
    let notes = namespace.call(user, toy, "add_note", json!({})).await.map_err(|it| it.code)?;
    Ok(notes.as_array().unwrap().last().unwrap()["key_length"].as_u64().unwrap())
}

pub(crate) async fn consent(namespace: &Harness, user: &User, toy: &ServerName, key: &str) {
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

async fn import(namespace: &Harness, backend: &Backend, user: &str) {
    let grant = document::parse(json!({"secrets": {"api_key": "ten-letter"}})).unwrap();
    namespace.import_grant(backend, (user, "toy"), grant).await.unwrap();
}

async fn end_users_link(namespace: &Harness, backend: &Backend, user: &str) -> String {
    let new = NewConsentLink { user: user.into(), connection: "toy".into(), return_url: None };
    let url = namespace.end_user_consent_link(backend, &new).await.unwrap().url;
    url.rsplit('/').next().unwrap().to_owned()
}

/// The code that whoever holds the link is shown.
async fn answer(namespace: &Harness, link: &str) -> Result<String, Error> {
    let terms = namespace.end_user_request(link).await?.request.terms;
    let typed = [("api_key".to_owned(), "ten-letter".to_owned().into())].into();
    match namespace.end_user_consent(link, &terms, &typed).await? {
        EndUserStep::ShowCode { code, .. } => Ok(code),
        _ => panic!("an app without a page is given a code"),
    }
}

#[tokio::test]
async fn more_grants_than_an_edit_deletes_end_at_once_and_are_swept_later() {
    for is_deleted in [false, true] {
        let namespace = Harness::open().await;
        namespace.connect("toy", keyed(true)).await;
        let shop = namespace.app("shop").await;
        import(&namespace, &shop, "first").await;
        let copies = "
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2999)
            INSERT INTO users (name, admin, created_at, app)
            SELECT '(default/shop) ' || i, 0, 0, 'default/shop' FROM n;
            INSERT INTO grants (id, trust_id, user_name, version, created_at, leased_until, sealed)
            SELECT trust_id || '/' || name, trust_id, name, version, 0, 0, sealed
            FROM grants, users WHERE app IS NOT NULL AND name <> user_name";
        namespace.sql(copies).await;
        let listed = async || {
            let page = document::parse(json!({"limit": 1000, "after": "3"})).unwrap();
            let users = namespace.end_users(&shop, &page).await.unwrap().users;
            users.iter().flat_map(|user| &user.grants).count()
        };
        assert_eq!(listed().await, 777);

        if is_deleted {
            let (admin, place) = (&namespace.admin, (DEFAULT_PROJECT, "toy"));
            namespace.delete_connection(admin, place, Deleting::IfUnused, None).await.unwrap();
        } else {
            namespace.connect("toy", keyed(false)).await;
        }
        namespace.connect("toy", keyed(true)).await;

        assert_eq!(listed().await, 0);
        let of_last = namespace.grants(&namespace.admin, Some("(default/shop) 999")).await;
        assert!(of_last.unwrap().is_empty());
        import(&namespace, &shop, "999").await;
        let namespace = namespace.reopen().await;
        eventually(async || namespace.rows_in("ended_trusts").await == 0).await;
        assert_eq!(namespace.rows_in("grants").await, 1);
    }
}

#[tokio::test]
async fn a_link_that_was_seen_is_of_no_use_once_its_end_user_has_connected() {
    let namespace = Harness::open().await;
    namespace.connect("toy", keyed(true)).await;
    let shop = namespace.app("shop").await;
    let seen = end_users_link(&namespace, &shop, "17").await;
    let strangers = answer(&namespace, &seen).await.unwrap();
    let anothers = end_users_link(&namespace, &shop, "18").await;
    namespace.sql("UPDATE consent_links SET expires_at = expires_at - 120000").await;
    let own = end_users_link(&namespace, &shop, "17").await;
    assert_ne!(own, seen);

    namespace.confirm_consent(&shop, &answer(&namespace, &own).await.unwrap(), "17").await.unwrap();

    let lured = namespace.confirm_consent(&shop, &strangers, "17").await;
    assert!(matches!(lured, Err(Error::NotFound(_))));
    assert!(matches!(answer(&namespace, &seen).await, Err(Error::NotFound(_))));
    answer(&namespace, &anothers).await.unwrap();
}

#[tokio::test]
async fn an_end_users_link_takes_only_a_few_answers_at_once() {
    let namespace = Harness::open().await;
    namespace.connect("toy", keyed(true)).await;
    let shop = namespace.app("shop").await;
    let link = end_users_link(&namespace, &shop, "17").await;

    let nothing = [].into();
    let tries = (0..200).map(|_| namespace.end_user_consent(&link, "other terms", &nothing));
    let outcomes = futures_util::future::join_all(tries).await;

    assert!(outcomes.iter().any(|outcome| matches!(outcome, Err(Error::Throttled(_)))));
    answer(&namespace, &end_users_link(&namespace, &shop, "18").await).await.unwrap();
}

#[tokio::test]
async fn only_an_accounts_link_is_remembered_long_after_it_has_expired() {
    let namespace = Harness::open().await;
    let toy = namespace.connect("toy", keyed(true)).await;
    let alice = namespace.user("alice", Role::Member).await;
    let refusal = namespace.call(&alice, &toy, "list_notes", json!({})).await.unwrap_err();
    end_users_link(&namespace, &namespace.app("shop").await, "17").await;
    namespace.sql("UPDATE consent_links SET expires_at = expires_at - 2 * 3600000").await;

    let namespace = namespace.reopen().await;

    eventually(async || namespace.rows_in("consent_links").await == 1).await;
    namespace.renew_consent_link(&alice.person, link_id(&refusal)).await.unwrap();
}

#[tokio::test]
async fn a_grant_that_cannot_be_read_can_still_be_revoked() {
    let (namespace, provider) = (Harness::open().await, Recorder::start().await);
    let url = provider.url();
    let mut connection = keyed(true);
    connection["auth"] = json!({
        "kind": "oauth2", "client_id": "id", "authorize_url": url, "token_url": url, "revocation_url": url,
    });
    namespace.connect("toy", connection).await;
    let shop = namespace.app("shop").await;
    let grant = document::parse(json!({"access_token": "ten-letter"})).unwrap();
    namespace.import_grant(&shop, ("17", "toy"), grant).await.unwrap();
    namespace.sql("UPDATE grants SET sealed = substr(sealed, 1, 20)").await;

    namespace.revoke_end_user_grant(&shop, "17", "toy").await.unwrap();

    assert_eq!(namespace.rows_in("grants").await, 0);
}
