//! A stale form says what has changed, and saving it again keeps both people's changes.

use connectory_testbed::{Browser, Connectory, Form, Recorder, Reply};
use serde_json::{Value, json};

use crate::portal::scene::Scene;
use crate::portal::{PROJECT, admin_browser, document};
use crate::start;

async fn conflict(browser: &Browser, form: Form, theirs: &str) -> Reply {
    let page = browser.submit(form).await;
    assert_eq!(page.status, 409, "{page}");
    assert!(page.texts(".conflict .good").concat().contains(theirs), "{page}");
    page
}

#[tokio::test]
async fn of_an_app_even_after_a_refusal_for_another_reason() {
    let Scene { server, admin, .. } = &Scene::new().await;
    let form = admin.open(&format!("{PROJECT}/apps/desk")).await.press("Save").set("title", "Desk");
    server.cli(["app", "update", "desk", "--server", "own"]).await.unwrap();

    let refused = admin.submit(form.set("calls_per_second", "many")).await;
    let page = conflict(admin, refused.press("Save").set("calls_per_second", "9"), "own").await;
    admin.submit(page.press("Save")).await.success();

    let both = json!({"title": "Desk", "servers": ["connection:own"], "calls_per_second": 9});
    assert_eq!(server.cli(["app", "show", "desk"]).await.unwrap()["document"], both);
}

#[tokio::test]
async fn of_an_oauth_app() {
    let server = start().await;
    let admin = admin_browser(&server).await;
    let set = async |id| {
        server
            .cli([
                "oauth-app",
                "set",
                "gitea",
                "--client-id",
                id,
                "--base-url",
                "https://git.example/api/v1",
            ])
            .await
            .unwrap()
    };
    set("first").await;
    let form = admin.open("/settings/oauth-apps?edit=gitea").await.press("Save the app");
    set("second").await;

    let page = conflict(&admin, form.set("base_url", "https://git.example/v2"), "second").await;
    admin.submit(page.press("Save the app")).await.success();

    let app = server.cli(["oauth-app", "list"]).await.unwrap()[0].take();
    assert_eq!([&app["client_id"], &app["base_url"]], ["second", "https://git.example/v2"]);
}

#[tokio::test]
async fn of_a_webhook_in_the_portal_and_the_api() {
    let (server, receiver) = (start().await, Recorder::start().await);
    let (admin, path) = (admin_browser(&server).await, format!("{PROJECT}/webhook"));
    let route = format!("/api/v1{path}");
    let from_before = admin.open(&path).await.press("Save").set("url", receiver.url());
    let made = server.rest().put(&route).json(&json!({"url": receiver.url()})).await.success();
    let form = admin.open(&path).await.press("Save").set("group_bursts", "on");
    let change = || {
        let request = server.rest().put(&route).header("if-match", made.header("etag").unwrap());
        request.json(&json!({"events": ["approval.requested", "call.completed"]}))
    };
    server.cli(["vault", "rotate"]).await.unwrap();
    change().await.success();

    assert_eq!(change().await.status, 412);
    assert_eq!(admin.submit(from_before).await.status, 409);
    admin.submit(conflict(&admin, form, "Ticked").await.press("Save")).await.success();
    let webhook = server.rest().get(&route).await.json();
    assert_eq!(webhook["events"], json!(["approval.requested", "call.completed"]));
    assert_eq!(webhook["group_bursts"], true);
}

#[tokio::test]
async fn of_a_connections_rules() {
    let Scene { server, admin, .. } = &Scene::new().await;
    let page = admin.open(&format!("{PROJECT}/connections/things/call-rules")).await;
    let form = page.press("Save").set("rule0.when", "user == 'mine'");
    let mut theirs = document(server, "things").await;
    theirs["rules"][1] = json!({"when": "user == 'theirs'", "then": "deny"});
    theirs["audit_arguments"] = true.into();
    server.update_connection("things", theirs.clone()).await;

    admin.submit(conflict(admin, form, "'theirs'").await.press("Save")).await.success();

    theirs["rules"][0]["when"] = "user == 'mine'".into();
    assert_eq!(document(server, "things").await, theirs);
}

#[tokio::test]
async fn a_webhooks_revision_changes_with_its_url() {
    let (server, receiver) = (start().await, Recorder::start().await);
    let route = format!("/api/v1{PROJECT}/webhook");
    let set = async || server.rest().put(&route).json(&json!({"url": receiver.url()})).await.json();
    assert_ne!(set().await["revision"], set().await["revision"]);
}

/// Each word is a ruling and a user, as in `ask:b`.
fn rules(words: &str) -> Value {
    let rules = words.split_whitespace().filter_map(|word| word.split_once(':'));
    rules.map(|(then, user)| json!({"when": format!("user == '{user}'"), "then": then})).collect()
}

