//! Configuration files as people save them, and what the server will not do with one.

use serde_json::json;

use crate::start;

const DEFINITION: &str = "openapi: 3.0.3\npaths: {/a: {get: {operationId: a}}}\n";
const FILE: &str = "\
catalog:
  - {source: ./apis/site.yaml}
connections:
  site:
    connector: site
    description: |
      Größe
      ${NOTE}
    base_url: https://site.example
    actions: [a]
toolboxes:
";

#[tokio::test]
async fn files_saved_on_windows_apply_like_clean_ones() {
    let (server, folder) = (start().await, tempfile::tempdir().unwrap());
    std::fs::create_dir(folder.path().join("apis")).unwrap();
    std::fs::write(folder.path().join("apis/site.yaml"), DEFINITION).unwrap();
    let path = folder.path().join("connectory.yaml");
    let apply = async |bytes: Vec<u8>| {
        std::fs::write(&path, bytes).unwrap();
        server.command(["apply"]).args([&path]).env("NOTE", "a: ${b}").json().await.unwrap()
    };
    apply(FILE.into()).await;
    let shown = server.cli(["connection", "show", "site"]).await.unwrap();
    assert_eq!(shown["document"]["description"], "Größe\na: ${b}\n");

    let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n").replace("./apis/", ".\\apis\\"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [utf16, windows.into_bytes()] {
        assert_eq!(apply(saved).await["changes"], json!([]));
    }
}

#[tokio::test]
async fn mistakes_in_a_file_are_named() {
    let server = start().await;
    for (text, cause) in [
        ("connections: {a: {connector: '${ONE}', base_url: '${TWO}'}}", "ONE, TWO are not set"),
        ("connections: {a: {secrets: {token: '${TOK:-abc}'}}}", "a.secrets.token: A variable is"),
        ("connections: {a: {actions: [a, '${MY-TOKEN}']}}", "a.actions[1]: A variable is"),
        ("scope: ${ TOK }", "scope: A variable is"),
        ("scope: ${env:TOK}", "scope: A variable is"),
        ("scope: ${TOK", "scope: A variable is"),
        ("connections:\n  a:\n    secrets: {token: ${TOK}}\n", "put a variable in quotes"),
        ("oauth_apps: {box: {client_id: a, client_secret: ''}}", "client_secret: This is empty"),
        ("connections: {a: {connector: box, require_approval: {never: {}}}}", "field's words"),
        ("conections: {}", "Did you mean `connections`"),
        ("connections: {a: {connector: box, action: []}}", "connections.a.action"),
        ("connections:\n  a: {connector: box}\n  a: {connector: slack}", "`a` is given twice"),
        ("connections: {'a b': {connector: box}}", "connections.a b.name"),
        ("catalog: [{source: missing.yaml}]", "missing.yaml cannot be read"),
        ("catalog: [{name: a}]", "catalog[0]: Give either"),
        ("catalog: [{name: azure, definition: {openapi: 3.0.3, paths: {}}}]", "native"),
        ("kept: [{connections: [default/a], tools: []}]", "Unknown connection `default/a`"),
        ("connections: {a: {connector: box, max_reply_bytes: 64.5}}", "a whole number"),
        ("", "empty"),
    ] {
        let failure = server.cli(["apply", &server.file("c.yaml", text)]).await.unwrap_err();
        assert!(failure.contains("c.yaml") && failure.contains(cause), "{cause}: {failure}");
    }
}

#[tokio::test]
async fn the_server_reads_no_path_and_no_variable() {
    let server = start().await;
    let post = async |file| server.rest().post("/api/v1/configuration").json(&file).await;

    let refused =
        post(json!({"catalog": [{"source": server.file("site.yaml", DEFINITION)}]})).await;
    assert!(refused.status == 400 && refused.body.contains("reads no path"), "{}", refused.body);
    post(json!({"connections": {"a": {"connector": "box", "description": "${PATH}"}}}))
        .await
        .success();
    let shown = server.cli(["connection", "show", "a"]).await.unwrap();
    assert_eq!(shown["document"]["description"], "${PATH}");
}
