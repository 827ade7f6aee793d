//! What an app's key and its end users' tokens reach.

use serde_json::{Value, json};

use super::{Backend, Shop, note, status_at_mcp, who};

#[tokio::test]
async fn end_users_are_apart_by_letter_case_by_app_and_from_accounts() {
    let mut shop = Shop::start().await;
    let (lower, upper) =
        (shop.connected("admin", "alice").await, shop.connected("Admin", "bob").await);
    assert_eq!((who(&lower).await, who(&upper).await), (json!("alice"), json!("bob")));

    assert_eq!(shop.server.cli(["user", "list"]).await.unwrap().as_array().unwrap().len(), 1);
    for command in
        [["key", "create", "--user"].as_slice(), &["user", "sign-in-link"], &["user", "remove"]]
    {
        let refusal =
            shop.server.cli([command, &["(default/shop) admin"]].concat()).await.unwrap_err();
        assert!(refusal.contains("Unknown user"), "{refusal}");
    }

    shop.backend = Backend::create(&shop.server, &["other"]).await;
    assert_eq!(shop.backend.get("/users/admin").await.status, 404);
    let namesake = shop.agent("admin", "notes").await;
    assert_eq!(namesake.call("whoAmI", json!({})).await.error_code(), "consent_required");
}

#[tokio::test]
async fn each_credential_works_only_where_it_is_meant_to() {
    let shop = Shop::start().await;
    let other = shop.server.connect_sample_by_oauth("other", &shop.sample).await;
    let issued = shop.backend.token("17", "notes").await.json();

    assert_eq!(status_at_mcp(&shop.agent_with(&issued["token"], &other.url)).await, 401);
    assert_eq!(status_at_mcp(&shop.agent_with(&json!(shop.backend.key), &other.url)).await, 403);
    let token = Backend::with_key(&shop.server, &issued["token"]);
    assert_eq!(token.token("17", "other").await.status, 403);
    assert_eq!(token.approve(&json!({"id": "any"}), "17").await.status, 403);
    assert_eq!(token.client.get("/api/v1/approvals").await.status, 401);
    assert_eq!(shop.backend.client.get("/api/v1/projects").await.status, 403);
    assert_eq!(shop.server.rest().get("/api/v1/app/users").await.status, 403);
}

#[tokio::test]
async fn a_shared_credential_takes_a_listing_and_its_writes_an_approver() {
    let shop = Shop::start().await;
    shop.server.connect_sample_by_key("team", &shop.sample).await;
    let own = shop.agent("17", "notes").await;
    assert_eq!(shop.backend.token("17", "team").await.status, 403);

    shop.server.cli(["app", "update", "shop", "--server", "team"]).await.unwrap();
    assert_eq!(status_at_mcp(&own).await, 403);
    let agent = shop.agent("17", "team").await;
    assert_eq!(agent.call("createNote", note()).await.error_code(), "approval_required");
    assert_eq!(shop.backend.approve(&shop.backend.pending("17").await[0], "17").await.status, 403);
    shop.server.approve_pending().await;
    assert_eq!(agent.call("createNote", note()).await.json()["owner"], "team");

    shop.server.cli(["connection", "delete", "team"]).await.unwrap();
    shop.server.connect_sample_by_key("team", &shop.sample).await;
    assert_eq!(status_at_mcp(&agent).await, 401);
    assert_eq!(shop.backend.token("17", "team").await.status, 403);
}

#[tokio::test]
async fn a_deleted_end_user_gets_nothing_and_a_namesake_inherits_nothing() {
    let shop = Shop::start().await;
    let (agent, bystander) =
        (shop.connected("17", "alice").await, shop.connected("18", "bob").await);
    agent.call("createNote", note()).await;
    let approval = shop.backend.pending("17").await[0].take();
    shop.backend.approve(&approval, "17").await.success();
    let link = shop.backend.link("17", "notes").await;

    shop.backend.send("DELETE", "/users/17", json!({})).await.success();
    assert_eq!(status_at_mcp(&agent).await, 401);
    assert_eq!(shop.server.browser().open(&link).await.status, 404);
    assert_eq!(shop.backend.approve(&approval, "17").await.status, 404);
    assert_eq!(who(&bystander).await, "bob");
    let namesake = shop.agent("17", "notes").await;
    assert_eq!(namesake.call("whoAmI", json!({})).await.error_code(), "consent_required");
    let namesake = shop.connected("17", "alice").await;
    assert_eq!(namesake.call("createNote", note()).await.error_code(), "approval_required");
}

