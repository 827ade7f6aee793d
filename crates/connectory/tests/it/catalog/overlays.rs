//! Mending a vendor's definition with an overlay, and other things that an import works out.

use connectory_testbed::{Answer, Connectory, Recorder};
use serde_json::{Value, json};

use super::{archive_of, definition, names};
use crate::connections::assert_refused;
use crate::start;

const OVERLAY: &str = "
overlay: 1.0.0
info: {title: Shop fixes, version: '1'}
actions:
  - target: $.paths.*[?@.operationId == 'list']
    update: {parameters: [{name: page, in: query, schema: {type: integer}}]}
  - {target: $.gone, remove: true}
";

async fn arguments(server: &Connectory) -> Vec<String> {
    let inputs = server.cli(["catalog", "actions", "shop", "list"]).await.unwrap();
    inputs["input_schema"]["properties"].as_object().unwrap().keys().cloned().collect()
}

#[tokio::test]
async fn an_overlay_is_kept_for_updates_and_travels_in_an_export() {
    let server = start().await;
    let add = async |actions: &[&str], flags: &[&str]| {
        let file = server.file("shop.json", definition("Shop", actions).to_string());
        server.command(["catalog", "add", &file]).args(flags).json().await.unwrap()
    };
    let overlay = server.file("fixes.yaml", OVERLAY);
    let report = add(&["list"], &["--overlay", &overlay]).await;
    assert_eq!(report["warnings"][0]["message"], "The overlay's target `$.gone` matches nothing.");
    assert_eq!(arguments(&server).await, ["page"]);
    assert_eq!(add(&["list"], &[]).await["unchanged"], json!(["shop"]));

    let update = add(&["list", "more"], &[]).await;
    assert_eq!(update["updated"][0]["changed_actions"], json!([]));
    assert_eq!(arguments(&server).await, ["page"]);

    let exported = server.command(["export"]).run().await.success();
    let plan = server.cli(["apply", &server.file("all.yaml", &exported)]).await.unwrap();
    assert_eq!(plan["changes"], json!([]));
    let other = start().await;
    other.cli(["apply", &other.file("all.yaml", &exported)]).await.unwrap();
    assert_eq!(arguments(&other).await, ["page"]);
    let shown = other.cli(["catalog", "show", "shop"]).await.unwrap();
    assert_eq!(shown["overlay"]["info"]["title"], "Shop fixes");

    let dropped = add(&["list", "more"], &["--no-overlay"]).await;
    assert_eq!(dropped["updated"][0]["changed_actions"], json!(["list"]));
    assert_eq!(arguments(&server).await, [""; 0]);
}

#[tokio::test]
async fn an_overlay_goes_with_a_url_or_a_configuration_and_a_bad_one_adds_nothing() {
    let (server, site) = (start().await, Recorder::start().await);
    site.always("/shop.json", Answer::json(&definition("Shop", &["list"])));
    let url = format!("{}/shop.json", site.url());
    let bad = server.file("bad.yaml", OVERLAY.replace("$.gone", "gone"));
    assert_refused(
        server.cli(["catalog", "add", &url, "--overlay", &bad]).await,
        &["`actions[1]`", "JSONPath"],
    );
    assert!(server.cli(["catalog", "show", "shop"]).await.is_err());

    let overlay = server.file("fixes.yaml", OVERLAY);
    let configuration = json!({"catalog": [{"source": url, "overlay": overlay}]});
    server.cli(["apply", &server.file("c.json", configuration.to_string())]).await.unwrap();
    assert_eq!(arguments(&server).await, ["page"]);
}

#[tokio::test]
async fn a_relative_server_is_where_the_definition_came_from() {
    let (server, site) = (start().await, Recorder::start().await);
    let mut shop = definition("Shop", &["list"]);
    shop["servers"] = json!([{"url": "/api"}]);
    site.always("/docs/shop.json", Answer::json(&shop));
    server.cli(["catalog", "add", &format!("{}/docs/shop.json", site.url())]).await.unwrap();
    let shown = server.cli(["catalog", "show", "shop"]).await.unwrap();
    assert_eq!(shown["base_url"], format!("{}/api", site.url()));
}

#[tokio::test]
async fn the_documents_of_a_tree_get_names_that_tell_them_apart() {
    let server = start().await;
    let with = |info: Value, reference: &str| {
        let get = json!({"get": {"parameters": [{"$ref": reference}]}});
        json!({"swagger": "2.0", "info": info, "paths": {"/a": get}}).to_string()
    };
    let store = with(json!({"title": "Store"}), "../types.json#/parameters/Q");
    let types =
        json!({"swagger": "2.0", "paths": {}, "parameters": {"Q": {"name": "q", "in": "query"}}});
    let listed =
        json!({"title": "Store", "x-providerName": "acme.dev", "x-serviceName": "diskPool"});
    let files = [
        ("api/store/blob.json", store.clone()),
        ("api/store/queue.json", store),
        ("api/listed.json", with(listed, "#/lost")),
        ("api/types.json", types.to_string()),
    ];
    let add = async |files: &[(&str, String)]| {
        server.cli(["catalog", "add", &server.file("api.tar.gz", archive_of(files.to_vec()))]).await
    };
    let report = add(&files).await.unwrap();
    assert_eq!(names(&report["added"]), ["acme-dev-diskpool", "store-blob", "store-queue"]);
    assert_eq!(report["warnings"][0]["message"], "The reference `#/lost` leads nowhere.");
    assert_refused(add(&files[..2]).await, &["needs another file, `../types.json"]);
}
