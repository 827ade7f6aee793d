//! An update's preview shows where calls would go, and accepting installs only what it showed.

use connectory_testbed::{Browser, Connectory};
use serde_json::{Value, json};

use crate::governance::shop::assert_says;
use crate::start;

const UPDATE: &str = "/projects/default/connections/notes/update";

/// No call is made, so neither is ever dialled.
const HERE: &str = "https://notes.example.test";
const ELSEWHERE: &str = "https://other.example.test";

struct Notes {
    server: Connectory,

    admin: Browser,
}

impl Notes {
    async fn connect() -> Self {
        let server = start().await;
        let admin = server.person("admin").await.browser().await;
        let notes = Self { server, admin };
        notes.import(|_| {}).await;
        let actions = json!([{"name": "getNote", "pin": {"id": "7"}}, "listNotes"]);
        let document =
            json!({"connector": "notes", "secrets": {"api_key": "k-1"}, "actions": actions});
        notes.server.create_connection("notes", document).await;
        notes
    }

    async fn import(&self, change: impl FnOnce(&mut Value)) {
        let id =
            json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string"}});
        let paths = json!({
            "/notes": {"get": {"operationId": "listNotes"}},
            "/notes/{id}": {"get": {"operationId": "getNote", "parameters": [id]}},
        });
        let (info, servers) =
            (json!({"title": "Notes", "version": "1"}), json!([{"url": format!("{HERE}/v1")}]));
        let mut definition =
            json!({"openapi": "3.0.3", "info": info, "servers": servers, "paths": paths});
        let key = json!({"type": "apiKey", "in": "header", "name": "X-Key"});
        definition["components"] = json!({"securitySchemes": {"key": key}});
        definition["security"] = json!([{"key": []}]);
        change(&mut definition);
        self.server.add_definition("notes", definition).await;
    }

    async fn diff(&self) -> Value {
        self.server.cli(["connection", "diff", "notes"]).await.unwrap()
    }

    async fn shown(&self) -> Value {
        self.server.cli(["connection", "show", "notes"]).await.unwrap()
    }
}

#[tokio::test]
async fn a_moved_path_a_renamed_header_and_a_new_host_are_each_named() {
    let notes = Notes::connect().await;

    notes
        .import(|it| {
            it["servers"][0]["url"] = format!("{HERE}/sandbox").into();
            it["components"]["securitySchemes"]["key"]["name"] = "X-Other".into();
        })
        .await;

    let changes = json!([
        {"what": "address", "before": format!("{HERE}/v1"), "after": format!("{HERE}/sandbox")},
        {"what": "authentication", "before": "x-key: REDACTED", "after": "x-other: REDACTED"},
    ]);
    let expected = json!([{"name": "The connection itself", "changes": changes}]);
    assert_eq!(notes.diff().await["changed"], expected);
    let file = json!({"connections": {"notes": notes.shown().await["document"]}});
    let file = notes.server.file("connectory.json", file.to_string());
    let plan = notes.server.cli(["apply", &file, "--dry-run", "--accept-update"]).await;
    assert_eq!(plan.unwrap()["changes"][0]["tools"]["changed"], expected);

    notes.import(|it| it["servers"][0]["url"] = ELSEWHERE.into()).await;
    assert_says(&notes.admin.open(UPDATE).await.text(), &[HERE, ELSEWHERE, "drops every grant"]);
}

#[tokio::test]
async fn only_the_version_that_was_previewed_is_accepted() {
    let notes = Notes::connect().await;
    let describe = |text: &'static str| {
        move |it: &mut Value| it["paths"]["/notes"]["get"]["summary"] = text.into()
    };
    notes.import(describe("Second")).await;
    let (page, previewed) = (notes.admin.open(UPDATE).await, notes.diff().await);
    notes.import(describe("Third")).await;
    let accept = async |diff: &Value| {
        let revision = diff["revision"].as_str().unwrap();
        notes
            .server
            .cli(["connection", "update", "notes", "--accept-update", "--if-match", revision])
            .await
    };

    let conflict = notes.admin.submit(page.press("Accept the update")).await;

    assert_eq!(conflict.status, 409);
    assert_says(&conflict.text(), &["This has changed", "Third"]);
    assert_says(&accept(&previewed).await.unwrap_err(), &["has changed"]);
    assert_eq!(notes.shown().await["update_available"], true);
    assert_eq!(accept(&notes.diff().await).await.unwrap()["update_available"], false);
}

