//! Keys that expire or are for one server, and sign-in links.

use connectory_testbed::eventually;

use super::{Scene, status_at, text};

#[tokio::test]
async fn a_key_can_be_for_one_server_and_can_expire() {
    let Scene { server, one, two, .. } = &Scene::start().await;
    let create = async |more: [&str; 4]| {
        let created = server.command(["key", "create", "--user", "alice"]).args(more).json().await;
        text(&created.unwrap(), "key").to_owned()
    };

    let limited = create(["--server", "one", "--expires-in", "1d"]).await;
    assert_eq!(
        [status_at(server, &limited, one).await, status_at(server, &limited, two).await],
        [200, 401]
    );
    server.with_key(&limited).cli(["tool", "list", "two"]).await.unwrap_err();

    let brief = create(["--server", "one", "--expires-in", "1s"]).await;
    eventually(async || status_at(server, &brief, one).await == 401).await;
}

#[tokio::test]
async fn a_sign_in_link_works_once_and_signing_out_ends_it() {
    let scene = Scene::start().await;
    let Scene { server, alice, .. } = &scene;
    let (link, browser) = (alice.sign_in_link().await, server.browser());
    let form = browser.open(&link).await.success().form();
    assert_eq!(browser.submit(form.sent_from("https://other.example")).await.status, 403);

    browser.confirm(&link).await.success();
    assert_eq!(server.browser().open(&link).await.status, 404);

    let form = browser.open(&scene.app().await.authorize_path(&[])).await.form();
    let sign_out = browser.client().post("/sign-out");
    let left = sign_out.form(&[("form_token", form.value("form_token").unwrap())]).await;
    browser.open(left.location().unwrap().as_str()).await.success();
    assert_eq!(browser.open("/").await.status, 401);
    scene.browser.open("/").await.success();
}

#[tokio::test]
async fn a_key_is_listed_by_its_ending_and_its_last_use_outlasts_a_restart() {
    let mut scene = super::Scene::start().await;
    let listed = async |server: &connectory_testbed::Account| {
        server.cli(["key", "list", "--user", "alice"]).await.unwrap()[0].take()
    };
    let unused = listed(&scene.server).await;
    assert!(scene.alice.agent_key.ends_with(unused["ending"].as_str().unwrap()));
    assert!(unused["used_at"].is_null());

    scene.alice.agent(&scene.one).tools().await;
    let used = listed(&scene.server).await;
    scene.server.restart().await;

    assert!(used["used_at"].is_string());
    assert_eq!(listed(&scene.server).await, used);
}
