//! `select`, `max_reply_bytes`, and secrets that come back.

use connectory_testbed::{Answer, Gitea};
use proptest::prelude::*;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::shop::{Shop, TOKEN, array, assert_says, seeded};
use crate::start;

#[tokio::test]
async fn select_keeps_named_fields_through_arrays_with_their_values_as_written() {
    let actions = json!([{"name": "listOrders", "select": ["total", "lines.item.name"]}]);
    let shop = Shop::open(json!({"actions": actions, "max_reply_bytes": 200})).await;
    let padding = "x".repeat(2 << 20);
    let reply = format!(
        r#"[{{"notes":"{padding}","total":1.10,"lines":[{{"item":{{"name":"t\u00e9a","id":1}}}}]}},
            {{"total":123456789012345678901234567890,"lines":null}}]"#
    );
    shop.upstream.always("*", Answer::body("application/json", reply));

    let listed = shop.list().await;

    let kept = r#"[{"total":1.10,"lines":[{"item":{"name":"t\u00e9a"}}]},{"total":123456789012345678901234567890,"lines":null}]"#;
    assert_eq!((listed.text(), listed.remarks()), (kept, None));
}

fn documents() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(Value::from),
        any::<Option<bool>>().prop_map(Value::from),
        prop::collection::vec(any::<char>(), 0..60).prop_map(|text| String::from_iter(text).into()),
    ];
    leaf.prop_recursive(4, 40, 8, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
            prop::collection::btree_map("[a-zé\"]{0,9}", inner, 0..8).prop_map(Value::from_iter),
        ]
    })
}

#[tokio::test]
async fn a_cut_reply_is_valid_within_its_limit_and_says_so() {
    let shop = Shop::open(json!({})).await;
    let documents = seeded(&documents(), 60);
    let mut cuts = 0;
    for limit in [64, 201] {
        shop.change(json!({"max_reply_bytes": limit})).await;
        for document in &documents {
            let (compact, prose) = (document.to_string(), format!("é {document:#}"));
            shop.upstream.queue("*", Answer::json(document));
            shop.upstream.queue("*", Answer::text(&prose));
            let (json, text) = (shop.list().await, shop.list().await);

            json.json();
            assert!(
                prose.starts_with(text.text())
                    && 2 * text.text().len() + 4 > limit.min(prose.len())
            );
            for (result, whole) in [(json, compact), (text, prose)] {
                assert!(result.text().len() <= limit, "{whole}");
                if whole.len() > limit {
                    cuts += 1;
                    assert_says(result.remarks().unwrap(), &["truncated", "Ask for less"]);
                } else {
                    assert_eq!((result.text(), result.remarks()), (whole.as_str(), None));
                }
            }
        }
    }
    assert!(cuts > 60, "only {cuts} replies were cut");
}

#[tokio::test]
async fn an_endless_reply_is_cut_whatever_its_kind() {
    let actions = json!(["listOrders", {"name": "quote", "effect": "read", "select": ["id"]}]);
    let shop = Shop::open(json!({"actions": actions})).await;
    let chunk = format!("[\"{}\",", "x".repeat(60_000));

    shop.upstream.always("*", Answer::body("application/json", chunk).endless());
    for result in [shop.list().await, shop.agent.call("quote", json!({})).await] {
        serde_json::from_str::<IgnoredAny>(result.text()).unwrap();
        assert!(result.text().starts_with('[') && result.text().len() <= 65_536);
        assert_says(result.remarks().unwrap(), &["truncated"]);
    }

    shop.upstream.always("*", Answer::body("image/png", [0x89; 4096]).endless());
    assert_says(shop.list().await.text(), &["image/png", "left out"]);
    shop.upstream.always("*", Answer::text(&"no ".repeat(1000)).status(400).endless());
    assert!(shop.list().await.text().len() <= 65_536);
}

#[tokio::test]
async fn a_secret_at_the_place_where_an_error_is_cut_shows_no_part_of_itself() {
    let shop = Shop::open(json!({})).await;
    let echoes = format!("{TOKEN}x").repeat(400);
    for shift in 0..9 {
        shop.upstream.always("*", Answer::text(&("x".repeat(shift) + &echoes)).status(400));
        let failure = shop.list().await;
        assert!(failure.text().ends_with("(truncated)") && !failure.text().contains("shop-"));
    }
}

#[tokio::test]
async fn a_secret_that_the_upstream_echoes_is_masked() {
    let shop = Shop::open(json!({})).await;
    let encoded: String = form_urlencoded::byte_serialize(TOKEN.as_bytes()).collect();
    let echo = json!({"seen": format!("Bearer {TOKEN}"), "next": format!("/?t={encoded}")});
    let link = format!("<{}/page?t={encoded}>; rel=\"next\"", shop.upstream.url());

    for answer in [
        Answer::json(&echo).header("link", &link),
        Answer::json(&echo).status(400),
        Answer::body("application/json", echo.to_string().replace('/', "\\/")),
        Answer::text(&format!("Bearer {TOKEN}")).status(401),
    ] {
        shop.upstream.always("*", answer);
        let result = shop.list().await.raw.to_string();
        assert!(result.contains("Bearer ") && !result.contains("7f3a"), "{result}");
    }
    assert_eq!(shop.server.leaks([TOKEN]).await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn select_makes_a_page_of_gitea_issues_ten_times_smaller() {
    let (server, gitea) = tokio::join!(start(), Gitea::start());
    let alice = &gitea.alice;
    for number in 1..=30 {
        let issue =
            json!({"title": format!("Fault number {number}"), "body": "It does not start."});
        let path = format!("/repos/alice/{}/issues", alice.repository);
        alice.api.post(&path).json(&issue).await.success();
    }
    let user = server.person("admin").await;
    let page = async |name, select: &[&str]| {
        let document = json!({
            "connector": "gitea",
            "base_url": gitea.api_url(),
            "auth": {"kind": "bearer"},
            "secrets": {"token": alice.token},
            "pin": {"owner": "alice", "repo": alice.repository},
            "actions": [{"name": "issueListIssues", "select": select}],
        });
        let agent = user.agent(&server.create_connection(name, document).await.url);
        agent.call("issueListIssues", json!({"limit": 30})).await
    };

    let (whole, selected) =
        (page("whole", &[]).await, page("brief", &["number", "title", "user.login"]).await);

    let brief = |issue: &Value| json!({"number": issue["number"], "title": issue["title"], "user": {"login": "alice"}});
    let expected = Vec::from_iter(array(whole.json()).iter().map(brief));
    assert_eq!((expected.len(), array(selected.json())), (30, expected));
    println!("{} bytes whole, {} selected", whole.text().len(), selected.text().len());
    assert!(selected.text().len() * 10 <= whole.text().len());
}
