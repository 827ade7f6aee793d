use connectory_testbed::Answer;
use serde_json::{Value, json};

use super::{download, handle, noise, notes, read_on};
use crate::governance::shop::{Shop, TOKEN, assert_says};
use crate::launch;

fn orders(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({"id": id, "note": "n".repeat(700), "cost": id % 7})).collect()
}

#[tokio::test]
async fn every_item_of_a_large_page_is_read_once_and_its_cursor_survives() {
    let shop = Shop::open(json!({"keep_replies": true})).await;
    // Within what is read of any reply, and past it.
    for count in [200, 2000] {
        shop.upstream.always("*", Answer::json(&json!({"orders": orders(count), "next": "abc"})));
        let cut = shop.list().await;
        assert_eq!(
            (&cut.json()["next"], &notes(&cut)["cut"][0]["total"]),
            (&json!("abc"), &json!(count))
        );
        assert_eq!(
            notes(&cut)["outline"],
            format!("{{orders: [{count} × {{id, note, cost}}], next}}")
        );
        assert!(read_on(&shop.agent, &cut.json()["orders"], &cut).await == orders(count));
    }
    let asked = json!({"handle": handle(&shop.list().await), "path": "$.orders[?@.cost == 3]", "fields": ["id"], "limit": 2.0});
    assert_eq!(
        shop.agent.call("read_reply", asked.clone()).await.json(),
        json!([{"id": 3}, {"id": 10}])
    );
    let audited = shop.audit(&["--limit", "1"]).await[0].to_string();
    assert_says(&audited, &["read_reply", asked["handle"].as_str().unwrap()]);
}

#[tokio::test]
async fn only_a_server_that_keeps_replies_has_the_tool_and_one_that_fits_is_not_kept() {
    let shop = Shop::open(json!({})).await;
    let has_tool =
        async |url: &str| shop.alice.agent(url).tool_names().await.contains(&"read_reply".into());
    let document = json!({"connections": [{"name": "shop"}], "tool_search": true});
    let toolbox = shop.server.create_toolbox("all", document).await.url;
    assert!(!has_tool(&shop.url).await && !has_tool(&toolbox).await);

    shop.change(json!({"keep_replies": true})).await;
    assert!(has_tool(&shop.url).await && has_tool(&toolbox).await);
    assert_says(
        &shop.server.cli(["tool", "list", "shop"]).await.unwrap().to_string(),
        &["read_reply"],
    );
    assert_eq!(shop.list().await.remarks(), None);

    shop.upstream.always("*", Answer::json(&json!(orders(200))));
    let arguments = json!({"handle": handle(&shop.list().await), "path": "$[199].id"}).to_string();
    let wrapped = json!({"name": "read_reply", "arguments": arguments});
    assert_eq!(shop.alice.agent(&toolbox).call("call_tool", wrapped).await.json(), json!([199]));
}

#[tokio::test]
async fn what_is_kept_is_selected_masked_and_sealed_and_is_in_no_backup() {
    let actions = json!(["quote", {"name": "listOrders", "select": ["id", "note"]}]);
    let changes = json!({"keep_replies": true, "require_approval": "never", "actions": actions});
    let shop = Shop::open_at(launch().sqlite(), changes).await;
    let alice = shop.alice.account().await;
    shop.upstream.always(
        "GET /*",
        Answer::json(&json!(orders(2000))).header("content-disposition", "attachment; filename=a"),
    );
    let selected = String::from_utf8(download(&alice, &handle(&shop.list().await)).await).unwrap();
    assert!(selected.contains(r#"{"id":1999,"note""#) && !selected.contains("cost"));

    let log = format!("marker-in-the-clear {TOKEN}\n").repeat(60_000);
    shop.upstream.always("POST /*", Answer::text(&log));
    let cut = shop.agent.call("quote", json!({})).await;
    assert!(download(&alice, &handle(&cut)).await == log.replace(TOKEN, "REDACTED").into_bytes());
    assert_eq!(notes(&cut)["outline"], "60000 lines");

    let directory = tempfile::tempdir().unwrap();
    let saved = shop.server.cli(["backup", directory.path().to_str().unwrap()]).await.unwrap();
    assert!(saved["bytes"].as_u64().unwrap() < log.len() as u64 / 2, "{saved}");
    for entry in std::fs::read_dir(shop.server.data_dir()).unwrap() {
        let stored = std::fs::read(entry.unwrap().path()).unwrap();
        assert_eq!(memchr::memmem::find(&stored, b"marker-in-the-clear"), None);
    }
    shop.server.cli(["vault", "rotate"]).await.unwrap();
    let found =
        shop.agent.call("read_reply", json!({"handle": handle(&cut), "offset": 59_999})).await;
    assert_eq!(found.text(), "marker-in-the-clear REDACTED\n");
}

#[tokio::test]
async fn past_a_quota_the_reply_is_cut_and_says_why() {
    let launch = launch().args(["--file-quota", "12"]);
    let shop = Shop::open_at(launch, json!({"keep_replies": true})).await;
    shop.upstream.queue("*", Answer::text(&"line\n".repeat(1000)).endless());
    let endless = shop.list().await;
    assert!(endless.text().starts_with("line\n") && notes(&endless).get("handle").is_none());
    assert_says(notes(&endless)["not_kept"].as_str().unwrap(), &["3 MiB"]);

    shop.upstream.always("*", Answer::body("application/zip", noise(2 << 20)));
    connectory_testbed::eventually(async || notes(&shop.list().await)["handle"].is_string()).await;
    let first = shop.server.with_key(&shop.alice.agent_key).rest().get(super::FILES).await.json();
    let first = first[0]["handle"].as_str().unwrap();
    assert_says(notes(&shop.list().await)["not_kept"].as_str().unwrap(), &["Your files", "3 MiB"]);
    shop.alice.account().await.cli(["file", "delete", first]).await.unwrap();
    assert_eq!(notes(&shop.list().await)["size"], 2 << 20);
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_not_passed_for_whole() {
    let shop = Shop::open(json!({"keep_replies": true})).await;
    shop.upstream.always("*", Answer::text(&"line\n".repeat(500_000)).cut_short());
    let notes = notes(&shop.list().await);
    assert!(
        notes.get("handle").is_none() && notes["not_kept"].as_str().unwrap().contains("broke off")
    );
}