#[tokio::test]
async fn of_rules_keeps_the_order_that_each_person_meant() {
    let Scene { server, admin, .. } = &Scene::new().await;
    let save = async |words| {
        let document = json!({"connector": "things", "actions": ["*"], "rules": rules(words)});
        server.update_connection("things", document).await;
    };
    for [base, mine, theirs, both] in [
        ["allow:a ask:b", "allow:a ask:b deny:c", "ask:b allow:a", "ask:b deny:c allow:a"],
        ["allow:a ask:b", "allow:edited ask:b", "ask:b allow:a", "ask:b allow:edited"],
        ["deny:a deny:b allow:c", "allow:c", "deny:a deny:b ask:d allow:c", "ask:d allow:c"],
        [
            "deny:a allow:b",
            "deny:a allow:edited",
            "deny:a ask:c allow:b",
            "deny:a ask:c allow:edited",
        ],
        [
            "deny:a allow:b",
            "deny:a ask:c allow:b",
            "deny:a allow:edited",
            "deny:a ask:c allow:edited",
        ],
        ["deny:a", "deny:a allow:b", "deny:a ask:c", "deny:a ask:c allow:b"],
        ["deny:a", "deny:a ask:c", "deny:a allow:b", "deny:a ask:c allow:b"],
        ["allow:a ask:b", "ask:b allow:a", "allow:a ask:b deny:c", "ask:b allow:a deny:c"],
        [
            "allow:a ask:b allow:c ask:d",
            "ask:b allow:a allow:c ask:d",
            "allow:a ask:b ask:d allow:c",
            "ask:b allow:a ask:d allow:c",
        ],
        ["ask:wide", "allow:wide", "ask:narrow", "allow:narrow"],
        ["deny:a ask:b", "deny:mine ask:b", "deny:theirs", "deny:theirs deny:mine"],
        ["deny:a ask:b", "ask:b deny:c", "deny:edited ask:b deny:c", "deny:edited ask:b deny:c"],
    ] {
        save(base).await;
        let page = admin.open(&format!("{PROJECT}/connections/things/call-rules")).await;
        let (mut form, typed) = (page.press("Save"), rules(mine));
        for (index, part) in (0..4).flat_map(|index| [(index, "when"), (index, "then")]) {
            let name = format!("rule{index}.{part}");
            form = form.without(&name).with(&name, typed[index][part].as_str().unwrap_or_default());
        }
        save(theirs).await;

        admin.submit(conflict(admin, form, "").await.press("Save")).await.success();

        assert_eq!(document(server, "things").await["rules"], rules(both), "{mine} with {theirs}");
    }
}

/// Tightens `things` so that no earlier form's starting point is kept.
async fn tighten_past_recall(server: &Connectory, is_made_again: bool) -> Value {
    let mut strict = json!({
        "connector": "things", "actions": ["list"], "disabled": true, "second_person": true,
        "require_approval": "always", "rules": rules("deny:theirs"),
    });
    if is_made_again {
        server.cli(["connection", "delete", "things", "--force"]).await.unwrap();
        server.create_connection("things", strict).await;
    } else {
        for number in 0..21 {
            strict["description"] = format!("Save {number}").into();
            let route = format!("/api/v1{PROJECT}/connections/things");
            server.rest().put(&route).json(&strict).await.success();
        }
    }
    document(server, "things").await
}

#[tokio::test]
async fn of_a_connection_past_recall_carries_nothing_over() {
    for is_made_again in [false, true] {
        let Scene { server, admin, .. } = &Scene::new().await;
        let open = async |page| admin.open(&format!("{PROJECT}/connections/things/{page}")).await;
        let rules = open("call-rules").await.press("Save").set("rule0.when", "user == 'typed'");
        let edit = open("edit").await.press("Save").set("description", "typed");
        let picking =
            open("actions").await.press("Review").without("selected").with("selected", "list");
        let review = admin.submit(picking).await;
        let strict = tighten_past_recall(server, is_made_again).await;
        let refused = async |form, typed| {
            let page = admin.submit(form).await;
            assert_eq!(page.status, 409, "{page}");
            assert!(page.texts(".conflict")[0].contains("without your changes"), "{page}");
            assert!(page.texts(".conflict pre")[0].contains(typed), "{page}");
            page
        };

        for form in [rules.clone().pressing("Add a rule"), rules, edit] {
            admin.submit(refused(form, "typed").await.press("Save")).await.success();
            assert_eq!(document(server, "things").await, strict);
        }
        let selection = refused(review.press("Save changes"), "Unticked: make").await;
        let review = admin.submit(selection.press("Review")).await;
        admin.submit(review.press("Save changes")).await.success();
        assert_eq!(document(server, "things").await, strict);
    }
}

#[tokio::test]
async fn of_a_toolbox_that_was_made_again_carries_nothing_over() {
    let Scene { server, admin, .. } = &Scene::new().await;
    let open = async |version| {
        let page = admin.open(&format!("{PROJECT}/toolboxes/box/edit?version={version}")).await;
        page.press("Save a new version")
    };
    let (form, of_a_later_version) = (open(1).await, open(2).await);
    server.cli(["toolbox", "delete", "box"]).await.unwrap();
    let strict = json!({"connections": [{"name": "things", "tools": ["list"], "require_approval": "always"}]});
    server.create_toolbox("box", strict).await;

    assert_eq!(admin.submit(of_a_later_version).await.status, 409);
    let page = admin.submit(form.set("description", "typed")).await;

    assert_eq!(page.status, 409, "{page}");
    assert!(page.texts(".conflict pre")[0].contains("Description: typed"), "{page}");
    let shown = ["approval/things", "tools/things", "description"]
        .map(|it| page.press("Save a new version").value(it).map(str::to_owned));
    assert_eq!(shown, ["always", "list", ""].map(|it| Some(it.to_owned())));
}
