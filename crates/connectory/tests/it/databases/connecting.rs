use connectory_testbed::{Engine, Shop};
use serde_json::json;

use super::{document, shop};
use crate::{launch, start};

#[tokio::test]
async fn a_mistake_in_a_database_connection_is_refused_with_its_remedy() {
    let server = start().await;
    let statement =
        |sql| json!([{"name": "mine", "sql": sql, "parameters": {"id": {"type": "integer"}}}]);
    for (field, value, expected) in [
        ("base_url", json!(null), "postgres://db.example.com:5432/shop"),
        ("base_url", json!("postgres://me:hunter2@127.0.0.1/shop"), "Leave the login out"),
        ("base_url", json!("postgres://127.0.0.1/shop?host=/tmp"), "only one"),
        ("auth", json!({"kind": "bearer"}), "`basic`"),
        ("settings", json!({"timeout_seconds": 0}), "from 1 to 600"),
        ("actions", json!(["qeury"]), "Did you mean `query`?"),
        ("actions", statement("select :idd"), "Did you mean `id`?"),
        ("actions", json!([{"name": "query", "sql": "select 1"}]), "another name"),
        (
            "actions",
            json!([{"name": "a", "sql": "select :a", "parameters": {"a": {"type": "strng"}}}]),
            "strng",
        ),
    ] {
        let mut document =
            json!({"connector": "postgres", "base_url": "postgres://127.0.0.1/shop"});
        document[field] = value;
        let error =
            server.save(["connection", "create", "shop"], document).await.expect_err(expected);
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn a_login_is_kept_only_while_the_way_to_its_database_is_no_weaker() {
    let server = start().await;
    let document = |option: &str| {
        let url = format!("postgres://127.0.0.1/shop{option}");
        json!({"connector": "postgres", "base_url": url, "actions": ["query"]})
    };
    let mut with_login = document("?sslmode=require");
    with_login["secrets"] = json!({"username": "shop", "password": "a-password"});
    server.create_connection("shop", with_login.clone()).await;
    for (from, to, is_kept) in [
        ("?sslmode=disable", "?sslmode=disable", true),
        ("?sslmode=disable", "?sslmode=require", true),
        ("?sslmode=verify-full", "", true),
        ("", "?sslmode=verify-ca", false),
        ("?sslmode=verify-ca", "?sslmode=require", false),
        ("?sslmode=require", "?sslmode=prefer", false),
        ("?sslmode=prefer", "?sslmode=allow", false),
        ("", "?sslmode=disable", false),
    ] {
        with_login["base_url"] = document(from)["base_url"].take();
        server.update_connection("shop", with_login.clone()).await;
        let shown = server.update_connection("shop", document(to)).await.shown;
        assert_eq!(shown["has_credential"], is_kept, "{from} to {to}");
    }

    let link = server.cli(["connection", "consent", "shop"]).await.unwrap();
    let browser = server.person("admin").await.browser().await;
    let page = browser.open(link["url"].as_str().unwrap()).await;
    assert!(page.text().contains("may travel there unencrypted"), "{}", page.text());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_is_reached_through_egress_with_verified_tls_and_no_ambient_login() {
    let shop = shop(Engine::Postgres).await;
    let mut document = document(&shop);
    document["base_url"] = shop.url_at("127.0.0.1", shop.server.port()).into();
    let authority = shop.server.ca_file();
    let trusting = || launch().args(["--ca-file", authority.to_str().unwrap()]);
    let ambient = trusting().env("PGPASSWORD", Shop::PASSWORD);
    for (launch, password, expected) in [
        (trusting(), Shop::PASSWORD, r#""orders""#),
        (launch(), Shop::PASSWORD, "--ca-file"),
        (trusting().allow_networks(&[]), Shop::PASSWORD, "--allow-network"),
        (ambient, "", "password authentication failed"),
    ] {
        let server = launch.start().await;
        document["secrets"]["password"] = password.into();
        let url = server.create_connection("shop", document.clone()).await.url;
        let result =
            server.add_user("alice").await.agent(&url).call("list_tables", json!({})).await;
        assert!(result.text().contains(expected), "{}", result.raw);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_servers_own_store_is_refused_under_any_name() {
    let server = launch().postgres().start().await;
    let mut url: url::Url = server.database().unwrap().url().parse().unwrap();
    url.set_username("").unwrap();
    url.set_host(Some("localhost")).unwrap();
    let document = json!({
        "connector": "postgres",
        "base_url": format!("{url}?sslmode=disable"),
        "secrets": {"username": "postgres"},
        "require_approval": "never",
        "actions": ["*"],
    });
    let agent =
        server.add_user("alice").await.agent(&server.create_connection("own", document).await.url);
    for tool in ["query", "execute"] {
        let refused = agent.call(tool, json!({"sql": "select * from users"})).await;
        assert!(refused.text().contains("own store"), "{}", refused.raw);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_person_can_bring_their_own_login() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    let other = Shop::on(shop.server.clone()).await;
    let mut document = document(&shop);
    (document["auth"]["per_user"], document["secrets"]) = (true.into(), json!({}));
    let url = server.create_connection("shop", document).await.url;
    for (name, login, expected) in
        [("alice", &shop.name, "[[3]]"), ("bob", &other.name, "permission denied")]
    {
        let person = server.add_user(name).await;
        let (agent, browser) = (person.agent(&url), person.browser().await);
        let count = || agent.call("query", json!({"sql": "select count(*) from orders"}));
        let form = browser.open(count().await.url()).await.form();
        browser.submit(form.set("username", login).set("password", Shop::PASSWORD)).await.success();
        assert!(count().await.text().contains(expected), "{name}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_configuration_with_statements_applies_and_exports() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    let configuration =
        json!({"projects": {"default": {"connections": {"shop": document(&shop)}}}});
    server.cli(["apply", &server.file("shop.json", configuration.to_string())]).await.unwrap();
    let agent = server.add_user("alice").await.agent("/projects/default/connections/shop/mcp");
    assert_eq!(agent.call("orders_of", json!({"customer": "bo"})).await.json()["rows"][0][0], 3);
    let exported = server.command(["export"]).run().await.success();
    assert!(exported.contains(":customer") && !exported.contains(Shop::PASSWORD), "{exported}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_test_checks_each_statement_and_tells_of_a_privileged_account() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    shop.make_privileged().await;
    server.create_connection("shop", document(&shop)).await;
    let told = server.cli(["connection", "test", "shop"]).await.unwrap()["message"].to_string();
    assert!(told.contains("is a superuser") && told.contains("create role"), "{told}");

    shop.sql("alter table orders rename total to amount").await;
    let failed = server.command(["connection", "test", "shop"]).run().await.stderr;
    assert!(
        failed.contains("`orders_of`") && failed.contains("\"total\" does not exist"),
        "{failed}"
    );
}
