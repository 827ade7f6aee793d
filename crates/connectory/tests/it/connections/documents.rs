//! Saving a connection: status, updates and mistakes.

use serde_json::json;

use super::{assert_refused, identity, status};
use crate::start;

#[tokio::test]
async fn status_needs_a_grant_and_actions_and_an_update_replaces_the_list() {
    let server = start().await;
    let sample = server.add_sample().await;
    let with = |key: &str, actions| json!({"connector": "notes", "base_url": sample.url(), "secrets": {"api_key": key}, "actions": actions});
    let notes = server.create_connection("notes", with(&sample.api_key("team"), json!([]))).await;
    let agent = server.person("admin").await.agent(&notes.url);
    assert_eq!(notes.shown["status"], "Unauthenticated");
    assert_eq!(agent.tool_names().await, [""; 0]);

    for (actions, tools) in
        [("*Note", &["createNote", "getNote", "deleteNote"][..]), ("whoAmI", &["whoAmI"])]
    {
        let document =
            json!({"connector": "notes", "base_url": sample.url(), "actions": [actions]});
        assert_eq!(server.update_connection("notes", document).await.shown["status"], "Connected");
        assert_eq!(agent.tool_names().await, tools);
    }
    assert_eq!(identity(&agent).await["user"], "team");

    server.update_connection("notes", with("a-wrong-key", json!(["whoAmI"]))).await;
    assert_refused(server.cli(["connection", "test", "notes"]).await, &["401"]);
    assert_eq!(status(&server, "notes").await, "Error");
    server.update_connection("notes", with(&sample.api_key("team"), json!(["whoAmI"]))).await;
    assert_eq!(status(&server, "notes").await, "Connected");
}

#[tokio::test]
async fn a_mistake_names_its_file_and_place_and_changes_nothing() {
    let server = start().await;
    let sample = server.add_sample().await;
    server.connect_sample_by_key("notes", &sample).await;
    let before = server.cli(["connection", "show", "notes"]).await.unwrap();
    for (text, phrase) in [
        ("connector: nots", "Did you mean `notes`?"),
        ("connector: notes\nactons: []", "Did you mean `actions`?"),
        ("connector: notes\nactions: [whoAmI, listNote]", "Did you mean `listNotes`?"),
        ("connector: notes\nactions: [{name: whoAmI, selct: [a]}]", "actions[0].selct"),
        ("connector: notes\nactions: whoAmI", "actions: Expected a list"),
        ("connector: notes\nactions: [x*]", "`x*` matches no action"),
        ("connector: notes\nauth: {kind: oauth}", "Did you mean `oauth2`?"),
        ("connector: notes\nauth: {per_user: yes}", "auth.per_user: Expected `true` or `false`"),
        ("connector: notes\nauth: {client_id: ''}", "auth.client_id: This is empty"),
        ("connector: notes\nauth: {kind: oauth2, parameters: {scope: a}}", "Use `auth.scopes`"),
        ("connector: notes\nsecrets: {api_key: ' '}", "secrets.api_key: This is required"),
        ("connector: notes\nsecrets: {api_key: '${UNSET_KEY}'}", "UNSET_KEY is not set"),
        ("connector: notes\ndescription: a: b", "line 2, column 15"),
        ("connector: notes\npin: {a: 1}\npin: {b: 2}", "`pin` is given twice"),
        ("connector: notes\nactions:\u{a0}[]", "no-break space"),
    ] {
        let file = server.file("broken.yaml", format!("{text}\nbase_url: {}", sample.url()));
        for command in [["create", "other"], ["update", "notes"]] {
            let save = server.command(["connection"]).args(command).args(["--from-file", &file]);
            assert_refused(save.json().await, &["broken.yaml", phrase]);
        }
    }
    assert_eq!(server.cli(["connection", "show", "notes"]).await.unwrap(), before);
    assert_eq!(server.cli(["connection", "list"]).await.unwrap().as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn the_server_expands_no_variable_and_refuses_a_repeated_key() {
    let server = start().await;
    let create = |document: &str| {
        let request = server.rest().post("/api/v1/projects/default/connections");
        request.body(
            "application/yaml",
            format!("name: code\ndocument:\n  connector: github\n{document}"),
        )
    };
    let twice = create("  pin: {owner: acme}\n  pin: {repo: site}").await;
    assert!(twice.status == 400 && twice.body.contains("`pin` is given twice"), "{twice}");
    let created = create("  description: ${PATH}").await.success().json();
    assert_eq!(created["document"]["description"], "${PATH}");
}
