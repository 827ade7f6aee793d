//! Every kind of source, and what importing one again does.

use std::fs;

use connectory_testbed::{Answer, Recorder};
use serde_json::json;
use tempfile::TempDir;

use super::{archive, archive_of, definition, names, repository};
use crate::connections::assert_refused;
use crate::start;

#[tokio::test]
async fn a_tree_an_archive_a_url_and_a_mirror_hold_the_same_connectors() {
    let (server, mirror, tree) = (start().await, Recorder::start().await, TempDir::new().unwrap());
    for (path, text) in repository() {
        let path = tree.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let report = server.cli(["catalog", "add", tree.path().to_str().unwrap()]).await.unwrap();
    assert_eq!(names(&report["added"]), ["meteopro", "parcels"]);
    assert_eq!(names(&report["failed"]), ["broken"]);
    let reason = report["failed"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("Broken/apiDefinition.swagger.json, line 2, column 14"), "{reason}");

    let state =
        async || (server.cli(["catalog", "list"]).await, server.cli(["audit", "list"]).await);
    let before = state().await;
    mirror.always("/tar.gz/main", Answer::body("application/gzip", archive()));
    mirror.always("/latest", Answer::redirect(302, "/tar.gz/main"));
    let (file, url) = (server.file("all.tar.gz", archive()), format!("{}/latest", mirror.url()));
    for source in [&["add", &file][..], &["add", &url], &["sync", "--url", &url]] {
        let again = server.command(["catalog"]).args(source).json().await.unwrap();
        assert_eq!(again["unchanged"], json!(["meteopro", "parcels"]), "{again}");
    }
    assert_eq!(state().await, before);

    let folder = tree.path().join("certified-connectors/Météo Pro");
    server.add_definition_file("weather", folder).await;
    let shown = server.cli(["catalog", "show", "weather"]).await.unwrap();
    assert_eq!((&shown["publisher"], &shown["auth"]), (&json!("Weather Inc"), &json!(["api_key"])));
}

#[tokio::test]
async fn a_source_that_cannot_be_read_says_why_and_adds_nothing() {
    let (server, host) = (start().await, Recorder::start().await);
    host.always("/gone", Answer::empty(404));
    let before = server.cli(["catalog", "list"]).await;
    for (source, phrase) in [
        (server.file("a.yaml", "openapi: 3.0.0\npaths: a: b"), "a.yaml, line 2, column 9"),
        (server.file("a.json", "{\"name\": 1}"), "a.json holds no OpenAPI or Swagger definition"),
        (server.file("a.tar.gz", &archive()[..200]), "a.tar.gz"),
        ("absent.json".to_owned(), "absent.json cannot be read"),
        (format!("{}/gone?token=private", host.url()), "/gone: it answered 404"),
    ] {
        assert_refused(server.cli(["catalog", "add", &source]).await, &[phrase]);
    }
    assert_eq!(server.cli(["catalog", "list"]).await, before);
}

#[tokio::test]
async fn an_update_is_reported_and_waits_for_a_manager() {
    let server = start().await;
    server.add_definition("shop", definition("Shop", &["kept", "changed", "removed"])).await;
    let document = json!({"connector": "shop", "actions": ["kept", "changed"]});
    let shop = server.create_connection("shop", document.clone()).await;
    let agent = server.person("admin").await.agent(&shop.url);
    let before = agent.tools().await;

    let mut newer = definition("Shop", &["kept", "changed", "added"]);
    newer["paths"]["/changed"]["get"]["parameters"] = json!([{"name": "q", "in": "query"}]);
    let expected = json!([{
        "name": "shop",
        "added_actions": ["added"],
        "removed_actions": ["removed"],
        "changed_actions": ["changed"],
        "waiting_connections": ["default/shop"],
    }]);
    assert_eq!(server.add_definition("shop", newer).await["updated"], expected);
    assert_eq!(server.update_connection("shop", document).await.shown["update_available"], true);
    assert_eq!(agent.tools().await, before);

    server.cli(["connection", "update", "shop", "--accept-update"]).await.unwrap();
    assert_eq!(agent.tool_names().await, ["kept", "changed"]);
    assert!(agent.tools().await[1]["inputSchema"]["properties"]["q"].is_object());

    assert_refused(server.cli(["catalog", "remove", "shop"]).await, &["Delete it first"]);
    server.cli(["connection", "delete", "shop"]).await.unwrap();
    server.cli(["catalog", "remove", "shop"]).await.unwrap();
    assert_refused(server.cli(["catalog", "show", "shop"]).await, &["Unknown connector"]);
}

#[tokio::test]
async fn a_namesake_replaces_a_connector_only_when_asked_to() {
    let server = start().await;
    let add = async |publisher: &str, operations: &[&str], flags: &[&str]| {
        let mut document = definition("Parcels", operations);
        document["info"]["x-publisher"] = publisher.into();
        let file = server.file("api.json", document.to_string());
        server.command(["catalog", "add", &file]).args(flags).json().await
    };
    add("", &["Track"], &[]).await.unwrap();
    add("Acme", &["Track", "Send"], &[]).await.unwrap();

    let report =
        server.cli(["catalog", "add", &server.file("all.tar.gz", archive())]).await.unwrap();
    assert_eq!(names(&report["added"]), ["meteopro", "parcels-independent"]);
    assert_eq!(server.cli(["catalog", "show", "parcels"]).await.unwrap()["tier"], "custom");
    assert_refused(add("Other", &["Track"], &[]).await, &["publisher is Acme", "another name"]);
    assert_refused(add("Acme", &["Weigh"], &[]).await, &["none of this one's actions"]);

    add("Acme Ltd", &["Track", "Send"], &[]).await.unwrap();
    add("Acme Ltd", &["Track"], &["--tier", "verified"]).await.unwrap();
    assert_refused(add("Acme Ltd", &["Track"], &[]).await, &["tier is `verified`"]);
    add("Other", &["Weigh"], &["--name", "parcels"]).await.unwrap();
}

#[tokio::test]
async fn a_sync_keeps_namesakes_apart_and_follows_a_publishers_new_name() {
    const CERTIFIED: &str = "certified-connectors/Parcels/apiDefinition.swagger.json";
    const INDEPENDENT: &str = "independent-publisher-connectors/Parcels/apiDefinition.swagger.json";
    const SLACK: &str = "certified-connectors/Slack/apiDefinition.swagger.json";
    let (server, mirror) = (start().await, Recorder::start().await);
    let sync = async |connectors: &[(&str, &str, &[&str])]| {
        let files = connectors.iter().map(|&(path, publisher, operations)| {
            let mut document = definition("Parcels", operations);
            document["info"]["x-publisher"] = publisher.into();
            (path, document.to_string())
        });
        mirror.always("/all", Answer::body("application/gzip", archive_of(files)));
        let url = format!("{}/all", mirror.url());
        server.cli(["catalog", "sync", "--url", &url]).await.unwrap()
    };
    sync(&[(INDEPENDENT, "Ann", &["Track", "Send"])]).await;

    let report = sync(&[
        (INDEPENDENT, "Ann Lee", &["Track"]),
        (CERTIFIED, "Acme", &["Ship"]),
        (SLACK, "Acme", &["Post"]),
    ])
    .await;
    assert_eq!(names(&report["added"]), ["parcels-verified", "slack-verified"]);
    assert_eq!(names(&report["updated"]), ["parcels"]);

    let report = sync(&[(INDEPENDENT, "Bob", &["Weigh"]), (CERTIFIED, "Acme", &["ShipV2"])]).await;
    assert_eq!(names(&report["updated"]), ["parcels-verified"]);
    assert_eq!(names(&report["failed"]), ["parcels"]);
}

#[tokio::test]
async fn a_definitions_text_cannot_drive_the_terminal() {
    let server = start().await;
    let text = "Shop\u{1b}[2J\u{9b}\u{7}\r\u{202e}";
    let mut shop = definition(text, &["list"]);
    shop["info"]["description"] = text.into();
    shop["info"]["contact"] = json!({"name": text});
    shop["paths"]["/odd"] = json!({"get": {"operationId": text, "summary": text}});
    server.add_definition("shop", shop).await;
    server.create_connection("shop", json!({"connector": "shop", "actions": ["*"]})).await;
    for command in ["catalog search", "catalog show", "catalog actions", "tool list"] {
        for format in [None, Some("--json")] {
            let printed = server.command(command.split(' ')).args(["shop"]).args(format).run();
            let printed = printed.await.success().replace('\n', "");
            assert!(printed.contains("Shop"), "{printed}");
            assert!(
                !printed.contains(|it: char| it.is_control() || it == '\u{202e}'),
                "{printed:?}"
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_public_corpus_imports_with_92_percent_of_its_actions_runnable() {
    let server = start().await;
    let corpus = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/data/power-platform-connectors.tar.gz"
    );
    let report = server.cli(["catalog", "add", corpus]).await.unwrap();
    let added = report["added"].as_array().unwrap();
    assert!(added.len() + names(&report["failed"]).len() >= 837);
    let runnable: u64 = added.iter().map(|it| it["runnable_count"].as_u64().unwrap()).sum();
    assert!(runnable * 100 >= 11_646 * 92, "{runnable}");

    let again = server.cli(["catalog", "add", corpus]).await.unwrap();
    assert_eq!(again["unchanged"], json!(names(&report["added"])));

    let found = server.cli(["catalog", "search", "docusgn"]).await.unwrap();
    assert!(names(&found)[0].starts_with("docusign"));
}
