//! What `mcpserverConfigProperties` lets an agent do.

use serde_json::{Value, json};

use super::{
    CONNECTIONS, argument_names, assert_refused, config, register, start_with_desk, target,
};

fn restriction(target: &Value, rules: &Value) -> Value {
    json!({"type": "ParameterValueRestriction", "target": target, "rules": rules})
}

#[tokio::test]
async fn parameters_are_pinned_offered_and_restricted_under_their_declared_names() {
    let (server, service) = start_with_desk().await;
    let mut config = config(json!({
        "name": "ListTickets",
        "toolName": "tickets",
        "userParameters": [{"name": "site", "value": "berlin"}],
        "agentParameters": [{"name": "$filter", "isRequired": true}],
    }));
    let filter = json!({"operationName": "ListTickets", "parameterName": "$filter"});
    config["policies"] = json!([restriction(&filter, &json!({"allowedValues": ["open"]}))]);
    let url = target(register(&server, "desk", &config).await);
    let agent = server.person("admin").await.agent(&url);

    let schema = agent.tools().await[0]["inputSchema"].take();
    assert_eq!(argument_names(&schema), ["filter"]);
    assert_eq!(schema["required"], json!(["filter"]));
    for refused in [json!({"filter": "all"}), json!({"filter": "open", "top": 1}), json!({})] {
        assert_eq!(agent.call("tickets", refused).await.error_code(), "invalid_arguments");
    }
    assert!(!agent.call("tickets", json!({"filter": "open"})).await.is_error());
    assert_eq!(service.last().path(), "/berlin/tickets");
    assert_eq!(service.last().query("$filter").as_deref(), Some("open"));

    config["state"] = "Disabled".into();
    register(&server, "desk", &config).await.success();
    assert!(agent.call("tickets", json!({"filter": "open"})).await.text().contains("disabled"));
    assert_eq!(service.requests("*").len(), 1);
}

#[tokio::test]
async fn a_body_is_split_between_the_manager_and_the_agent() {
    let (server, service) = start_with_desk().await;
    let action = json!({"name": "CreateTicket", "require_approval": "never", "select": ["id"]});
    let desk =
        server.create_connection("desk", json!({"connector": "desk", "actions": [action]})).await;
    let mut config = config(json!({
        "name": "CreateTicket",
        "userParameters": [{"name": "item", "value": {"queue": "it"}}],
        "agentParameters": [
            {"name": "site", "schema": {"type": "string", "enum": ["berlin", "paris"]}},
            {"name": "item", "schema": {"type": "object", "properties": {"title": {"type": "string"}}}},
        ],
    }));
    let title =
        json!({"operationName": "CreateTicket", "parameterName": "item", "propertyPath": "title"});
    config["policies"] = json!([restriction(&title, &json!({"deniedValues": ["spam"]}))]);
    let metadata = format!("mcpserverConfigProperties={config}");
    server.cli(["connection", "update", "desk", "--metadata", &metadata]).await.unwrap();
    let agent = server.person("admin").await.agent(&desk.url);
    let create =
        |site: &str, body: Value| agent.call("CreateTicket", json!({"site": site, "body": body}));

    let tools = agent.tools().await;
    assert_eq!(argument_names(&tools[0]["inputSchema"]["properties"]["body"]), ["title"]);
    for (site, body) in [
        ("rome", json!({"title": "Help"})),
        ("paris", json!({"title": "spam"})),
        ("paris", json!({"title": "Help", "priority": "high"})),
        ("paris", json!({"title": "Help", "queue": "hr"})),
    ] {
        assert_eq!(create(site, body).await.error_code(), "invalid_arguments");
    }
    assert!(!create("paris", json!({"title": "Help"})).await.is_error());
    assert_eq!(service.last().json(), json!({"title": "Help", "queue": "it"}));

    // A reply can be sent back, and changes nothing.
    let (path, document) = (format!("{CONNECTIONS}/desk"), ["connection", "show", "desk"]);
    let before = server.cli(document).await.unwrap();
    let shown = server.rest().get(&path).await.json();
    server.rest().put(&path).json(&shown).await.success();
    assert_eq!(server.cli(document).await.unwrap(), before);
    assert_eq!(before["document"]["actions"][0]["select"], json!(["id"]));
}

#[tokio::test]
async fn each_mistake_is_named_by_the_facade_and_the_cli_alike() {
    let (server, _service) = start_with_desk().await;
    let desk = json!({"connector": "desk", "pin": {"top": 5}, "actions": ["ListTickets"]});
    server.create_connection("desk", desk).await;
    let list = |offered: Value| config(json!({"name": "ListTickets", "agentParameters": offered}));
    let stray = json!({"operationName": "Other", "parameterName": "site"});

    for (config, cause) in [
        (config(json!({"name": "OnTicket"})), "`OnTicket` is a trigger"),
        (config(json!({"name": "ListTicket"})), "Did you mean `ListTickets`"),
        (list(json!([{"name": "sight"}])), "Unknown argument `sight`"),
        (config(json!({"name": "List*"})), "A pattern is not implemented"),
        (list(json!([{"name": "$filter"}])), "`site` is required"),
        (list(json!([{"name": "site"}, {"name": "$top"}])), "top: The connection's `pin`"),
        (list(json!([{"name": "site", "schema": "{\"enum\": [\"rome\"]}"}])), "site.schema"),
        (list(json!([{"name": "site", "schema": {"maxLength": 3}}])), "maxLength"),
        (list(json!([{"name": "site", "value": "rome"}])), "Only a user parameter"),
        (config(json!({"name": "ListTickets", "userParameters": [{"name": "site"}]})), "`value`"),
        (json!({"connectors": [], "authenticationMode": "AppOnly"}), "AppOnly"),
        (json!({"connectors": [], "policies": [restriction(&stray, &json!({}))]}), "`Other`"),
        (json!({"connectors": [{"name": "box", "operations": []}]}), "`box`"),
    ] {
        assert_refused(&register(&server, "desk", &config).await, "BadRequest", cause);
        let metadata = format!("mcpserverConfigProperties={config}");
        let failure = server.cli(["connection", "update", "desk", "--metadata", &metadata]).await;
        assert!(failure.unwrap_err().contains(cause), "{cause}");
    }
    let shown = server.cli(["connection", "show", "desk"]).await.unwrap();
    assert_eq!(shown["document"]["actions"], json!(["ListTickets"]));

    // An argument that was pinned after it was offered does not spoil sending a reply back.
    let action = json!({"name": "ListTickets", "arguments": ["site", "top"]});
    let desk = json!({"connector": "desk", "pin": {"top": 5}, "actions": [action]});
    server.update_connection("desk", desk).await;
    let path = format!("{CONNECTIONS}/desk");
    server.rest().put(&path).json(&server.rest().get(&path).await.json()).await.success();
}
