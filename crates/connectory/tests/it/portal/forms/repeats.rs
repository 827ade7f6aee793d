//! Repeats that take more than sending a form again.

use connectory_testbed::{Answer, Gate, Recorder, eventually};
use serde_json::json;

use crate::portal::{PROJECT, admin_browser};
use crate::start;

#[tokio::test]
async fn a_second_click_gets_the_result_of_a_write_whose_first_click_hung_up() {
    let (server, service, gate) = (start().await, Recorder::start().await, Gate::default());
    service.always("POST /things", Answer::text("Made").held_by(&gate));
    let paths = json!({"/things": {"post": {"operationId": "make"}}});
    server.add_definition("things", service.definition(&paths)).await;
    let ungated = json!({"connector": "things", "actions": ["*"], "require_approval": "never"});
    server.create_connection("things", ungated).await;
    let (admin, path) =
        (admin_browser(&server).await, format!("{PROJECT}/servers/things/try?tool=make"));
    let run = admin.open(&path).await.press("Run");

    tokio::select! {
        reply = admin.submit(run.clone()) => panic!("it was not held: {reply}"),
        () = eventually(async || service.requests("POST /things").len() == 1) => {}
    }
    let (second, ()) = tokio::join!(admin.submit(run), async { gate.open() });

    assert_eq!(second.texts("#outcome pre"), ["Made"]);
    assert_eq!(service.requests("POST /things").len(), 1);
    admin.submit(second.press("Run")).await.success();
    assert_eq!(service.requests("POST /things").len(), 2);
}

#[tokio::test]
async fn a_second_click_signs_in_though_the_reply_to_the_first_was_lost() {
    let server = start().await;
    let link = server.add_user("alice").await.sign_in_link().await;
    let (browser, other) = (server.browser(), server.browser());
    let (form, others) = (browser.open(&link).await.form(), other.open(&link).await.form());

    server.browser().submit(form.clone()).await.success();

    assert!(browser.submit(form).await.success().text().contains("alice"));
    assert_eq!(other.submit(others).await.status, 404);
}

#[tokio::test]
async fn an_upload_is_the_same_under_another_boundary() {
    let server = start().await;
    let admin = admin_browser(&server).await;
    let token = admin.open("/catalog-import").await.attributes("[name=form_token]", "value");
    let upload = async |edge: &str| {
        let part = |name: &str, content: &str| {
            format!("--{edge}\r\nContent-Disposition: form-data; {name}\r\n\r\n{content}\r\n")
        };
        let file = part("name=file; filename=notes.yaml", connectory_sample::OPENAPI);
        let body = format!("{}{file}--{edge}--\r\n", part("name=form_token", &token[0]));
        let media_type = format!("multipart/form-data; boundary={edge}");
        admin.client().post("/catalog-import").body(&media_type, body).await.success().body
    };

    assert_eq!(upload("edge-one").await, upload("edge-number-two").await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn another_replica_shows_the_new_key_again_and_the_store_never_holds_it() {
    let server = crate::launch().postgres().start().await;
    let replica = server.replica().args(["--public-url", server.url()]).start().await;
    let alice = server.add_user("alice").await.browser().await;
    let here = alice.open("/account").await.press("Create a key").set("label", "Once");
    let mut there = here.clone();
    there.action = format!("{}/account", replica.url()).parse().unwrap();
    let there = there.sent_from(replica.url());

    let (here, there) = tokio::join!(alice.submit(here), alice.submit(there));

    let key = here.texts("#new-key code");
    assert_eq!((key.len(), &there.texts("#new-key code")), (1, &key));
    let keys = server.cli(["key", "list", "--user", "alice"]).await.unwrap().to_string();
    assert_eq!(keys.matches("Once").count(), 1);
    let mut leaks = server.leaks([key[0].clone(), hex::encode(&key[0])]).await;
    leaks.retain(|leak| !leak.ends_with("POST /account"));
    assert_eq!(leaks, [""; 0]);
}
