//! The first two steps: the catalog, and a connection's form.

use connectory_testbed::{Recorder, SAMPLE_CLIENT_ID};
use serde_json::json;

use super::{PROJECT, admin_browser, document};
use crate::start;

#[tokio::test]
async fn the_catalog_grows_by_upload_and_hides_what_cannot_run() {
    let (server, service) = (start().await, Recorder::start().await);
    let admin = admin_browser(&server).await;
    let offer = admin.open("/catalog").await.press("Sync the public catalog");
    let upload = |token: &str, content: String| {
        let part = |head: &str, body: &str| {
            format!("--edge\r\nContent-Disposition: form-data; {head}\r\n\r\n{body}\r\n")
        };
        let parts = [
            part("name=form_token", token),
            part("name=name", "idle"),
            part(r#"name=file; filename="a.json""#, &content),
        ];
        let request = admin.client().post("/catalog-import");
        request.body("multipart/form-data; boundary=edge", parts.concat() + "--edge--\r\n")
    };
    let token = offer.value("form_token").unwrap();
    let idle = service.definition(&json!({})).to_string();

    assert_eq!(upload("stale", idle.clone()).await.status, 403);
    let refused = upload(token, "{}".into()).await;
    assert_eq!(refused.texts("[role=alert]").len(), 1, "{refused}");
    assert_eq!(refused.attributes("[name=name]", "value"), ["idle"]);
    let added = upload(token, idle).await.success();
    assert!(
        !added.texts("progress").is_empty() && added.link("Open idle").ends_with("/catalog/idle")
    );

    let titles =
        async |query: &str| admin.open(&format!("/catalog?{query}")).await.texts(".cards h2");
    assert_eq!(titles("q=idle").await, [""; 0]);
    assert_eq!(titles("q=idle&all=on").await, ["Recorder"]);
    assert_eq!(admin.open("/catalog?q=idle&all=on").await.texts(".facts"), ["No action can run"]);
    assert_eq!(admin.open("/catalog/idle").await.texts(".heading a"), [""; 0]);
    let found = admin.open("/catalog/github?q=issue").await.texts(".what strong");
    assert!(found[..3].is_sorted_by_key(String::len), "{found:?}");
    assert_eq!(titles("tier=custom&auth=bearer").await, ["Remote MCP server"]);
    assert!(!admin.open("/catalog").await.text().contains("Sync the public catalog"));
}

#[tokio::test]
async fn a_refused_form_keeps_what_was_typed_but_no_secret() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    let key = sample.api_key("team");
    let form = admin.open(&format!("{PROJECT}/connect/notes?way=api_key")).await;
    let secret = form.attributes("[type=password]", "name").remove(0);
    let form = form.press("Connect").set("description", "Ours").set(&secret, &key);

    for (field, typed) in
        [("name", "no spaces"), ("max_reply_bytes", "many"), ("base_url", "ftp://x")]
    {
        let refused = admin.submit(form.clone().set(field, typed)).await;
        assert_eq!(refused.status, 400);
        assert_eq!(refused.attributes("[aria-invalid]", "name"), [field], "{refused}");
        let again = refused.press("Connect");
        assert_eq!((again.value(field), again.value("description")), (Some(typed), Some("Ours")));
        assert_eq!(again.value(&secret), Some(""));
    }

    let check = admin.submit(form.clone().set("base_url", sample.url())).await.success();
    assert!(check.text().contains("Credential stored"));
    assert_eq!(admin.submit(form).await.attributes("[aria-invalid]", "name"), ["name"]);
    let edit = admin.open(&check.link("Edit")).await;
    assert!(edit.body.contains("keep what is stored"));
    assert!(!admin.open(&edit.link("Token")).await.body.contains("keep what is stored"));
    assert_eq!(admin.submit(edit.press("Save")).await.texts("h1"), ["Check notes"]);
    assert_eq!(server.leaks([key]).await, [""; 0]);
}

#[tokio::test]
async fn a_missing_shared_credential_says_who_can_supply_it() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    let auth = json!({"kind": "basic"});
    let written = json!({"connector": "notes", "base_url": sample.url(), "auth": auth, "actions": ["getNote"]});
    server.create_connection("notes", written).await;
    let page = format!("{PROJECT}/connections/notes");
    let member = server.add_user("mia").await.browser().await;
    assert!(member.open(&page).await.text().contains("Ask a manager to supply one."));

    let consent = admin.submit(admin.open(&page).await.press("Authorise")).await;
    let form = consent.form().set("username", "team").set("password", "not-sent-back");
    let refused = admin.submit(form.set("consent_terms", "outdated")).await;
    assert_eq!(refused.form().value("username"), Some("team"), "{refused}");
    assert!(!refused.body.contains("not-sent-back"));
}

#[tokio::test]
async fn consent_comes_back_to_the_steps_and_can_be_revoked() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    let apps = admin.open("/settings/oauth-apps").await.press("Save the app");
    let app = apps
        .set("connector", "notes")
        .set("base_url", sample.url())
        .set("client_id", SAMPLE_CLIENT_ID);
    admin.submit(app.set("client_secret", &sample.client_secret())).await.success();

    let form = admin.open(&format!("{PROJECT}/connect/notes")).await;
    let check = admin.submit(form.press("Connect")).await.success();
    let consent = admin.submit(check.press("Authorise")).await;
    let provider = admin.submit(consent.form()).await;
    let check = admin.allow_at_sample(&provider, "admin").await;
    assert_eq!(check.texts("h1"), ["Check notes"]);

    let mut forms = admin.open("/account").await.forms().into_iter();
    let revoke = forms.find(|form| form.value("id") == Some("default/notes")).unwrap();
    assert!(admin.submit(revoke).await.text().contains("No grants."));
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

#[tokio::test]
async fn editing_loses_nothing_that_the_forms_do_not_show() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    let odd = ["a, b", "12", " padded ", "two\nlines", "", "[x]"];
    let written = json!({
        "connector": "notes", "base_url": sample.url(), "description": "\nTwo\nlines ",
        "auth": {"kind": "oauth2", "client_id": SAMPLE_CLIENT_ID, "client_secret": sample.client_secret(),
                 "client_auth": "basic", "scopes": [], "parameters": {"prompt": "login"}},
        "max_concurrent_calls": 7, "max_reply_bytes": 4096, "second_person": true,
        "require_approval": "always", "pin": {"id": 3},
        "actions": [
            {"name": "listNotes", "effect": "write", "arguments": ["q"], "allow": {"q": odd},
             "deny": {"q": ["12"]}, "pin": {"limit": 5}, "select": ["id", "title"], "tool_name": "notes"},
            "getNote",
        ],
    });
    let notes = server.create_connection("notes", written).await;
    let alice = server.add_user("alice").await;
    let read = async || alice.agent(&notes.url).call("getNote", json!({})).await;
    let mut expected = document(&server, "notes").await;

    let edit = admin.open(&format!("{PROJECT}/connections/notes/edit")).await;
    admin.submit(edit.press("Save").set("max_reply_bytes", "8192")).await.success();
    let mut page = admin.open(&format!("{PROJECT}/connections/notes/actions")).await;
    page = admin.submit(page.press("Search").with("rules_for", "listNotes")).await.success();
    for button in ["Keep these rules", "Review", "Save changes"] {
        page = admin.submit(page.press(button)).await.success();
    }

    expected["max_reply_bytes"] = json!(8192);
    assert_eq!(document(&server, "notes").await, expected);
    // The client's secret has been kept too.
    alice.consent_at_sample(read().await.url()).await;
    assert_eq!(read().await.error_code(), "approval_required");
}
