//! The pages that people need afterwards.

use serde_json::json;

use super::scene::Scene;
use super::{PROJECT, admin_browser};
use crate::start;

#[tokio::test]
async fn a_trial_takes_the_real_pipeline_and_shows_under_activity() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    server.connect_sample_by_key("notes", &sample).await;
    let trial = |tool: &str| format!("{PROJECT}/servers/notes/try?tool={tool}");

    let list = admin.open(&trial("listNotes")).await.press("Run");
    let refused = admin.submit(list.set("arguments.limit", "few")).await;
    assert_eq!(refused.attributes("[aria-invalid]", "value"), ["few"], "{refused}");

    let form = admin.open(&trial("createNote")).await.press("Preview the request");
    let preview = admin.submit(form.set("arguments.body.title", "42")).await;
    assert!(preview.texts("#outcome pre")[0].contains(r#"{"title":"42"}"#), "{preview}");
    let waiting = admin.submit(preview.press("Run")).await;
    assert!(sample.notes("team").is_empty());
    let inbox = admin.open("/approvals").await;
    assert_eq!(inbox.link("admin asks to run createNote"), waiting.link("Open the approval"));
    admin.confirm(&waiting.link("Open the approval")).await.success();
    admin.submit(waiting.press("Run")).await.success();
    assert_eq!(sample.notes("team").len(), 1);

    let activity = admin.open(&format!("{PROJECT}/activity?kind=call&outcome=ok")).await;
    assert_eq!(activity.texts("tbody a"), ["createNote"]);
    assert_eq!(activity.texts(".calls strong"), ["3"]);
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

#[tokio::test]
async fn a_toolbox_is_made_changed_compared_promoted_and_deleted() {
    let server = start().await;
    let (sample, admin) = (server.add_sample().await, admin_browser(&server).await);
    server.connect_sample_by_key("notes", &sample).await;
    let agent = server.person("admin").await.agent(&format!("{PROJECT}/toolboxes/box/mcp"));

    let form = admin.open(&format!("{PROJECT}/new-toolbox")).await.press("Create the toolbox");
    let form = form.set("name", "box").with("connections", "notes").set("tools/notes", "getNote");
    let misspelt = admin.submit(form.clone().set("tools/notes", "getNot")).await;
    assert!(misspelt.texts(".error")[0].contains("getNote"), "{misspelt}");
    let made = admin.submit(form).await.success();
    let edit = admin.open(&made.link("Edit")).await.press("Save a new version");
    let diff = admin.submit(edit.set("tools/notes", "listNotes")).await.success();
    assert_eq!(diff.texts(".added strong, .chips li"), ["notes_listNotes", "notes_getNote"]);
    assert_eq!(agent.tool_names().await, ["notes_getNote"]);

    let promoted = admin.submit(diff.press("Promote version 2")).await.success();
    assert_eq!(agent.tool_names().await, ["notes_listNotes"]);
    let edit = admin.open(&promoted.link("Edit")).await.press("Save a new version");
    let diff = admin.submit(edit.with("tool_search", "on")).await;
    assert_eq!(diff.texts(".sides pre"), ["off", "on"]);
    admin.submit(promoted.press("Delete")).await.success();
    let connection = admin.open(&format!("{PROJECT}/connections/notes")).await;
    let home = admin.submit(connection.press("Delete")).await;
    assert!(home.text().contains("Give your agents their first tool"), "{home}");
}

#[tokio::test]
async fn a_key_is_shown_once_and_can_be_revoked() {
    let server = start().await;
    let notes = server.connect_sample_by_key("notes", &server.add_sample().await).await;
    let alice = server.add_user("alice").await.browser().await;
    let page = alice.open(&format!("{PROJECT}/connections/notes")).await;
    let shown = alice.submit(page.press("Create a key")).await;
    let key = shown.texts("#new-key code").remove(0);
    assert!(shown.texts(".switcher pre").iter().any(|config| config.contains(&key)));
    let agent = server.with_key(&key).agent(&notes.url);
    assert_eq!(agent.tools().await.len(), 5);

    let account = alice.open("/account").await;
    assert!(!account.body.contains(&key));
    alice.submit(account.press("Revoke")).await.success();
    assert_eq!(agent.request("tools/list", json!({})).await.status, 401);
}

#[tokio::test]
async fn an_admin_sets_up_a_project_and_its_people() {
    let server = start().await;
    let admin = admin_browser(&server).await;
    let projects = admin.open("/settings/projects").await;
    let projects = admin.submit(projects.press("Create a project").set("name", "apps")).await;
    admin.submit(projects.press("Save").set("tiers", "verified")).await.success();
    let users = admin.open("/settings/users").await.press("Add user");
    let users = admin.submit(users.set("name", "Ada")).await.success();
    let namesake = admin.submit(users.press("Add user").set("name", "Ada")).await;
    assert_eq!(namesake.attributes("[aria-invalid]", "value"), ["Ada"]);

    let members = admin.open("/projects/apps/members").await.press("Add member");
    let refused = admin.submit(members.clone().set("user", "Adda")).await;
    assert_eq!(refused.attributes("[aria-invalid]", "value"), ["Adda"]);
    admin.submit(members.set("user", "Ada").set("role", "manager")).await.success();

    let link =
        admin.submit(users.press("Sign-in link")).await.texts("#sign-in-link code").remove(0);
    let ada = server.browser();
    ada.confirm(&link).await.success();
    assert!(ada.open("/catalog/gitea").await.text().contains("Ask a manager"));
    ada.open("/projects/apps/members").await.success();
    assert_eq!(ada.open("/projects/other").await.status, 404);
    assert!(
        ada.open("/catalog/gitea")
            .await
            .text()
            .contains("apps may not use connectors of this tier")
    );
}

#[tokio::test]
async fn a_newer_definition_changes_tools_only_once_accepted() {
    let Scene { server, admin, .. } = &Scene::new().await;
    let agent = server.person("admin").await.agent(&format!("{PROJECT}/connections/things/mcp"));
    let is_newer = async || agent.tools().await[0]["description"].to_string().contains("Second");

    let connection = admin.open(&format!("{PROJECT}/connections/things")).await;
    let update = admin.open(&connection.link("See what changes")).await;
    assert!(update.texts("pre.good")[0].contains("Second") && !is_newer().await);
    admin.submit(update.press("Accept the update")).await.success();
    assert!(is_newer().await);
}
