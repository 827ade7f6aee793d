//! A stale form says what has changed, and saving it again keeps both people's changes.

use connectory_testbed::{Browser, Form, Recorder, Reply};
use serde_json::json;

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
