//! What pages say: in the portal's own words, and nothing that is not so.

use connectory_testbed::{Answer, Recorder, Reply, SAMPLE_CLIENT_ID};
use serde_json::json;

use super::scene::Scene;
use super::{PROJECT, admin_browser, document};
use crate::{launch, start};

#[tokio::test]
async fn an_error_names_no_flag_and_no_field_of_a_document() {
    let (server, service) = (launch().allow_networks(&[]).start().await, Recorder::start().await);
    let paths = json!({"/me": {"get": {"operationId": "me"}}});
    server.add_definition("things", service.definition(&paths)).await;
    server.create_connection("things", json!({"connector": "things", "actions": ["*"]})).await;
    let admin = admin_browser(&server).await;

    let page = admin.open(&format!("{PROJECT}/connections/things")).await;
    let tested = admin.submit(page.press("Test")).await;
    let import = admin.open("/catalog-import").await.press("Add to the catalog");
    let imported = admin.submit(import.set("url", service.url())).await;
    for page in [&tested, &imported] {
        assert!(page.text().contains("with 127.0.0.1/32 as an allowed network."), "{page}");
        assert!(!page.text().contains("--allow"), "{page}");
        assert_eq!(page.attributes("abbr", "title"), ["--allow-network 127.0.0.1/32"]);
    }

    let database = admin.open(&format!("{PROJECT}/connect/postgres")).await.press("Connect");
    let refused = admin.submit(database.set("base_url", "postgres://a:b@db.example/shop")).await;
    let said = "Leave the login out of “Database URL”, and give it as “User name” and “Password”";
    assert!(refused.texts(".error")[0].starts_with(said), "{refused}");
}

#[tokio::test]
async fn advice_names_the_field_of_the_form() {
    let (server, service) = (start().await, Recorder::start().await);
    let admin = admin_browser(&server).await;
    service.always("/graphql", Answer::empty(401));
    let import = admin.open("/catalog-import").await.press("Add to the catalog");

    let page = admin.submit(import.set("url", &format!("{}/graphql", service.url()))).await;

    assert!(page.texts("[role=alert]")[0].contains("that it wants under “Header”"), "{page}");
}

#[tokio::test]
async fn neither_a_disabled_connection_nor_one_that_awaits_consent_is_green() {
    let Scene { server, admin, .. } = &Scene::new().await;
    let mut things = document(server, "things").await;
    things["disabled"] = true.into();
    server.update_connection("things", things).await;
    let consent = server.cli(["connection", "consent", "own"]).await.unwrap();
    let form = admin.open(consent["url"].as_str().unwrap()).await.form();
    admin.submit(form.set("token", "the-admins-token")).await.success();

    let home = server.add_user("mia").await.browser().await.open("/").await;

    let expected = ["Needs your consent", "Connected", "Disabled", "1 not connected"];
    assert_eq!(home.texts(".status"), expected);
    assert_eq!(server.cli(["connection", "show", "things"]).await.unwrap()["disabled"], true);
}

#[tokio::test]
async fn a_page_with_nothing_to_show_says_why() {
    let Scene { server, admin, service, .. } = &Scene::new().await;
    server.add_definition("idle", service.definition(&json!({}))).await;
    for (path, heading) in [
        ("/catalog?q=idle", "No connector that can run matches"),
        ("~/toolboxes/box/diff?to=1", "This is the first version"),
        ("~/connections/things/delete", "That did not work"),
    ] {
        let page = admin.open(&path.replace('~', PROJECT)).await;
        assert_eq!(page.texts(".empty h2, .card h1"), [heading], "{path}");
    }
}

