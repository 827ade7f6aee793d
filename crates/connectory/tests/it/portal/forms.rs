//! Every form of the portal, sent twice and from a stale page.

use std::collections::BTreeSet;

use connectory_testbed::{Answer, Browser, Connectory, Form, Gate, Recorder, Reply, eventually};
use serde_json::{Value, json};

use super::scene::Scene;
use super::{PROJECT, admin_browser, document};
use crate::start;

/// What a person types, in whichever form has the field.
const TYPED: [(&str, &str); 7] = [
    ("name", "fresh"),
    ("user", "olga"),
    ("token", "a-token-of-the-admin"),
    ("connector", "github"),
    ("client_id", "ours"),
    ("description", "Typed"),
    ("connections", "things"),
];
/// These take away what other pages need, so they come last.
const ENDINGS: [&str; 5] = ["Revoke", "Remove", "Delete", "End admin", "Sign out"];

/// A URL, and the button there that leads to a page which has none.
type Way = (String, Option<&'static str>);

async fn scene() -> (Scene, Vec<Way>) {
    let scene = Scene::new().await;
    let server = &scene.server;
    server.cli(["project", "create", "other"]).await.unwrap();
    server.in_project("other").add_user("olga").await;
    server.cli(["oauth-app", "set", "box", "--client-id", "first"]).await.unwrap();
    let client = json!({"redirect_uris": ["https://app.example/back"]});
    let client = server.anonymous().post("/oauth/register").json(&client).await.json();
    let authorize = format!(
        "/oauth/authorize?response_type=code&client_id={}&code_challenge={}\
         &code_challenge_method=S256&resource={}{PROJECT}/connections/things/mcp",
        client["client_id"].as_str().unwrap(),
        "a".repeat(43),
        server.url(),
    );
    let more = [authorize, "/settings/oauth-apps?edit=box".to_owned()];
    // The approval and the consent come first, before any edit makes them void.
    let paths = more.into_iter().chain(scene.paths().into_iter().rev());
    let mut ways = Vec::from_iter(paths.map(|path| (path, None)));
    let actions = format!("{PROJECT}/connections/things/actions");
    ways.extend(["Rules", "Review"].map(|button| (actions.clone(), Some(button))));
    (scene, ways)
}

/// Each button of each form that posts, with its form filled in.
async fn buttons(browser: &Browser, (path, through): &Way) -> Vec<(String, Form)> {
    let mut page = browser.open(path).await;
    if let Some(button) = through.filter(|_| page.status == 200) {
        page = browser.submit(page.press(button)).await;
    }
    // The public catalog is on the internet, at which no test aims.
    let forms = page.forms().into_iter().filter(|form| {
        form.value("form_token").is_some() && !form.action.path().ends_with("/sync")
    });
    let pressed = forms.map(filled).flat_map(|form| {
        let labels = Vec::from_iter(form.buttons().into_iter().map(str::to_owned));
        labels.into_iter().map(move |label| (label.clone(), form.clone().pressing(&label)))
    });
    pressed.collect()
}

fn filled(form: Form) -> Form {
    TYPED.into_iter().fold(form, |form, (name, typed)| {
        let is_blank = form.has(name) && form.value(name).is_none_or(str::is_empty);
        if is_blank { form.set(name, typed) } else { form }
    })
}

async fn audited(server: &Connectory) -> Vec<Value> {
    let records = server.rest().get("/api/v1/audit?limit=1000").await.success().json();
    let records = records.as_array().unwrap().iter().rev();
    records.map(|record| json!([record["action"], record["target"]])).collect()
}

fn result(reply: &Reply) -> (u16, Option<&str>, &str) {
    // A refusal is made anew, with a new token, since it did nothing.
    let body = if reply.status.is_client_error() { "" } else { &reply.body };
    (reply.status.as_u16(), reply.header("location"), body)
}

/// Sends a form twice at once and then a third time, and says whether it was accepted.
async fn acts_once(server: &Connectory, browser: &Browser, label: &str, form: Form) -> bool {
    let (browser, before) = (browser.stopping_before("/"), audited(server).await.len());
    let what = format!("{label} at {}", form.action);
    let (first, second) = tokio::join!(browser.submit(form.clone()), browser.submit(form.clone()));
    let third = browser.submit(form).await;

    assert!(!first.status.is_server_error(), "{what}: {first}");
    assert_eq!([result(&second), result(&third)], [result(&first); 2], "{what}");
    let records = audited(server).await.split_off(before);
    let distinct = BTreeSet::from_iter(records.iter().map(Value::to_string));
    assert_eq!(distinct.len(), records.len(), "{what}: {records:?}");
    !first.status.is_client_error()
}

#[tokio::test]
async fn every_form_acts_once_and_its_repeats_show_the_first_result() {
    let (Scene { server, admin, .. }, ways) = &scene().await;
    let (mut tried, mut accepted) = (BTreeSet::new(), BTreeSet::new());
    for stage in [None].into_iter().chain(ENDINGS.map(Some)) {
        for way in ways {
            // The page is opened again after each button, so that none is stale.
            loop {
                let mut untried = buttons(admin, way).await.into_iter().filter(|(label, form)| {
                    let is_due = ENDINGS.into_iter().find(|it| it == label) == stage;
                    // The admin has to outlast the test.
                    let is_own = form.value("id") == Some("admin");
                    is_due && !is_own && tried.insert((form.action.to_string(), label.clone()))
                });
                let Some((label, form)) = untried.next() else { break };
                if acts_once(server, admin, &label, form).await {
                    accepted.insert(label);
                }
            }
        }
    }
    let expected = "Accept the update, Add member, Add user, Allow, Approve, Create a key, \
        Create a project, Create the toolbox, Delete, Make admin, Remove, Revoke, Run, Save, \
        Save a new version, Save the app, Sign in another browser, Sign out, Sign-in link";
    let missing = Vec::from_iter(expected.split(", ").filter(|label| !accepted.contains(*label)));
    assert_eq!(missing, [""; 0], "accepted: {accepted:?}");
}

#[tokio::test]
async fn no_form_of_a_stale_page_undoes_what_another_manager_has_tightened() {
    let (Scene { server, admin, .. }, ways) = &scene().await;
    server.add_user_with_role("olga", "manager").await;
    let mut stale = Vec::new();
    for way in ways {
        stale.extend(buttons(admin, way).await);
    }

    let mut tightened = document(server, "things").await;
    tightened["disabled"] = true.into();
    tightened["second_person"] = true.into();
    tightened["pin"] = json!({"sort": super::scene::MARKUP});
    server.update_connection("things", tightened).await;
    server
        .update_toolbox(
            "box",
            json!({"connections": [{"name": "own", "require_approval": "always"}]}),
        )
        .await;
    server.cli(["project", "update", "other", "--tier", "verified"]).await.unwrap();
    server.cli(["project", "member", "remove", "olga"]).await.unwrap();
    server.cli(["oauth-app", "set", "box", "--client-id", "second"]).await.unwrap();
    let safeguards = async || {
        let things = document(server, "things").await;
        let apps = server.cli(["oauth-app", "list"]).await.unwrap();
        json!([
            [&things["disabled"], &things["second_person"], &things["pin"]],
            server.cli(["toolbox", "show", "box"]).await.unwrap()["versions"]
                .as_array()
                .unwrap()
                .len(),
            server.cli(["project", "show", "other"]).await.unwrap()["tiers"],
            server.cli(["user", "show", "olga"]).await.unwrap()["roles"],
            apps[0]["client_id"],
        ])
    };
    let expected = safeguards().await;

    // Adding someone by name says what is wanted, whatever the page showed.
    stale.retain(|(label, _)| label != "Add member" && !ENDINGS.contains(&label.as_str()));
    assert!(stale.len() > 40, "only {} buttons were found", stale.len());
    for (label, form) in stale {
        let (target, reply) = (form.action.to_string(), admin.submit(form).await);
        assert!(!reply.status.is_server_error(), "{label} at {target}: {reply}");
        if !reply.status.is_client_error() {
            assert_eq!(safeguards().await, expected, "{label} at {target}");
        }
    }
    assert_eq!(safeguards().await, expected);
}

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
