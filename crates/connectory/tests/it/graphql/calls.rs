//! What is sent to a scripted service, and what is made of its answers.

use connectory_testbed::{Agent, Answer, Connectory, Recorder};
use serde_json::{Value, json};

use crate::connections::assert_refused;
use crate::start;

const SCHEMA: &str = r#"
    type User { login: String! friends(first: Int): Users! avatar(size: Int!): String }
    type Users { edges: [Edge!]! pageInfo: Page! }
    type Edge { node: User! }
    type Page { endCursor: String }
    type Bug { title: String! state: Int old: String @deprecated owner: User }
    type Idea { title: String! state: String }
    union Item = Bug | Idea
    type Query { "Finds a bug." bug(id: ID!, deep: Boolean! = false): Bug items: [Item!]! }
    type Mutation { bug(title: String): Bug deleteBug(id: ID!): Boolean }
    type Subscription { bugs: Bug }
"#;

struct Tracker {
    server: Connectory,
    service: Recorder,
}

impl Tracker {
    async fn start() -> Self {
        let (server, service) = (start().await, Recorder::start().await);
        let file =
            server.file("tracker.graphql", format!("\u{feff}{}", SCHEMA.replace('\n', "\r\n")));
        server.cli(["catalog", "add", &file]).await.unwrap();
        service.always("/graphql", Answer::json(&json!({"data": {"bug": null}})));
        Self { server, service }
    }

    fn document(&self, actions: &Value) -> Value {
        let base_url = format!("{}/graphql", self.service.url());
        json!({"connector": "tracker", "base_url": base_url, "actions": actions})
    }

    async fn agent(&self, actions: &Value) -> Agent {
        let connection = self.server.create_connection("tracker", self.document(actions)).await;
        self.server.person("admin").await.agent(&connection.url)
    }

    async fn sent(&self, agent: &Agent, tool: &str, arguments: Value) -> Value {
        assert!(!agent.call(tool, arguments).await.is_error());
        self.service.last().json()
    }
}

#[tokio::test]
async fn each_root_field_is_an_action_and_arguments_are_variables() {
    let tracker = Tracker::start().await;
    let actions = tracker.server.cli(["catalog", "actions", "tracker"]).await.unwrap();
    let effects = actions
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["name"], it["effect"]).replace('"', ""));
    assert_eq!(
        Vec::from_iter(effects),
        ["bug read", "items read", "bug_mutation write", "deleteBug destructive"]
    );

    let agent = tracker.agent(&json!(["*"])).await;
    let query = "query bug($id: ID!, $deep: Boolean! = false) { bug(id: $id, deep: $deep) { title state } }";
    let sent = tracker.sent(&agent, "bug", json!({"id": "\") { x"})).await;
    assert_eq!(sent, json!({"query": query, "variables": {"id": "\") { x"}}));
    assert_eq!(
        tracker.sent(&agent, "items", json!({})).await["query"],
        "query items { items { __typename ... on Bug { title state } ... on Idea { title Idea_state: state } } }"
    );
    assert_eq!(
        agent.call("bug", json!({"id": "1", "query": "{ x }"})).await.error_code(),
        "invalid_arguments"
    );
    assert_eq!(agent.call("bug_mutation", json!({})).await.error_code(), "approval_required");
}

#[tokio::test]
async fn select_writes_the_selection_set() {
    let tracker = Tracker::start().await;
    let selecting = |paths: &[&str]| json!([{"name": "bug", "select": paths, "pin": {"id": "7"}}]);
    for (path, phrase) in
        [("titel", "Did you mean `title`?"), ("owner.avatar", "needs the argument `size`")]
    {
        let saved = tracker
            .server
            .save(["connection", "create", "x"], tracker.document(&selecting(&[path])));
        assert_refused(saved.await, &[phrase]);
    }
    let agent = tracker.agent(&selecting(&["bug.title", "owner.friends.login"])).await;
    let sent = tracker.sent(&agent, "bug", json!({})).await;
    let selection = "{ title owner { friends(first: 25) { edges { node { login } } pageInfo { endCursor } } } } }";
    assert!(sent["query"].as_str().unwrap().ends_with(selection), "{sent}");
    assert_eq!(sent["variables"], json!({"id": "7"}));
}

