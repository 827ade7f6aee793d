//! Members, users, projects and OAuth apps, as those who manage them meet them.

use connectory_testbed::SAMPLE_CLIENT_ID;
use serde_json::json;

use super::{PROJECT, admin_browser};
use crate::start;

#[tokio::test]
async fn a_new_user_joins_the_project_that_the_form_showed_and_is_on_the_page_that_follows() {
    let server = start().await;
    server.cli(["project", "create", "ops"]).await.unwrap();
    for number in 0..30 {
        let user = json!({"name": format!("user{number}")});
        server.rest().post("/api/v1/users").json(&user).await.success();
    }
    let admin = admin_browser(&server).await;
    admin.open("/projects/ops").await;
    let form = admin.open("/settings/users").await.press("Add user");
    admin.open(PROJECT).await;

    let page = admin.submit(form.set("name", "zed").set("role", "manager")).await.success();

    assert!(page.texts(".what strong").contains(&"zed".to_owned()), "{page}");
    let zed = server.cli(["user", "show", "zed"]).await.unwrap();
    assert_eq!(zed["roles"], json!({"ops": "manager"}));
}

#[tokio::test]
async fn adding_a_member_finds_any_letter_case_and_demotes_nobody() {
    let server = start().await;
    server.cli(["project", "create", "ops"]).await.unwrap();
    server.add_user("abe").await;
    let admin = admin_browser(&server).await;
    let add = admin.open("/projects/ops/members").await.press("Add member");

    let listed = admin.submit(add.clone().set("user", "Abe").set("role", "approver")).await;
    let again = admin.submit(add.set("user", "abe")).await;

    assert_eq!(listed.texts(".what strong"), ["abe"]);
    assert!(again.texts(".error")[0].contains("already a member"), "{again}");
    assert_eq!(server.cli(["user", "show", "abe"]).await.unwrap()["roles"]["ops"], "approver");
    let search = admin.open("/projects/ops/members?q=nobody").await;
    assert_eq!(search.texts(".empty"), ["No member matches."]);
}

#[tokio::test]
async fn names_cannot_differ_only_in_letter_case() {
    let server = start().await;
    for [noun, verb, first, second] in
        [["project", "create", "ops", "OPS"], ["user", "add", "Zoë", "ZOË"]]
    {
        server.cli([noun, verb, first]).await.unwrap();
        let refusal = server.cli([noun, verb, second]).await.unwrap_err();
        assert!(refusal.contains(&format!("already a {noun} `{first}`")), "{refusal}");
    }
}

#[tokio::test]
async fn giving_up_ones_own_role_ends_at_a_page_that_one_may_see() {
    let server = start().await;
    for button in ["Become a member", "Remove"] {
        let mia = server.add_user_with_role("mia", "manager").await.browser().await;
        let members = mia.open(&format!("{PROJECT}/members")).await;
        assert_eq!(mia.submit(members.press(button)).await.success().url.path(), "/");
    }
    for (button, end) in [("End admin", "/"), ("Remove", "/signed-out")] {
        let abe = server.add_user_with_role("abe", "admin").await.browser().await;
        let users = abe.open("/settings/users").await;
        assert_eq!(abe.submit(users.press(button)).await.success().url.path(), end);
    }
}

#[tokio::test]
async fn signing_out_works_from_a_page_of_an_earlier_sign_in() {
    let server = start().await;
    let alice = server.add_user("alice").await;
    let browser = alice.browser().await;
    let first_tab = browser.open("/").await;
    browser.confirm(&alice.sign_in_link().await).await.success();

    let page = browser.submit(first_tab.press("Sign out")).await.success();

    assert_eq!(page.texts("h1"), ["You are signed out"]);
    assert_eq!(browser.open("/").await.status, 401);
}

