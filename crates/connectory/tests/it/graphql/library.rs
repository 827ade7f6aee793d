//! A whole job against a real GraphQL server.

use serde_json::json;

use super::serve;
use crate::connections::assert_refused;
use crate::start;

#[tokio::test]
#[ignore = "needs Node.js"]
async fn an_endpoint_describes_itself_and_its_fields_become_tools() {
    let (server, (_library, url)) = (start().await, serve("library.mjs", &[]).await);
    let add = ["catalog", "add", &url, "--name", "library"];
    assert_refused(server.cli(add).await, &["401", "--header"]);
    let header = ["--header", "Authorization: Bearer library-card"];
    let report = server.command(add).args(header).json().await.unwrap();
    assert_eq!(report["added"][0]["runnable_count"], 3);

    let science = "query ($n: Int!) { books(first: $n, shelf: SCIENCE) { nodes { title } } }";
    let document = json!({
        "connector": "library",
        "base_url": url,
        "auth": {"kind": "bearer"},
        "secrets": {"token": "library-card"},
        "actions": [
            "book",
            "addBook",
            {"name": "books", "select": ["title", "author.name"]},
            {"name": "science", "graphql": science},
        ],
    });
    let library = server.create_connection("library", document).await;
    let agent = server.person("admin").await.agent(&library.url);

    let title = "\"}) { __schema { types { name } } } #";
    let add = || agent.call("addBook", json!({"input": {"title": title}}));
    assert_eq!(add().await.error_code(), "approval_required");
    server.approve_pending().await;
    let book = json!({"id": "2", "title": title, "shelf": "FICTION", "rating": 5});
    assert_eq!(add().await.json(), json!({"addBook": {"book": book}}));

    let page = agent.call("books", json!({"first": 1})).await.json();
    assert_eq!(
        page["books"]["nodes"],
        json!([{"title": "Dunes", "author": {"name": "Anonymous"}}])
    );
    let next = agent.call("books", json!({"after": page["books"]["pageInfo"]["endCursor"]})).await;
    assert_eq!(next.json()["books"]["nodes"][0]["title"], title);
    assert_eq!(
        agent.call("science", json!({"n": 9})).await.json()["books"]["nodes"],
        json!([{"title": "Dunes"}])
    );

    let partial = agent.call("book", json!({"id": "1"})).await;
    assert_eq!(partial.json()["book"]["title"], "Dunes");
    assert!(partial.remarks().unwrap().contains("Ratings are down"));
    assert_eq!(agent.call("book", json!({"id": "9"})).await.error_code(), "not_found");
    assert_eq!(server.leaks(["library-card"]).await, [""; 0]);
}
