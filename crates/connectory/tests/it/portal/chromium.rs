//! The portal in a real browser.

use connectory_testbed::{Gitea, Invocation, installed};
use serde_json::{Value, json};

use super::scene::Scene;
use crate::governance::shop::Shop;
use crate::start;

async fn run(script: &str, given: &Value) {
    let script = format!("{}/tests/portal/{script}", env!("CARGO_MANIFEST_DIR"));
    let node = Invocation::new(installed("CONNECTORY_TEST_NODE"));
    node.args([script, given.to_string()]).run().await.success();
}

#[tokio::test]
#[ignore = "needs Chromium, Node packages and Gitea"]
async fn a_newcomer_goes_from_a_fresh_server_to_an_approved_write_at_gitea() {
    let (mut server, gitea) = tokio::join!(start(), Gitea::start());
    let (alice, title) = (&gitea.alice, "Made through the portal");
    let client = gitea.add_oauth_client(&[&server.callback_url()]).await;
    let given = json!({
        "link": server.admin_link().await, "redirectUri": server.callback_url(),
        "apiUrl": gitea.api_url(), "clientId": client.id, "clientSecret": client.secret,
        "user": alice.name, "password": alice.password, "repository": alice.repository, "title": title,
        "definition": server.file("notes.yaml", connectory_sample::OPENAPI),
    });

    run("journey.mjs", &given).await;

    let issues = format!("{}/repos/{}/{}/issues", gitea.api_url(), alice.name, alice.repository);
    let issues = alice.api.get(&issues).await.json();
    assert_eq!((issues.as_array().unwrap().len(), &issues[0]["title"]), (1, &json!(title)));
}

#[tokio::test]
#[ignore = "needs Chromium and Node packages"]
async fn no_page_has_a_serious_fault_of_accessibility_or_layout() {
    let scene = Scene::new().await;
    let admin = scene.server.person("admin").await;
    let mut paths = scene.paths();
    paths.extend(["/consent/given".to_owned(), admin.sign_in_link().await]);
    paths.push(scene.end_user_link("17").await);
    for pages in paths.chunks(10) {
        run("survey.mjs", &json!({"link": admin.sign_in_link().await, "pages": pages})).await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium and Node packages"]
async fn an_approver_sees_every_difference_of_fifty_calls_and_clears_them_at_once() {
    let shop = Shop::open(json!({})).await;
    let items = Vec::from_iter((0..50).map(|number| format!("Tea no. {number}")));
    for item in &items {
        shop.order(item).await;
    }
    let ann = shop.server.add_user_with_role("ann", "approver").await;

    run("triage.mjs", &json!({"link": ann.sign_in_link().await, "items": items})).await;

    for item in &items {
        shop.order(item).await.json();
    }
}