#[tokio::test]
async fn a_self_hosted_oauth_app_keeps_its_urls_and_secret() {
    let server = start().await;
    let admin = admin_browser(&server).await;
    let stored = async || server.cli(["oauth-app", "list"]).await.unwrap()[0].take();
    let blank = admin.open("/settings/oauth-apps").await.press("Save the app");
    let blank = blank.set("connector", "gitea").set("client_id", "ours");
    let full = blank.clone().set("client_secret", "s3cret");
    let list = admin.submit(full.set("base_url", "https://git.example/api/v1")).await.success();
    let first = stored().await;
    assert_eq!(first["has_secret"], true);

    admin.submit(blank).await.success();
    assert_eq!(stored().await, first);
    let edit = admin.open(&list.link("Edit")).await.press("Save the app");
    admin.submit(edit.clone()).await.success();
    assert_eq!(stored().await, first);
    let moved = admin.submit(edit.set("base_url", "https://other.example/api/v1")).await;
    assert!(moved.texts(".error")[0].contains("type the secret again"), "{moved}");
    assert_eq!(stored().await, first);
}

#[tokio::test]
async fn a_key_says_when_it_ends_and_is_named_before_it_is_revoked() {
    let server = start().await;
    let alice = server.add_user("alice").await.browser().await;
    let new = json!({"user": "alice", "label": "Old", "expires_in": 0});
    server.rest().post("/api/v1/keys").json(&new).await.success();
    let form = alice.open("/account").await.press("Create a key").set("label", "Laptop");

    let page = alice.submit(form.set("expires_in", "2592000")).await.text();

    for said in ["ends in 30 days", "expired just now", "Revoke the key “Laptop”?"] {
        assert!(page.contains(said), "{said} is not in {page}");
    }
}

#[tokio::test]
async fn a_shared_grant_is_shown_as_its_givers_and_ends_when_they_leave() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    let auth = json!({"kind": "oauth2", "per_user": false, "client_id": SAMPLE_CLIENT_ID,
                      "client_secret": sample.client_secret()});
    let shared =
        json!({"connector": "notes", "base_url": sample.url(), "auth": auth, "actions": ["*"]});
    let agent =
        server.add_user("zoe").await.agent(&server.create_connection("team", shared).await.url);
    for (page, named) in
        [("/projects/default/members", "team"), ("/settings/users", "default/team")]
    {
        let mia = server.add_user_with_role("mia", "manager").await;
        mia.consent_at_sample(
            mia.agent("/projects/default/connections/team/mcp")
                .call("whoAmI", json!({}))
                .await
                .url(),
        )
        .await;
        assert!(agent.call("whoAmI", json!({})).await.text().contains("mia"));

        assert!(mia.browser().await.open("/account").await.text().contains("agents act as you"));
        assert_eq!(
            server.cli(["connection", "show", "team"]).await.unwrap()["consented_by"],
            "mia"
        );
        assert_eq!(server.rest().get("/api/v1/grants?user=mia").await.json()[0]["shared"], true);
        let confirmation = admin.open(&format!("{page}?q=mia")).await;
        assert!(confirmation.texts(".dialog .note").concat().contains(&format!("again: {named}.")));
        admin.submit(confirmation.press("Remove")).await.success();

        assert_eq!(agent.call("whoAmI", json!({})).await.error_code(), "consent_required");
    }
}

#[tokio::test]
async fn someone_who_is_no_longer_an_admin_revokes_their_grant_in_any_project() {
    let server = start().await;
    server.cli(["project", "create", "ops"]).await.unwrap();
    let sample = server.add_sample().await;
    let notes = server.in_project("ops").connect_sample_by_oauth("notes", &sample).await;
    let abe = server.add_user_with_role("abe", "admin").await;
    abe.consent_at_sample(abe.agent(&notes.url).call("whoAmI", json!({})).await.url()).await;
    server.cli(["user", "demote", "abe"]).await.unwrap();
    assert_eq!(abe.account().await.rest().get("/api/v1/grants?user=admin").await.status, 403);
    let browser = abe.browser().await;

    let forms = browser.open("/account").await.forms();
    let revoke = forms.into_iter().find(|form| form.value("id") == Some("ops/notes"));
    browser.submit(revoke.unwrap()).await.success();

    assert_eq!(server.rest().get("/api/v1/grants?user=abe").await.json(), json!([]));
}
