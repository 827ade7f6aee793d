//! Each way in which an agent might approve its own call, or get around the gate.

use serde_json::json;

use super::shop::{Shop, approval_id, assert_says, order};

async fn assert_still_waiting(shop: &Shop, id: &str) {
    assert_eq!(approval_id(&shop.order("tea").await), id);
    assert_eq!(shop.orders_sent(), 0);
}

#[tokio::test]
async fn an_agent_key_neither_decides_nor_manages_even_if_it_is_an_admins() {
    let shop = Shop::open(json!({})).await;
    let asked = shop.order("tea").await;
    let id = approval_id(&asked);
    let agent = shop.server.with_key(&shop.server.person("admin").await.agent_key);
    let rest = agent.rest();

    assert!(agent.cli(["approval", "approve", &id]).await.is_err());
    assert!(agent.cli(["key", "create", "--user", "admin", "--kind", "api"]).await.is_err());
    assert!(agent.cli(["user", "sign-in-link", "admin"]).await.is_err());
    let ungated = shop.document(&json!({"require_approval": "never"}));
    let toolbox = json!({"connections": [{"name": "shop", "require_approval": "never"}]});
    assert!(agent.save(["toolbox", "create", "loose"], toolbox).await.is_err());
    for request in [
        rest.post(&format!("/api/v1/approvals/{id}/approve")),
        rest.get(&format!("/api/v1/approvals/{id}")),
        rest.put("/api/v1/projects/default/connections/shop").json(&ungated),
        rest.post("/api/v1/projects/default/servers/shop/tools/createOrder/dry-run"),
    ] {
        assert_eq!(request.await.status, 403);
    }
    let on_the_page = rest.post(asked.url()).form(&[("decision", "approve")]).await;
    assert!(on_the_page.status.is_client_error(), "{on_the_page}");
    assert_still_waiting(&shop, &id).await;
}

#[tokio::test]
async fn the_link_alone_shows_and_decides_nothing() {
    let shop = Shop::open(json!({})).await;
    let asked = shop.order("tea").await;
    let stranger = shop.server.anonymous();

    let page = shop.server.browser().open(asked.url()).await;
    assert!(page.status == 401 && !page.body.contains("createOrder"), "{page}");
    let posted = stranger.post(asked.url()).header("origin", shop.server.url());
    assert!(posted.form(&[("decision", "approve")]).await.status.is_client_error());

    let admin = shop.server.person("admin").await.browser().await;
    admin.open(&format!("{}?decision=approve", asked.url())).await;
    assert_still_waiting(&shop, &approval_id(&asked)).await;
}

#[tokio::test]
async fn a_form_from_another_site_or_sign_in_decides_nothing() {
    let shop = Shop::open(json!({})).await;
    let asked = shop.order("tea").await;
    let admin = shop.server.person("admin").await;
    let (browser, other) = (admin.browser().await, admin.browser().await);
    let page = browser.open(asked.url()).await.success();

    for form in [
        page.press("Approve").sent_from("https://elsewhere.example"),
        page.press("Approve").sent_from(shop.upstream.url()),
        page.press("Approve").without("form_token"),
        other.open(asked.url()).await.press("Approve"),
    ] {
        assert_eq!(browser.submit(form).await.status, 403);
    }
    let policy = page.header("content-security-policy").unwrap();
    assert_says(policy, &["frame-ancestors 'none'"]);
    assert_still_waiting(&shop, &approval_id(&asked)).await;
}

#[tokio::test]
async fn no_connection_leads_to_connectorys_own_api() {
    let shop = Shop::open(json!({})).await;
    let own = shop.server.url();
    let by_another_name = own.replace("127.0.0.1", "localhost");

    for changes in [
        json!({"base_url": format!("{own}/api/v1")}),
        json!({"base_url": by_another_name, "secrets": {"token": shop.server.key()}}),
    ] {
        assert_says(&shop.try_change(changes).await.unwrap_err(), &["Connectory"]);
    }

    let document = shop.document(&json!({"base_url": by_another_name}));
    if let Ok(saved) = shop.server.save(["connection", "create", "mirror"], document).await {
        let read = shop.alice.agent(&saved.url).call("listOrders", json!({"store": "main"})).await;
        assert_eq!(read.error_code(), "egress_refused", "{}", read.text());
    }
    let redirect = connectory_testbed::Answer::redirect(302, &format!("{own}/healthz"));
    shop.upstream.always("*", redirect);
    assert_eq!(shop.list().await.error_code(), "egress_refused");
}

#[tokio::test]
async fn a_changed_connection_or_grant_voids_what_was_approved() {
    let shop = Shop::open(json!({})).await;
    let pin = json!({"body.payer": "finance"});
    let changes =
        [json!({"pin": pin}), json!({"pin": pin, "secrets": {"token": "another-account"}})];
    for change in changes {
        let (given, waiting) = (shop.order("tea").await, approval_id(&shop.order("milk").await));
        shop.approve(&given).await;

        shop.change(change).await;

        assert_ne!(approval_id(&shop.order("tea").await), approval_id(&given));
        assert!(shop.server.cli(["approval", "approve", &waiting]).await.is_err());
    }

    shop.approve(&shop.order("tea").await).await;
    shop.server.cli(["connection", "delete", "shop"]).await.unwrap();
    shop.server.create_connection("shop", shop.document(&json!({}))).await;
    shop.approve(&shop.order("tea").await).await;
    assert_eq!(shop.orders_sent(), 0);

    shop.change(json!({})).await;
    shop.order("tea").await.json();
}

#[tokio::test]
async fn nothing_that_comes_with_a_call_counts_as_approval() {
    let shop = Shop::open(json!({})).await;
    let id = approval_id(&shop.order("tea").await);

    let claims = json!({"approved": true, "approval": id, "require_approval": "never"});
    let params = json!({"name": "createOrder", "arguments": order("tea"), "_meta": claims});
    let over_mcp =
        shop.agent.prepare("tools/call", params).await.header("x-approved", "true").await;
    assert_says(&over_mcp.body, &["approval_required"]);

    let as_admin = shop
        .server
        .cli(["tool", "call", "shop", "createOrder", "--args", &order("tea").to_string()])
        .await;
    assert_says(&as_admin.unwrap_err(), &["approval_required"]);
    assert_still_waiting(&shop, &id).await;
}
