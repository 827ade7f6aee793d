//! A kind of connector that this crate has never heard of works in the portal and in tool search.

use std::sync::Arc;

use connectory_namespace::source::Tier;
use connectory_namespace::{
    Config, ConnectorKind, ConnectorKinds, DEFAULT_PROJECT, Database, FIRST_ADMIN, Label,
    Namespace, Person, Saving, ServerName, document,
};
use connectory_testbed::{Browser, Toy};
use serde_json::json;
use tokio::net::TcpListener;

use crate::app::App;

const TOY: ConnectorKind = ConnectorKind {
    name: Toy::KIND,
    load: |_| Ok(Arc::new(Toy)),
    native: Some(Label {
        name: "toy",
        title: "Toy",
        description: "",
        publisher: "",
        tier: Tier::Custom,
    }),
};

#[tokio::test]
async fn a_new_kind_is_connected_searched_and_approved_in_the_portal() {
    let (folder, listener) =
        (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let config =
        Config::new(Database::Sqlite(folder.path().join("db")), folder.path().join("key"), &url);
    let namespace =
        Namespace::open_with(config, ConnectorKinds::default().with(TOY)).await.unwrap();
    tokio::spawn(super::listener::serve(
        listener,
        App::new(namespace.clone()),
        100,
        std::future::pending(),
    ));
    let (host, browser) = (Person::host(), Browser::new(&url));
    browser.confirm(&namespace.create_sign_in_link(&host, FIRST_ADMIN).await.unwrap().url).await;

    assert!(browser.open("/catalog/toy").await.text().contains("Add a note"));
    browser
        .submit(browser.open("/projects/default/connect/toy").await.press("Connect"))
        .await
        .success();
    let actions = browser.open("/projects/default/connections/toy/actions").await;
    let review = browser.submit(actions.press("Review").with("selected", "add_note")).await;
    browser.submit(review.press("Add tool")).await.success();

    let bundle = document::parse(json!({"tool_search": true, "connections": [{"name": "toy"}]}));
    namespace
        .save_toolbox(&host, (DEFAULT_PROJECT, "all"), bundle.unwrap(), Saving::Create)
        .await
        .unwrap();
    let key =
        namespace.create_key(&host, &document::parse(json!({"user": FIRST_ADMIN})).unwrap()).await;
    let agent = namespace.authenticate(&key.unwrap().key).await.unwrap();
    let toolbox =
        namespace.server(&agent, &ServerName::toolbox(DEFAULT_PROJECT, "all", None)).await.unwrap();
    let found = namespace
        .call_tool(&agent, &toolbox, "tool_search", Some(r#"{"query": "add a note"}"#))
        .await;
    assert!(format!("{found:?}").contains("toy_add_note"), "{found:?}");

    namespace
        .call_tool(&agent, &toolbox, "toy_add_note", Some(r#"{"text": "hi"}"#))
        .await
        .unwrap_err();
    let pending = namespace.approvals(&host, &document::parse(json!({})).unwrap()).await.unwrap();
    let page = browser.open(json!(pending)[0]["url"].as_str().unwrap()).await;
    assert!(page.text().contains(r#"Add a note: {"text":"hi"}"#), "{}", page.text());
}
