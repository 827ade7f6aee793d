//! The last two steps: selecting actions, and adding the tool.

use connectory_testbed::{Browser, Connectory, Recorder, Reply};
use serde_json::{Map, Value, json};

use super::{PROJECT, admin_browser, document};
use crate::start;

const HEAVIEST_PAGE: usize = 200_000;

/// A connection `big` with nothing selected, of a connector in which every second action reads.
async fn big_connection(actions: usize) -> (Connectory, Browser, Reply) {
    let (server, service) = (start().await, Recorder::start().await);
    let path = |number: usize| {
        let operation = json!({
            "operationId": format!("organisation/manage-the-setting-number-{number:04}"),
            "summary": format!("Manage the setting number {number} of an organisation"),
            "description": "A \"quoted\" sentence that goes on & on. ".repeat(20),
            "parameters": [{"name": "owner", "in": "query", "schema": {"type": "string"}},
                           {"name": "limit", "in": "query", "schema": {"type": "integer"}}],
        });
        (format!("/settings/{number}"), json!({["get", "put"][number % 2]: operation}))
    };
    let paths = Value::from(Map::from_iter((0..actions).map(path)));
    server.add_definition("big", service.definition(&paths)).await;
    server.create_connection("big", json!({"connector": "big"})).await;
    let admin = admin_browser(&server).await;
    let page = admin.open(&format!("{PROJECT}/connections/big/actions")).await.success();
    (server, admin, page)
}

fn action(number: usize) -> String {
    format!("organisation/manage-the-setting-number-{number:04}")
}

fn tokens(page: &Reply) -> usize {
    page.texts("#selection span")[0].replace(|c: char| !c.is_ascii_digit(), "").parse().unwrap()
}

#[tokio::test]
async fn a_selection_outlives_pages_and_searches_and_is_served_only_once_added() {
    let (server, admin, page) = big_connection(120).await;
    let agent = server.person("admin").await.agent(&format!("{PROJECT}/connections/big/mcp"));

    let page = admin.submit(page.press("Next").with("selected", &action(1))).await;
    let for_one = tokens(&page);
    let page =
        admin.submit(page.press("Search").with("selected", &action(60)).set("q", "0119")).await;
    assert_eq!(page.attributes("[name=selected]", "value"), [action(119)]);
    let page = admin.submit(page.press("Select all 1")).await;
    assert_eq!(page.texts("#selection strong"), ["3 selected"]);
    assert!(tokens(&page) > 2 * for_one);
    let page = admin.submit(page.press("Search").without("selected")).await;

    let rules = admin.submit(page.press("Search").with("rules_for", &action(1))).await;
    let rule = |argument, rule, value| {
        let form = rules.press("Keep these rules").set("argument", argument).set("rule", rule);
        admin.submit(form.set("value", value).set("select", "id, owner.name"))
    };
    let refused = rule("limit", "pin", "lots").await;
    assert_eq!(refused.attributes("[name=value][aria-invalid]", "value"), ["lots"], "{refused}");
    assert_eq!(refused.attributes("[name=select]", "value"), ["id, owner.name"]);
    assert_eq!(
        rule("", "pin", "5").await.texts("[role=alert]"),
        ["Name the argument of each rule."]
    );
    let page = rule("limit", "allow", "10, 20").await.success();

    let review = admin.submit(page.press("Review")).await;
    assert!(review.text().contains("1 read, 1 write"), "{review}");
    let refused = admin.submit(review.press("Add tool").set("pin", "onwer = acme")).await;
    assert_eq!(refused.attributes("[aria-invalid]", "name"), ["pin"]);
    assert_eq!(agent.tools().await.len(), 0);

    let added = admin.submit(refused.press("Add tool").set("pin", "owner = acme")).await.success();
    assert!(added.texts("#mcp-url code")[0].ends_with("/projects/default/connections/big/mcp"));
    let saved = document(&server, "big").await;
    let ruled =
        json!({"name": action(1), "allow": {"limit": [10, 20]}, "select": ["id", "owner.name"]});
    assert_eq!(
        (&saved["actions"], &saved["pin"]),
        (&json!([ruled, action(60)]), &json!({"owner": "acme"}))
    );
    assert_eq!(agent.tools().await.len(), 2);
}

#[tokio::test]
async fn pages_stay_light_with_as_many_actions_as_github_has() {
    let (_server, admin, page) = big_connection(1234).await;
    let reads = admin.submit(page.press("Select all reads")).await;
    assert_eq!(reads.texts("#selection strong"), ["617 selected"]);
    let writes = admin.submit(reads.press("Search").set("effect", "write")).await;
    let all = admin.submit(writes.press("Select all 617")).await;
    assert_eq!(all.texts("#selection strong"), ["1,234 selected"]);
    let review = admin.submit(all.press("Review")).await;
    let added = admin.submit(review.press("Add tool")).await;

    let mut pages = vec![reads, all, review, added];
    for path in ["/catalog/big", "/", "/projects/default/connections/big/actions"] {
        pages.push(admin.open(path).await);
    }
    let activity = admin.open("/projects/default/activity").await;
    pages.extend([admin.open(&activity.link("connection.update")).await, activity]);
    for page in pages.into_iter().map(Reply::success) {
        assert!(page.body.len() < HEAVIEST_PAGE, "{} weighs {}", page.url, page.body.len());
    }
}

#[tokio::test]
async fn a_remote_servers_tools_are_selected_like_any_others() {
    let (server, remote) = tokio::join!(start(), start());
    let sample = remote.add_sample().await;
    let notes = remote.connect_sample_by_key("notes", &sample).await;
    let key = remote.add_user("gateway").await.agent_key;
    let admin = admin_browser(&server).await;

    let form = admin.open(&format!("{PROJECT}/connect/mcp?way=bearer")).await.press("Connect");
    let check = admin.submit(form.set("base_url", &notes.url).set("secrets.token", &key)).await;
    let tested = admin.submit(check.success().press("Test the connection")).await;
    assert!(tested.text().contains("offers 5 tools"), "{tested}");
    let actions = admin.open(&tested.link("Select actions")).await;
    let review = admin.submit(actions.press("Review").with("selected", "listNotes")).await;
    admin.submit(review.press("Add tool")).await.success();

    assert_eq!(
        server.cli(["connection", "show", "mcp"]).await.unwrap()["tools"],
        json!(["listNotes"])
    );

    let mut fewer = document(&remote, "notes").await;
    fewer["actions"] = json!(["getNote"]);
    let fewer = remote.file("fewer.json", fewer.to_string());
    remote.cli(["connection", "update", "notes", "--from-file", &fewer]).await.unwrap();
    let actions = admin.open(&tested.link("Select actions")).await;
    assert_eq!(actions.texts(".picks .error"), ["Cannot run: the server no longer offers it"]);
    let review = admin.submit(actions.press("Review").set("selected", "getNote")).await;
    admin.submit(review.press("Save changes")).await.success();
    assert_eq!(document(&server, "mcp").await["actions"], json!(["getNote"]));
}
