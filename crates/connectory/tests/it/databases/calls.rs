use connectory_testbed::{Connectory, Engine, Shop, eventually};
use futures_util::StreamExt;
use futures_util::future::{join_all, ready};
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};

use super::{document, shop};
use crate::start;

async fn audited_calls(server: &Connectory) -> Vec<Value> {
    let audit = server.cli(["audit", "list", "--kind", "call", "--limit", "10000"]).await.unwrap();
    audit.as_array().unwrap().clone()
}

#[tokio::test]
#[ignore = "needs PostgreSQL and MariaDB"]
async fn reads_run_a_change_waits_and_every_statement_is_audited() {
    for engine in [Engine::Postgres, Engine::Mariadb] {
        let (server, shop) = (start().await, shop(engine).await);
        shop.sql(engine.pick("analyze orders", "analyze table orders")).await;
        let url = server.create_connection("shop", document(&shop)).await.url;
        let agent = server.add_user("alice").await.agent(&url);

        let latest = agent.call("orders_of", json!({"customer": "ada"})).await;
        assert_eq!(latest.json()["rows"], json!([[2, "20.00"], [1, "9.50"]]));
        let count = "select count(*) from orders";
        assert_eq!(agent.call("query", json!({"sql": count})).await.json()["rows"], json!([[3]]));
        let refused = agent.call("query", json!({"sql": "delete from orders"})).await;
        assert_eq!(refused.error_code(), "forbidden");

        // Padding does not push a statement out of the audit.
        let sql = format!(
            "{}delete from orders where id > {}",
            " ".repeat(20_000),
            engine.pick("$1", "?")
        );
        let delete = || agent.call("execute", json!({"sql": sql, "parameters": [0]}));
        assert_eq!(delete().await.error_code(), "approval_required");
        assert_eq!(shop.sql(count).await, "3");
        let id = server.approve_pending().await["id"].take();
        let approval = server.cli(["approval", "show", id.as_str().unwrap()]).await.unwrap();
        assert_eq!(approval["request"]["statement"], sql);
        assert_eq!(approval["request"]["parameters"], json!([0]));
        assert_eq!(approval["consequences"], json!(["The database's planner estimates 3 rows."]));
        assert_eq!(delete().await.json()["rows_affected"], 3);

        let audit = audited_calls(&server).await;
        let mut statements =
            Vec::from_iter(audit.iter().map(|it| it["detail"]["statement"].as_str().unwrap()));
        statements.sort_unstable();
        let own = document(&shop)["actions"][4]["sql"].take();
        assert_eq!(statements, [&sql, &sql, "delete from orders", count, own.as_str().unwrap()]);
        assert_eq!(server.leaks([Shop::PASSWORD]).await, [""; 0]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_privileged_accounts_query_waits_as_a_write_does() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    shop.make_privileged().await;
    let url = server.create_connection("shop", document(&shop)).await.url;
    let agent = server.add_user("alice").await.agent(&url);
    let query = || agent.call("query", json!({"sql": "select 1"}));

    assert_eq!(query().await.error_code(), "approval_required");
    let reason = server.approve_pending().await["consequences"][0].to_string();
    assert!(reason.contains("is a superuser") && reason.contains("create role"), "{reason}");
    assert_eq!(query().await.json()["rows"], json!([[1]]));
    assert_eq!(query().await.error_code(), "approval_required");
    assert!(!agent.call("orders_of", json!({"customer": "bo"})).await.is_error());

    let mut unasked = document(&shop);
    unasked["require_approval"] = "never".into();
    server.update_connection("shop", unasked).await;
    assert_eq!(query().await.json()["rows"], json!([[1]]));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_toolbox_that_gates_writes_gates_a_privileged_query_at_every_version() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    shop.make_privileged().await;
    let mut document = document(&shop);
    document["require_approval"] = "never".into();
    server.create_connection("shop", document).await;
    let alice = server.add_user("alice").await;
    let query = async |path: &str| {
        let agent = alice.agent(&format!("/projects/default/toolboxes/all{path}/mcp"));
        agent.call("shop_query", json!({"sql": "select 1"})).await
    };
    server.create_toolbox("all", json!({"connections": [{"name": "shop"}]})).await;
    assert_eq!(query("").await.json()["rows"], json!([[1]]));

    let gated = json!({"connections": [{"name": "shop", "require_approval": "writes"}]});
    server.update_toolbox("all", gated).await;
    server.cli(["toolbox", "promote", "all", "2"]).await.unwrap();

    for path in ["", "/versions/1"] {
        assert_eq!(query(path).await.error_code(), "approval_required", "{path}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn pins_toolboxes_and_search_cover_a_managers_statement() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    let mut document = document(&shop);
    let mut pinned = document["actions"][4].clone();
    (pinned["name"], pinned["pin"]) = ("mine".into(), json!({"customer": "bo"}));
    pinned["description"] = "Bo's purchases".into();
    document["actions"][4]["allow"] = json!({"customer": ["ada"]});
    document["actions"].as_array_mut().unwrap().push(pinned);
    server.create_connection("shop", document).await;
    let toolbox = json!({"connections": [{"name": "shop"}], "tool_search": true});
    let agent =
        server.add_user("alice").await.agent(&server.create_toolbox("all", toolbox).await.url);

    let found = agent.call("tool_search", json!({"query": "latest orders of a customer"})).await;
    assert!(found.text().contains("shop_orders_of"), "{}", found.raw);
    let call =
        |name, arguments| agent.call("call_tool", json!({"name": name, "arguments": arguments}));
    assert_eq!(call("shop_mine", json!({})).await.json()["rows"], json!([[3, "1.00"]]));
    assert!(call("shop_mine", json!({"customer": "ada"})).await.is_error());
    assert!(call("shop_orders_of", json!({"customer": "bo"})).await.is_error());
    assert!(!call("shop_orders_of", json!({"customer": "ada"})).await.is_error());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_read_is_cancelled_in_the_database_when_its_agent_hangs_up() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    let mut document = document(&shop);
    document["settings"] = json!({"timeout_seconds": 600});
    let agent =
        server.add_user("alice").await.agent(&server.create_connection("shop", document).await.url);
    let running =
        async |count| eventually(async || shop.sessions_running("pg_sleep").await == count).await;
    tokio::select! {
        result = agent.call("query", json!({"sql": "select pg_sleep(500)"})) => panic!("{}", result.raw),
        () = running(1) => {}
    }
    running(0).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and MariaDB"]
async fn crashes_during_changes_double_none() {
    for engine in [Engine::Postgres, Engine::Mariadb] {
        let (mut server, shop) = (start().await, shop(engine).await);
        shop.sql("create table log (n int)").await;
        let url = server.create_connection("shop", document(&shop)).await.url;
        let agent = server.add_user("alice").await.agent(&url);
        let insert =
            |n| agent.try_call("execute", json!({"sql": format!("insert into log values ({n})")}));
        let mut unanswered = 0;
        for round in 0..6 {
            let numbers = round * 8..round * 8 + 8;
            join_all(numbers.clone().map(insert)).await;
            for approval in server.approvals().await {
                server
                    .cli(["approval", "approve", approval["id"].as_str().unwrap()])
                    .await
                    .unwrap();
            }
            // The server dies as soon as some of the eight have been answered.
            let mut writes = FuturesUnordered::from_iter(numbers.clone().map(insert));
            writes.by_ref().take(round).count().await;
            server.kill().await;
            unanswered += writes.filter(|outcome| ready(outcome.is_err())).count().await;
            server.restart().await;
            join_all(numbers.map(insert)).await;
            for approval in server.approvals().await {
                server.cli(["approval", "deny", approval["id"].as_str().unwrap()]).await.unwrap();
            }
        }
        assert!(unanswered > 0, "the crashes missed the changes");
        assert_eq!(shop.sql("select n from log group by n having count(*) > 1").await, "");
        let audit = audited_calls(&server).await;
        for n in shop.sql("select n from log").await.lines() {
            let is_its =
                |it: &&Value| it["detail"]["statement"] == format!("insert into log values ({n})");
            assert_eq!(
                audit
                    .iter()
                    .filter(is_its)
                    .filter(|it| it["outcome"] != "approval_required")
                    .count(),
                1
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn rows_that_do_not_fit_are_kept_and_read_on() {
    let (server, shop) = (start().await, shop(Engine::Postgres).await);
    let mut document = document(&shop);
    document["keep_replies"] = true.into();
    let agent =
        server.add_user("alice").await.agent(&server.create_connection("shop", document).await.url);
    let sql = "select n, repeat('x', 500) from generate_series(1, 3000) n order by n";
    let cut = agent.call("query", json!({"sql": sql})).await;
    let rows = crate::files::read_on(&agent, &cut.json()["rows"], &cut).await;
    assert!(rows.iter().map(|row| row[0].as_u64().unwrap()).eq(1..=3000));
}