#[tokio::test]
async fn a_connectors_page_names_every_host_that_its_consent_page_does() {
    let server = start().await;
    let admin = admin_browser(&server).await;
    let auth = json!({"kind": "oauth2", "client_id": "ours", "client_secret": "our-secret"});
    server.create_connection("box", json!({"connector": "box", "auth": auth})).await;
    let page = admin.open(&format!("{PROJECT}/connections/box")).await;
    let consent = admin.submit(page.press("Authorise")).await.texts("dd");
    let hosts = Vec::from_iter(consent.iter().skip(3).take_while(|it| it.starts_with("https://")));
    let (_provider, hosts) = hosts.split_last().unwrap();

    assert!(hosts.len() > 1, "{consent:?}");
    for page in [page, admin.open("/catalog/box").await] {
        assert!(hosts.iter().all(|host| page.text().contains(*host)), "{hosts:?} in {page}");
    }
}

#[tokio::test]
async fn a_missing_client_or_a_refusal_at_the_provider_leads_back_to_the_form() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    let form = admin.open(&format!("{PROJECT}/connect/notes?way=oauth2")).await.press("Connect");
    let check = admin.submit(form.set("base_url", sample.url())).await.success();

    let clientless = admin.submit(check.press("Authorise")).await;
    assert_eq!(clientless.texts("[role=alert]").len(), 1, "{clientless}");
    assert_eq!(clientless.texts("[role=alert] code").join(" ").replace("notes", ""), "");
    let edit = admin.open(&clientless.link("Edit the connection")).await.press("Save");
    let check = admin.submit(edit.set("auth.client_id", SAMPLE_CLIENT_ID)).await.success();
    let provider = admin.submit(admin.submit(check.press("Authorise")).await.form()).await;
    let denied = admin.submit(provider.press("Deny")).await;

    assert_eq!(denied.texts("[role=alert]").len(), 1, "{denied}");
    assert!(denied.link("Back to notes").ends_with("/check"));
}

#[tokio::test]
async fn a_member_is_told_who_approves_and_may_deny_at_length_in_any_script() {
    let scene = Scene::new().await;
    let member = scene.server.person(super::scene::MARKUP).await.browser().await;
    let (page, reason) = (member.open(&scene.approval).await, "理".repeat(700));
    assert!(page.text().contains("An approver of this project has to say yes."), "{page}");

    let denied = member.submit(page.press("Deny").set("reason", &reason)).await.success();

    assert!(denied.texts("dd").contains(&reason), "{denied}");
}

#[tokio::test]
async fn what_an_agent_or_a_service_wrote_is_shown_exactly() {
    const THEIRS: &str = "Set `base_url`: `rules[0]`; `--proxy-by-name` `";
    let (server, service) = (start().await, Recorder::start().await);
    let body = json!({"content": {"application/json": {"schema": {"properties": {"text": {"type": "string"}}}}}});
    let make = json!({"operationId": "make", "requestBody": body, "x-send": {"content": "$text | base64"}});
    let paths = json!({"/me": {"get": {"operationId": "me"}, "post": make}});
    service.always("GET /me", Answer::text(THEIRS).status(400));
    server.add_definition("things", service.definition(&paths)).await;
    let things = json!({"connector": "things", "actions": ["*"]});
    let agent =
        server.add_user("mia").await.agent(&server.create_connection("things", things).await.url);
    let admin = admin_browser(&server).await;

    // Even one of our own sentences stays as it is where an approver reads it.
    let text = format!("{THEIRS}. Check the port in `base_url`");
    let asked = agent.call("make", json!({"body": {"text": text}})).await;
    let note =
        |page: Reply| assert!(page.texts(".note, .remark").concat().contains(&text), "{page}");
    note(admin.open(asked.url()).await);
    note(admin.open(&format!("{}/group", asked.url())).await);

    agent.call("me", json!({})).await;
    let entry = server.cli(["audit", "list", "--tool", "me"]).await.unwrap()[0]["id"].take();
    let connection = admin.open(&format!("{PROJECT}/connections/things")).await;
    for (page, place) in [
        (admin.open(&format!("{PROJECT}/activity")).await, "td small"),
        (admin.open(&format!("{PROJECT}/activity/{entry}")).await, ".note"),
        (admin.submit(connection.press("Test")).await, ".note"),
    ] {
        assert!(page.texts(place).concat().contains(THEIRS), "{page}");
    }
}
