//! Rules on arguments, through every way in.

use serde_json::{Value, json};

use super::shop::{Shop, approval_id, assert_says, order};

fn rules() -> Value {
    json!([
        {"when": "has(args.body.item) && args.body.item.lowerAscii() == 'gold'", "then": "deny", "reason": "No metals."},
        {"when": "action == 'createOrder' && args.body.item.startsWith('tea')", "then": "allow"},
        {"when": "has(args.state) && args.state == 'all'", "then": "ask"},
    ])
}

#[tokio::test]
async fn rules_deny_allow_and_ask_and_the_audit_names_them() {
    let shop = Shop::open(json!({"rules": rules()})).await;

    let denied = shop.order("GOLD").await;
    assert_eq!(denied.error_code(), "forbidden");
    assert_says(denied.text(), &["No metals."]);
    let respelt = json!({"store": "main", "body": {"item": "tea", "ITEM": "gold"}});
    assert_eq!(shop.agent.call("createOrder", respelt).await.error_code(), "forbidden");
    shop.order("teabags").await.json();
    let asked = shop.order("milk").await;
    assert_eq!(asked.error()["approval_id"], approval_id(&asked));
    assert_eq!(shop.orders_sent(), 1);

    let list = || shop.agent.call("listOrders", json!({"store": "main", "state": "all"}));
    shop.approve(&list().await).await;
    list().await.json();
    shop.list().await.json();

    let calls = shop.audit(&["--kind", "call"]).await;
    let named = Vec::from_iter(calls.iter().rev().map(|it| it["detail"]["rule"]["name"].as_str()));
    let [deny, allow, ask] = ["rules[0]", "rules[1]", "rules[2]"].map(Some);
    assert_eq!(named, [deny, deny, allow, None, ask, ask, None]);
    assert_eq!(calls[6]["detail"]["arguments"], order("GOLD"));
}

#[tokio::test]
async fn no_toolbox_overrides_deny_or_ask() {
    let shop = Shop::open(json!({"rules": rules()})).await;
    let document = json!({"connections": [{"name": "shop", "require_approval": "never"}]});
    let agent = shop.alice.agent(&shop.server.create_toolbox("all", document).await.url);

    assert_eq!(agent.call("shop_createOrder", order("gold")).await.error_code(), "forbidden");
    approval_id(&agent.call("shop_listOrders", json!({"store": "main", "state": "all"})).await);
    agent.call("shop_createOrder", order("milk")).await.json();
}

#[tokio::test]
async fn a_dry_run_and_the_console_show_the_verdict() {
    let shop = Shop::open(json!({"rules": rules()})).await;
    for (item, then, rule) in [
        ("gold", "deny", json!("rules[0]")),
        ("tea", "allow", json!("rules[1]")),
        ("milk", "ask", json!(null)),
    ] {
        let arguments = order(item).to_string();
        let dry_run = ["tool", "call", "shop", "createOrder", "--dry-run", "--args", &arguments];
        let shown = shop.server.cli(dry_run).await.unwrap();
        assert_eq!((&shown["verdict"]["then"], &shown["verdict"]["rule"]), (&json!(then), &rule));
        assert_eq!(shown["method"], "POST");
    }

    let browser = shop.alice.browser().await;
    let page = browser.open("/projects/default/servers/shop/try?tool=listOrders").await;
    let form = page
        .press("Preview the request")
        .set("arguments.store", "main")
        .set("arguments.state", "all");
    let said =
        ["This would wait for a person", "Rule no. 3 for every action asks about this call."];
    assert_says(&browser.submit(form).await.text(), &said);
    assert!(shop.upstream.requests("*").is_empty());
}

#[tokio::test]
async fn a_rule_that_would_protect_nothing_is_refused_at_a_save() {
    let shop = Shop::open(json!({})).await;
    let rule = |when| json!({"rules": [{"when": when, "then": "deny"}]});
    for (changes, said) in [
        (
            rule("args.stoer == 'x'"),
            "rules[0].when: Unknown argument `stoer`. Did you mean `store`?",
        ),
        (rule("action == 'createOrdre'"), "Did you mean `createOrder`?"),
        (json!({"rules": [{"when": "true", "then": "ask", "limit": "5/h"}]}), "rules[0].limit"),
        (json!({"rules": [{"when": "true", "then": "allow", "limit": "5"}]}), "such as `20/h`"),
        (
            json!({"actions": [{"name": "listOrders", "deny": {"store": ["test-*"]}}]}),
            "{when: 'has(args.store) && args.store.matches(",
        ),
    ] {
        assert_says(&shop.try_change(changes).await.unwrap_err(), &[said]);
    }
}

#[tokio::test]
async fn the_arguments_of_reads_are_recorded_only_when_asked_for() {
    let shop = Shop::open(json!({})).await;
    shop.list().await.json();
    shop.change(json!({"audit_arguments": true})).await;
    shop.list().await.json();

    let calls = shop.audit(&["--kind", "call"]).await;

    assert_eq!(calls[0]["detail"], json!({"arguments": {"store": "main"}}));
    assert_eq!(calls[1]["detail"], Value::Null);
}

#[tokio::test]
async fn the_portal_tries_a_draft_on_recent_calls_and_then_saves_it() {
    let shop = Shop::open(json!({})).await;
    shop.order("tea").await;
    shop.order("gold").await;
    let browser = shop.server.person("admin").await.browser().await;
    let path = browser.open("/projects/default/connections/shop").await.link("Rules");
    let (page, stale) = (browser.open(&path).await, browser.open(&path).await);
    let draft = |when| {
        let form = page.press("Try on recent calls").set("rule0.when", when);
        form.set("rule0.then", "deny").set("rule0.action", "createOrder")
    };

    let refused = browser.submit(draft("args.body.itme == 'gold'")).await;
    assert_says(&refused.texts("small.error")[0], &["Did you mean body.item?"]);
    let tried = browser.submit(draft("args.body.item == 'gold'")).await.success();
    assert_eq!(tried.texts("#tried .status"), ["Denied", "Asks"]);
    assert_says(&tried.texts("#tried")[0], &["no. 1 for createOrder"]);
    approval_id(&shop.order("gold").await);

    browser.submit(tried.press("Save")).await.success();
    assert!(browser.submit(stale.press("Save")).await.text().contains("nothing was done"));
    let path = "/projects/default/connections/shop/actions";
    let reviewed = browser.submit(browser.open(path).await.press("Review")).await;
    browser.submit(reviewed.press("Save changes")).await.success();
    assert_eq!(shop.order("gold").await.error_code(), "forbidden");
}
