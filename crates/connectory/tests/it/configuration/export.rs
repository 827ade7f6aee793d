//! An export, applied to an empty namespace, gives the same tools.

use connectory_testbed::{Account, Answer, Connectory, Recorder, SAMPLE_CLIENT_ID};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::apply;
use crate::start;

/// Exports as YAML, checks that this changes nothing here, and applies it to a new server.
async fn copy(original: &Account, variables: &[(&str, String)]) -> Connectory {
    let yaml = original.command(["export"]).run().await.success();
    let file = original.file("connectory.yaml", &yaml);
    let apply = async |account: &Account| {
        let command = account.command(["apply", &file, "--prune"]);
        let command = variables.iter().fold(command, |command, (name, it)| command.env(name, it));
        command.json().await.unwrap()
    };
    assert_eq!(apply(original).await["changes"], json!([]));
    let copy = start().await;
    apply(&copy).await;
    assert_eq!(copy.command(["export"]).run().await.success(), yaml);
    copy
}

async fn tools(account: &Account, server: &str) -> Vec<Value> {
    let tools =
        account.person("admin").await.agent(&format!("/projects/{server}/mcp")).tools().await;
    assert!(!tools.is_empty());
    tools
}

#[tokio::test]
async fn secrets_become_variables_and_everything_else_is_carried() {
    let server = start().await;
    let sample = server.add_sample().await;
    let secret = &*sample.client_secret();
    let app = ["oauth-app", "set", "box", "--client-id", "007", "--client-secret", secret];
    server.cli(app).await.unwrap();
    server.cli(["project", "create", "ops"]).await.unwrap();
    server.in_project("ops").connect_sample_by_oauth("mine", &sample).await;
    server.connect_sample_by_key("a-b", &sample).await;
    server.connect_sample_by_key("a.b", &sample).await;
    let auth = json!({"kind": "client_credentials", "client_id": SAMPLE_CLIENT_ID, "client_secret": secret});
    let mut robot = json!({"connector": "notes", "base_url": sample.url(), "auth": auth, "actions": ["whoAmI"]});
    server.create_connection("robot", robot.clone()).await;
    let entries =
        json!([{"name": "robot"}, {"name": "a-b", "tools": ["whoAmI"]}, {"name": "gone"}]);
    server
        .create_connection("gone", json!({"connector": "box", "actions": ["GetFileMetadata"]}))
        .await;
    server.create_toolbox("kit", json!({ "connections": entries })).await;
    // The toolbox's version now differs from what its document would give.
    robot["actions"] = json!(["whoAmI", "listNotes"]);
    server.update_connection("robot", robot).await;
    server.cli(["connection", "delete", "gone", "--force"]).await.unwrap();

    let copy = copy(
        &server,
        &[
            ("OAUTH_APP_BOX_CLIENT_SECRET", secret.to_owned()),
            ("OPS_MINE_CLIENT_SECRET", secret.to_owned()),
            ("DEFAULT_ROBOT_CLIENT_SECRET", secret.to_owned()),
            ("DEFAULT_A_B_API_KEY", sample.api_key("team")),
            ("DEFAULT_A_B_API_KEY_2", sample.api_key("team")),
        ],
    )
    .await;

    for name in ["ops/connections/mine", "default/connections/a.b", "default/toolboxes/kit"] {
        assert_eq!(tools(&copy, name).await, tools(&server, name).await);
    }
    let agent = copy.person("admin").await.agent("/projects/default/toolboxes/kit/mcp");
    assert_eq!(agent.call("a-b_whoAmI", json!({})).await.json()["user"], "team");
    assert_eq!(agent.call("robot_whoAmI", json!({})).await.json()["auth"], "client_credentials");
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

#[tokio::test]
async fn an_earlier_definition_and_a_remote_servers_tools_are_carried() {
    let (server, service) = (start().await, Recorder::start().await);
    let version = |summary: &str| {
        service.definition(&json!({"/a": {"get": {"operationId": "a", "summary": summary}}}))
    };
    for name in ["old", "new"] {
        server.add_definition("site", version(&format!("Costs ${{PRICE}}, {name}"))).await;
        server.create_connection(name, json!({"connector": "site", "actions": ["a"]})).await;
    }
    service.on("POST /mcp", |request| {
        let result = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "far", "version": "1"},
            "tools": [{"name": "echo", "description": "Echoes", "inputSchema": {"type": "object"}}],
        });
        Answer::json(&json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}))
    });
    let base_url = format!("{}/mcp", service.url());
    server
        .create_connection(
            "far",
            json!({"connector": "mcp", "base_url": base_url, "actions": ["*"]}),
        )
        .await;
    service.always("POST /mcp", Answer::empty(503));

    let copy = copy(&server, &[]).await;

    for name in ["old", "new", "far"].map(|name| format!("default/connections/{name}")) {
        assert_eq!(tools(&copy, &name).await, tools(&server, &name).await);
    }
    assert_eq!(
        tools(&copy, "default/connections/old").await[0]["description"],
        "Costs ${PRICE}, old"
    );
}

#[tokio::test]
async fn a_connection_that_could_not_be_applied_again_is_named() {
    let server = start().await;
    let set_app =
        |url| server.cli(["oauth-app", "set", "gitea", "--client-id", "a", "--base-url", url]);
    set_app("https://old.example/api/v1").await.unwrap();
    server.create_connection("git", json!({"connector": "gitea"})).await;
    assert_eq!(server.cli(["export"]).await.unwrap()["warnings"], json!(null));

    set_app("https://new.example/api/v1").await.unwrap();
    server.cli(["project", "update", "default", "--tier", "custom"]).await.unwrap();

    let exported = server.command(["export"]).run().await;
    for cause in ["`default/git` cannot be applied", "serves other hosts", "tier"] {
        assert!(exported.stderr.contains(cause) && exported.stdout.contains(cause), "{exported:?}");
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = || {
        let lookalike =
            "null|~|No|on|<<|=|0x1F|1_000|007|1e3|\\.inf|2027-01-01|---|k{1100}|\\$?\\$\\{A\\}";
        let marks = "[a $:#'\"{},&*!|>%@`?\\\\\\[\\]\t\r\n\u{85}\u{feff}-]{0,5}";
        prop_oneof![lookalike, marks, "a[a $:{},'()/.-]{0,5}", any::<String>()]
    };
    let number =
        "-?[1-9][0-9]{0,18}(\\.[0-9]{1,25})?".prop_map(|it| serde_json::from_str(&it).unwrap());
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        number,
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

#[tokio::test]
async fn any_value_survives_the_yaml() {
    let (strategy, mut runner) = (any_value(), TestRunner::deterministic());
    let values =
        Value::from_iter((0..300).map(|_| strategy.new_tree(&mut runner).unwrap().current()));
    let definition = json!({"openapi": "3.0.3", "paths": {}, "x-values": values});
    let server = start().await;
    let file = json!({"catalog": [{"name": "odd", "definition": definition}]});
    server.rest().post("/api/v1/configuration").json(&file).await.success();

    let yaml = server.command(["export"]).run().await.success();
    let exported = server.cli(["export"]).await.unwrap();

    let read = connectory_document::read("c.yaml", yaml.as_bytes()).unwrap();
    let [read, written] =
        [&read, &exported].map(|it| it["catalog"][0]["definition"]["x-values"].as_array().unwrap());
    assert_eq!(read.len(), 300);
    read.iter().zip(written).for_each(|(read, written)| assert_eq!(read, written));
    assert_eq!(apply(&server, &exported, &[]).await.unwrap()["changes"], json!([]));
}