#[tokio::test]
async fn a_managers_operation_is_checked_when_it_is_saved() {
    let tracker = Tracker::start().await;
    for (graphql, phrase) in [
        ("{ bug(id: 1) { titel } }", "line 1, column 16"),
        (
            "query a { items { __typename } } query b { items { __typename } }",
            "one query or mutation",
        ),
        ("subscription { bugs { title } }", "a subscription"),
        ("query ($id: Int) { bug(id: $id) { title } }", "$id"),
    ] {
        let document = tracker.document(&json!([{"name": "own", "graphql": graphql}]));
        assert_refused(
            tracker.server.save(["connection", "create", "x"], document).await,
            &[phrase],
        );
    }
    let owner = "query ($id: ID!) { bug(id: $id) { owner { avatar(size: 9) } } }";
    let agent = tracker
        .agent(&json!([
            {"name": "owner", "graphql": owner, "parameters": {"id": {"pattern": "^B"}}},
            {"name": "rename", "graphql": "mutation { bug(title: \"x\") { title } }"},
        ]))
        .await;
    assert_eq!(tracker.sent(&agent, "owner", json!({"id": "B1"})).await["query"], owner);
    assert_eq!(agent.call("owner", json!({"id": "1"})).await.error_code(), "invalid_arguments");
    assert_eq!(agent.call("rename", json!({})).await.error_code(), "approval_required");
}

#[tokio::test]
async fn errors_without_data_fail_and_errors_with_data_are_shown() {
    let tracker = Tracker::start().await;
    let agent = tracker.agent(&json!(["bug"])).await;
    let call = async |answer| {
        tracker.service.queue("/graphql", answer);
        agent.call("bug", json!({"id": "1"})).await
    };
    let errors = |code: &str| json!([{"message": "Sorry", "extensions": {"code": code}}]);
    for (body, code) in [
        (json!({"errors": errors("OTHER")}), "upstream_error"),
        (json!({"data": null, "errors": errors("RATELIMITED")}), "throttled"),
        (
            json!({"data": {"bug": null}, "errors": [{"message": "Sorry", "type": "NOT_FOUND"}]}),
            "not_found",
        ),
        (json!({"message": "Sorry"}), "upstream_error"),
    ] {
        let result = call(Answer::json(&body)).await;
        assert_eq!(result.error_code(), code, "{body}");
        assert!(result.text().contains("Sorry"));
    }
    let body = r#"{"errors":[{"message":"Half"}],"data":{"bug":{"state":1.50}}}"#;
    let partial = call(Answer::body("application/json", body)).await;
    assert_eq!(partial.text(), r#"{"bug":{"state":1.50}}"#);
    assert!(partial.remarks().unwrap().contains("Half"));
}

#[tokio::test]
async fn a_schema_survives_export_and_apply() {
    let tracker = Tracker::start().await;
    let tools = tracker.agent(&json!(["*"])).await.tools().await;
    let exported = tracker.server.command(["export"]).run().await.success();

    let other = start().await;
    other.cli(["apply", &other.file("all.yaml", exported)]).await.unwrap();
    let url = other.cli(["connection", "show", "tracker"]).await.unwrap()["url"].take();
    assert_eq!(other.person("admin").await.agent(url.as_str().unwrap()).tools().await, tools);
}

#[tokio::test]
async fn a_broken_schema_is_refused_with_its_line() {
    let server = start().await;
    for (text, phrase) in [
        ("type Query {\n  a: Int\n  b(: Int\n}".to_owned(), "line 3, column 5"),
        ("type Thing { a: Int }".to_owned(), "no `Query` or `Mutation` type"),
        (
            format!("type Query {{ a: {}Int{} }}", "[".repeat(9_999), "]".repeat(9_999)),
            "limit of 64 levels",
        ),
    ] {
        assert_refused(
            server.cli(["catalog", "add", &server.file("a.graphql", text)]).await,
            &[phrase],
        );
    }
}
