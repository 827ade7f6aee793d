//! A scripted shop behind a connection, with one action of each shape that the rules must handle.

use connectory_testbed::{Agent, Connectory, Launch, Person, Recorder, ToolResult};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

pub(crate) const TOKEN: &str = "shop-token/7f3a+9c1e";

pub(crate) struct Shop {
    pub(crate) server: Connectory,
    pub(crate) upstream: Recorder,
    pub(crate) alice: Person,
    /// Alice's, at the connection `shop`.
    pub(crate) agent: Agent,
    pub(crate) url: String,
}

impl Shop {
    /// `changes` replace fields of a document that selects every action with a shared token.
    pub(crate) async fn open(changes: Value) -> Self {
        Self::open_at(crate::launch(), changes).await
    }

    pub(crate) async fn open_at(launch: Launch, changes: Value) -> Self {
        let server = launch.start().await;
        let upstream = Recorder::start().await;
        let mut definition = upstream.definition(&paths());
        definition["info"]["x-publisher"] = "Example Shops".into();
        server.add_definition("shop", definition).await;
        let url = server.create_connection("shop", document(&upstream, &changes)).await.url;
        let alice = server.add_user("alice").await;
        Self { agent: alice.agent(&url), server, upstream, alice, url }
    }

    pub(crate) fn document(&self, changes: &Value) -> Value {
        document(&self.upstream, changes)
    }

    pub(crate) async fn change(&self, changes: Value) {
        self.try_change(changes).await.unwrap();
    }

    pub(crate) async fn try_change(&self, changes: Value) -> Result<(), String> {
        self.server.save(["connection", "update", "shop"], self.document(&changes)).await.map(drop)
    }

    pub(crate) async fn order(&self, item: &str) -> ToolResult {
        self.agent.call("createOrder", order(item)).await
    }

    pub(crate) async fn list(&self) -> ToolResult {
        self.agent.call("listOrders", json!({"store": "main"})).await
    }

    pub(crate) async fn approve(&self, asked: &ToolResult) {
        let path = format!("/api/v1/approvals/{}/approve", approval_id(asked));
        self.server.rest().post(&path).await.success();
    }

    pub(crate) fn orders_sent(&self) -> usize {
        self.upstream.requests("POST /stores/*").len()
    }

    pub(crate) async fn audit(&self, filters: &[&str]) -> Vec<Value> {
        array(self.server.cli([&["audit", "list"], filters].concat()).await.unwrap())
    }
}

fn document(upstream: &Recorder, changes: &Value) -> Value {
    let mut document = json!({
        "connector": "shop",
        "base_url": upstream.url(),
        "auth": {"kind": "bearer"},
        "secrets": {"token": TOKEN},
        "actions": ["*"],
    });
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    document
}

pub(crate) fn order(item: &str) -> Value {
    json!({"store": "main", "body": {"item": item}})
}

#[track_caller]
pub(crate) fn approval_id(asked: &ToolResult) -> String {
    assert_eq!(asked.error_code(), "approval_required", "{}", asked.text());
    asked.url().rsplit('/').next().unwrap().to_owned()
}

pub(crate) fn array(list: Value) -> Vec<Value> {
    serde_json::from_value(list).unwrap()
}

/// One text field of each item.
pub(crate) fn column<'a>(items: &'a [Value], field: &str) -> Vec<&'a str> {
    items.iter().map(|item| item[field].as_str().unwrap()).collect()
}

pub(crate) async fn schema_of(agent: &Agent, tool: &str) -> Value {
    let found = agent.tools().await.into_iter().find(|listed| listed["name"] == tool);
    found.unwrap()["inputSchema"].take()
}

pub(crate) async fn argument_names(agent: &Agent, tool: &str) -> Vec<String> {
    let schema = schema_of(agent, tool).await;
    let mut names = Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned());
    names.sort();
    names
}

#[track_caller]
pub(crate) fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}

/// The same values on every run.
pub(crate) fn seeded<S: Strategy>(strategy: &S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn paths() -> Value {
    let text = json!({"type": "string"});
    let parameter = |name, place| json!({"name": name, "in": place, "required": place == "path", "schema": text});
    let everywhere = [
        parameter("store", "path"),
        parameter("region", "query"),
        parameter("state", "query"),
        parameter("X-Tenant", "header"),
        parameter("X-Note", "header"),
    ];
    let action =
        |id: &str| json!({"operationId": id, "responses": {"200": {"description": "Done"}}});
    let taking = |id, media_type: &str, properties: Value| {
        let schema =
            json!({"type": "object", "properties": properties, "additionalProperties": true});
        let mut action = action(id);
        action["requestBody"] = json!({"content": {media_type: {"schema": schema}}});
        json!({"parameters": everywhere, "post": action})
    };
    let fields = json!({"item": text, "payer": text});
    let mut orders = taking("createOrder", "application/json", fields.clone());
    orders["get"] = action("listOrders");
    json!({
        "/stores/{store}/orders": orders,
        "/stores/{store}/forms": taking("sendForm", "application/x-www-form-urlencoded", fields.clone()),
        "/stores/{store}/parts": taking("sendParts", "multipart/form-data", fields),
        "/carts/{cart}/delete": {"parameters": [parameter("cart", "path")], "get": action("deleteCart")},
        "/quotes": {"post": action("quote")},
    })
}
