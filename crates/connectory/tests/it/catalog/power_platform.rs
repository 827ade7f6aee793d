//! Power Platform connectors, from their folder to the request that is sent.

use std::fs;

use connectory_testbed::{Answer, Connectory, Recorder};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{definition, names};
use crate::connections::{assert_refused, consent_with_code};
use crate::start;

/// Adds the connector `boards`. `properties` is what `apiProperties.json` has under that name.
async fn add_boards(server: &Connectory, properties: &Value) {
    let mut boards = definition("Boards", &["Scripted"]);
    boards["securityDefinitions"] =
        json!({"key": {"type": "apiKey", "in": "header", "name": "Authorization"}});
    boards["paths"]["/boards"] =
        json!({"get": {"operationId": "Boards", "x-ms-visibility": "internal"}});
    boards["paths"]["/hook"] = json!({"post": {"operationId": "OnCard", "x-ms-trigger": "single"}});
    boards["paths"]["/cards"] = json!({"get": {"operationId": "ListCards", "parameters": [
        {"name": "board", "in": "query", "type": "string", "x-ms-dynamic-values": {"operationId": "Boards"}},
        {"name": "v", "in": "query", "type": "string", "default": "2", "x-ms-visibility": "internal"},
        {"name": "site", "in": "header", "type": "string"},
    ]}});
    let mut properties = json!({"properties": properties});
    properties["properties"]["scriptOperations"] = json!(["Scripted"]);
    let folder = TempDir::new().unwrap();
    for (name, text) in [
        ("apiDefinition.swagger.json", boards.to_string()),
        ("apiProperties.json", properties.to_string()),
        ("script.csx", String::new()),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    server.add_definition_file("boards", folder.path()).await;
}

fn host_policy(template: &str) -> Value {
    json!({
        "templateId": "dynamichosturl",
        "parameters": {"x-ms-apimTemplateParameter.urlTemplate": template},
    })
}

#[tokio::test]
async fn policies_hidden_defaults_and_lookups_reach_the_service() {
    let (server, service) = (start().await, Recorder::start().await);
    let prefix = json!({"templateId": "setheader", "parameters": {
        "x-ms-apimTemplateParameter.name": "Authorization",
        "x-ms-apimTemplateParameter.value": "Key @connectionParameters('api_key')",
    }});
    let required = json!({"constraints": {"required": "true"}});
    let properties = json!({
        "connectionParameters": {
            "api_key": {"type": "securestring"},
            "url": {"type": "string", "uiDefinition": required},
        },
        "policyTemplateInstances": [host_policy("@connectionParameters('url')/api"), prefix],
    });
    add_boards(&server, &properties).await;
    let actions = server.cli(["catalog", "actions", "boards"]).await.unwrap();
    assert_eq!(names(&actions), ["Scripted", "ListCards"]);
    assert!(
        actions[0]["runnable"] == false && actions[0]["reason"].as_str().unwrap().contains("C#")
    );

    let document = |settings: Value, actions: &[&str]| json!({"connector": "boards", "settings": settings, "secrets": {"api_key": "the-key"}, "actions": actions});
    let settings = || json!({"url": service.url()});
    for (document, phrase) in [
        (document(json!({}), &["ListCards"]), "`url`"),
        (document(settings(), &["Scripted"]), "C#"),
        (document(settings(), &["OnCard"]), "trigger"),
    ] {
        assert_refused(server.save(["connection", "create", "boards"], document).await, &[phrase]);
    }
    let boards =
        server.create_connection("boards", document(settings(), &["ListCards", "Boards"])).await;
    let agent = server.person("admin").await.agent(&boards.url);
    agent.call("Boards", json!({})).await.json();
    agent.call("ListCards", json!({"board": "a b"})).await.json();
    let sent = service.requests("*");
    assert_eq!([&sent[0].target, &sent[1].target], ["/api/boards", "/api/cards?board=a%20b&v=2"]);
    assert_eq!(sent[1].header("authorization"), Some("Key the-key"));
}

#[tokio::test]
async fn an_argument_that_chooses_the_host_must_be_pinned() {
    let (server, service) = (start().await, Recorder::start().await);
    add_boards(&server, &json!({"policyTemplateInstances": [host_policy("@headers('site')")]}))
        .await;
    let mut document =
        json!({"connector": "boards", "auth": {"kind": "none"}, "actions": ["ListCards"]});
    let unpinned = server.save(["connection", "create", "boards"], document.clone()).await;
    assert_refused(unpinned, &["would choose the host", "`site`", "`pin`"]);

    document["pin"] = json!({"site": service.url()});
    let agent =
        server.person("admin").await.agent(&server.create_connection("boards", document).await.url);
    let steered = agent.call("ListCards", json!({"site": "https://other.example"})).await;
    assert_eq!(steered.error_code(), "invalid_arguments");
    agent.call("ListCards", json!({})).await.json();
    assert_eq!(service.last().target, "/cards?v=2");
}

#[tokio::test]
async fn a_generic_providers_templates_shape_consent_and_refresh() {
    let (server, service) = (start().await, Recorder::start().await);
    let url = service.url();
    let templates = [
        ("authorizationUrlTemplate", format!("{url}/authorize")),
        (
            "authorizationUrlQueryStringTemplate",
            "?app={ClientId}&redirect_uri={RedirectUrl}&rights={Scopes}&state={State}".into(),
        ),
        ("tokenUrlTemplate", format!("{url}/token")),
        ("tokenBodyTemplate", "ticket={Code}&app={ClientId}&pass={ClientSecret}".into()),
        ("refreshUrlTemplate", format!("{url}/renew")),
        ("refreshBodyTemplate", "again={RefreshToken}&pass={ClientSecret}".into()),
    ];
    let oauth = json!({
        "identityProvider": "oauth2generic",
        "scopes": ["cards"],
        "customParameters": Value::from_iter(templates.map(|(name, it)| (name, json!({"value": it})))),
    });
    let token = json!({"type": "oauthSetting", "oAuthSettings": oauth});
    add_boards(&server, &json!({"connectionParameters": {"token": token}})).await;
    service
        .always("/token", Answer::json(&json!({"access_token": "first", "refresh_token": "r1"})));
    service.always("/renew", Answer::json(&json!({"access_token": "second"})));
    service.queue("/cards", Answer::empty(401));
    let auth = json!({"client_id": "me", "client_secret": "s&t"});
    let document =
        json!({"connector": "boards", "base_url": url, "auth": auth, "actions": ["ListCards"]});
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&server.create_connection("boards", document).await.url);

    let asked = agent.call("ListCards", json!({})).await;
    consent_with_code(&alice.browser().await, asked.url()).await.success();
    agent.call("ListCards", json!({})).await.json();

    let [authorize, token, _, renew, cards] = service.requests("*").try_into().unwrap();
    assert_eq!(
        [authorize.query("app").unwrap(), authorize.query("rights").unwrap()],
        ["me", "cards"]
    );
    assert!(token.text().starts_with("ticket=the-code&app=me&pass=s%26t&code_verifier="));
    assert_eq!((renew.path(), renew.text().as_str()), ("/renew", "again=r1&pass=s%26t"));
    assert_eq!(cards.header("authorization"), Some("Bearer second"));
}