#[tokio::test]
async fn a_key_overlaps_with_its_successor_unless_it_is_ended_now() {
    let shop = Shop::start().await;
    let agent = shop.connected("17", "alice").await;
    let rotated = shop.server.cli(["app", "rotate", "shop"]).await.unwrap();
    let second = Backend::with_key(&shop.server, &rotated["key"]);
    shop.backend.get("/users").await.success();
    second.get("/users").await.success();
    assert_eq!(who(&agent).await, "alice");

    shop.server.cli(["app", "rotate", "shop", "--now"]).await.unwrap();
    assert_eq!(shop.backend.get("/users").await.status, 401);
    assert_eq!(second.get("/users").await.status, 401);
    assert_eq!(status_at_mcp(&agent).await, 401);
}

#[tokio::test]
async fn the_apps_rate_bounds_its_requests_and_its_end_users_calls() {
    let shop = Shop::start().await;
    let agent = shop.connected("17", "alice").await;
    shop.server.cli(["app", "update", "shop", "--calls-per-second", "1"]).await.unwrap();

    let calls =
        futures_util::future::join_all((0..30).map(|_| agent.call("whoAmI", json!({})))).await;
    assert!(calls.iter().any(|call| call.is_error() && call.error_code() == "throttled"));
    let requests =
        futures_util::future::join_all((0..30).map(|_| shop.backend.get("/users"))).await;
    assert!(requests.iter().any(|reply| reply.status == 429));
}

#[tokio::test]
async fn end_users_come_in_pages() {
    let shop = Shop::start().await;
    for user in ["a/1", "b", "c"] {
        shop.backend.token(user, "notes").await.success();
    }
    let ids = |page: &Value| {
        Vec::from_iter(page["users"].as_array().unwrap().iter().map(|it| it["user"].clone()))
    };
    let first = shop.backend.get("/users?limit=2").await.json();
    assert_eq!((ids(&first), &first["next"]), (vec![json!("a/1"), json!("b")], &json!("b")));
    let last = shop.backend.get("/users?limit=2&after=b").await.json();
    assert_eq!((ids(&last), &last["next"]), (vec![json!("c")], &Value::Null));
    shop.backend.get("/users/a%2F1").await.success();
    assert_eq!(shop.backend.token("a\nb", "notes").await.status, 400);
}

#[tokio::test]
async fn a_rule_knows_the_app_and_the_end_user_and_no_user_or_role() {
    let shop = Shop::start().await;
    let when = r#"app == "shop" && end_user == "17" && size(user) + size(role) == 0"#;
    let mut document =
        shop.server.cli(["connection", "show", "notes"]).await.unwrap()["document"].take();
    document["rules"] = json!([{"reason": "not-17", "when": when, "then": "deny"}]);
    shop.server.update_connection("notes", document).await;

    assert!(
        shop.connected("17", "alice")
            .await
            .call("whoAmI", json!({}))
            .await
            .text()
            .contains("not-17")
    );
    assert_eq!(who(&shop.connected("18", "bob").await).await, "bob");
}

#[tokio::test]
async fn a_token_passes_the_files_of_its_end_user_at_its_server() {
    const FILES: &str = "/api/v1/projects/default/files";
    let shop = Shop::start().await;
    shop.server.connect_sample_by_oauth("other", &shop.sample).await;
    let client = async |user, server| {
        let issued = shop.backend.token(user, server).await.success().json();
        Backend::with_key(&shop.server, &issued["token"]).client
    };
    let first = client("17", "notes").await;
    let uploaded = first.post(FILES).body("text/plain", "a receipt").await.success().json();
    let file = format!("{FILES}/{}", uploaded["handle"].as_str().unwrap());

    assert_eq!(client("17", "notes").await.get(&file).await.body, "a receipt");
    assert_eq!(first.get(FILES).await.json()[0]["handle"], uploaded["handle"]);
    for stranger in [client("18", "notes").await, client("17", "other").await] {
        assert_eq!(stranger.get(&file).await.status, 404);
    }
    assert_eq!(shop.backend.client.get(&file).await.status, 404);
    let audit = shop.server.cli(["audit", "list", "--user", "(default/shop) 17"]).await.unwrap();
    assert_eq!([&audit[0]["action"], &audit[1]["action"]], ["file.download", "file.upload"]);

    shop.server.cli(["app", "update", "shop", "--server", "other"]).await.unwrap();
    assert_eq!(first.get(&file).await.status, 403);
    assert_eq!(first.post(FILES).body("text/plain", "more").await.status, 403);
}