#[tokio::test]
async fn a_renamed_action_keeps_its_rules_or_is_dropped() {
    let notes = Notes::connect().await;
    notes
        .import(|it| {
            it["paths"]["/notes/{id}"]["get"]["operationId"] = "readNote".into();
            it["paths"].as_object_mut().unwrap().remove("/notes");
        })
        .await;
    let missing = json!([{"name": "getNote", "successor": "readNote"}, {"name": "listNotes", "successor": null}]);
    assert_eq!(notes.diff().await["missing"], missing);
    let page = notes.admin.open(UPDATE).await;
    let dropping = page.press("Preview with these choices").set("becomes.getNote", "");
    assert_eq!(notes.admin.submit(dropping).await.texts(".chips li"), ["getNote", "listNotes"]);

    notes.admin.submit(page.press("Accept the update")).await.success();

    let kept = json!([{"name": "readNote", "tool_name": "getNote", "pin": {"id": "7"}}]);
    assert_eq!(notes.shown().await["document"]["actions"], kept);
}

#[tokio::test]
async fn an_update_that_changes_the_kind_of_credential_can_be_accepted() {
    let notes = Notes::connect().await;
    let bearer = json!({"type": "http", "scheme": "bearer"});
    notes.import(|it| it["components"]["securitySchemes"]["key"] = bearer).await;
    let page = notes.admin.open(UPDATE).await;
    assert_says(&page.text(), &["x-key: REDACTED", "authorization: Bearer", "drops every grant"]);

    let connection = notes.admin.submit(page.press("Accept the update")).await.success();

    assert_says(&connection.text(), &["no shared credential yet", "id = \"7\""]);
    assert_eq!(notes.shown().await["auth"], "bearer");
}

#[tokio::test]
async fn a_move_of_most_tools_is_said_once() {
    let notes = Notes::connect().await;
    let with_many = |base: &'static str| {
        move |it: &mut Value| {
            for number in 0..30 {
                it["paths"][format!("/{number}")] =
                    json!({"get": {"operationId": format!("get{number}")}});
            }
            it["paths"]["/notes"]["servers"] = json!([{"url": ELSEWHERE}]);
            it["servers"][0]["url"] = format!("{HERE}{base}").into();
        }
    };
    notes.import(with_many("/v1")).await;
    let all = ["connection", "update", "notes", "--accept-update", "--action", "*"];
    notes.server.cli(all).await.unwrap();

    notes.import(with_many("/v2")).await;

    let moved = json!({"what": "address of 31 tools", "before": format!("{HERE}/v1"), "after": format!("{HERE}/v2")});
    assert_eq!(
        notes.diff().await["changed"],
        json!([{"name": "The connection itself", "changes": [moved]}])
    );
}

#[tokio::test]
async fn an_error_points_to_the_update_only_if_that_would_mend_it() {
    let notes = Notes::connect().await;
    notes.import(|it| it["paths"]["/notes"]["post"] = json!({"operationId": "addNote"})).await;
    for (action, is_mended) in [
        (json!("addNote"), true),
        (json!("add*"), true),
        (json!("dropNote"), false),
        (json!({"name": "listNotes", "tool_name": "no name"}), false),
        (
            json!({"name": "listNotes", "rules": [{"when": "true", "then": "deny", "limit": "1/h"}]}),
            false,
        ),
    ] {
        let document = json!({"connector": "notes", "actions": [action]});
        let refusal =
            notes.server.save(["connection", "update", "notes"], document).await.unwrap_err();
        assert_eq!(refusal.contains("newer definition"), is_mended, "{refusal}");
    }
}
