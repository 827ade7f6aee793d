//! What applying changes, and what it never does.

use connectory_testbed::{Answer, Recorder, SAMPLE_CLIENT_ID, Sample, eventually};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{apply, state, steps};
use crate::start;

/// One of everything.
fn everything(sample: &Sample) -> Value {
    let definition = connectory_document::read("notes", sample.definition().as_bytes());
    let actions = ["whoAmI", "listNotes"];
    json!({
        "catalog": [{"name": "notes", "definition": definition.unwrap()}],
        "oauth_apps": {"notes": {
            "client_id": SAMPLE_CLIENT_ID,
            "client_secret": sample.client_secret(),
            "base_url": sample.url(),
        }},
        "projects": {"ops": {
            "connections": {
                "mine": {"connector": "notes", "actions": actions},
                "team": {"connector": "notes", "secrets": {"api_key": sample.api_key("team")}, "actions": ["who*"]},
            },
            "toolboxes": {"kit": {"connections": [{"name": "mine"}, {"name": "team"}]}},
        }},
    })
}

#[tokio::test]
async fn a_dry_run_plans_what_the_first_run_does_and_a_second_changes_nothing() {
    let (server, sample) = (start().await, Sample::start().await.unwrap());
    let (file, empty) = (everything(&sample), state(&server).await);

    let planned = apply(&server, &file, &["--dry-run"]).await.unwrap();
    assert_eq!(state(&server).await, empty);
    let applied = apply(&server, &file, &[]).await.unwrap();
    assert_eq!(planned["changes"], applied["changes"]);
    let made = [
        "connector notes",
        "oauth_app notes",
        "project ops",
        "connection mine",
        "connection team",
        "toolbox kit",
    ];
    assert_eq!(steps(&applied["changes"]), made.map(|what| format!("create {what}")));
    let agent = server.person("admin").await.agent("/projects/ops/toolboxes/kit/mcp");
    assert_eq!(agent.call("team_whoAmI", json!({})).await.json()["user"], "team");

    let first = state(&server).await;
    assert_eq!(apply(&server, &file, &["--prune"]).await.unwrap()["changes"], json!([]));
    assert_eq!(state(&server).await, first);
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

#[tokio::test]
async fn a_file_that_fails_halfway_changes_nothing() {
    let (server, sample) = (start().await, Sample::start().await.unwrap());
    let before = state(&server).await;
    for (pointer, value, cause) in [
        ("/connections/team/actions/0", "whoAmi", "projects.ops.connections.team.actions.whoAmi"),
        ("/connections/team/connector", "note", "Did you mean `notes`"),
        ("/toolboxes/kit/connections/1/name", "teams", "Did you mean `team`"),
    ] {
        let mut file = everything(&sample);
        *file["projects"]["ops"].pointer_mut(pointer).unwrap() = value.into();
        let failure = apply(&server, &file, &[]).await.unwrap_err();
        assert!(failure.contains(cause), "{failure}");
        assert_eq!(state(&server).await, before);
    }
}

#[tokio::test]
async fn the_plan_shows_tools_and_grants() {
    let (server, sample) = (start().await, Sample::start().await.unwrap());
    let mut file = everything(&sample);
    apply(&server, &file, &[]).await.unwrap();
    let alice = server.in_project("ops").add_user("alice").await;
    let agent = alice.agent("/projects/ops/toolboxes/kit/mcp");
    alice.consent_at_sample(agent.call("mine_whoAmI", json!({})).await.url()).await;

    let mine = &mut file["projects"]["ops"]["connections"]["mine"];
    mine["actions"] = json!([{"name": "listNotes", "pin": {"limit": 5}}, "getNote"]);
    mine["auth"] = json!({"per_user": false});
    let plan = apply(&server, &file, &["--dry-run"]).await.unwrap();

    assert_eq!(steps(&plan["changes"]), ["update connection mine", "update toolbox kit"]);
    let [connection, toolbox] = [0, 1].map(|index| &plan["changes"][index]);
    assert_eq!(connection["fields"], json!(["auth", "actions"]));
    assert_eq!(connection["dropped_grants"], json!(["alice"]));
    assert_eq!(connection["tools"]["added"], json!(["getNote"]));
    assert_eq!(connection["tools"]["changed"][0]["changes"][0]["what"], "credential");
    assert_eq!(connection["tools"]["changed"][1]["name"], "listNotes");
    assert_eq!(toolbox["tools"]["removed"], json!(["mine_whoAmI"]));
    assert_eq!(agent.call("mine_whoAmI", json!({})).await.json()["user"], "alice");

    apply(&server, &file, &[]).await.unwrap();
    assert_eq!(agent.tool_names().await, ["mine_listNotes", "mine_getNote", "team_whoAmI"]);
}

#[tokio::test]
async fn the_plan_shows_what_oauth_apps_and_tiers_do_to_connections() {
    let (server, sample) = (start().await, Sample::start().await.unwrap());
    let file = everything(&sample);
    apply(&server, &file, &[]).await.unwrap();
    let alice = server.in_project("ops").add_user("alice").await;
    let agent = alice.agent("/projects/ops/connections/mine/mcp");
    alice.consent_at_sample(agent.call("whoAmI", json!({})).await.url()).await;
    let changed = |pointer: &str, value: Value| {
        let mut file = json!({"oauth_apps": file["oauth_apps"]});
        *file["oauth_apps"]["notes"].pointer_mut(pointer).unwrap() = value;
        file
    };
    let removed = json!({"scope": "namespace", "projects": {"ops": {"connections": {
        "mine": server.cli(["export"]).await.unwrap()["projects"]["ops"]["connections"]["mine"],
    }}}});

    for (file, stranded) in [
        (changed("/client_secret", "rotated".into()), json!(null)),
        (changed("/client_id", "other".into()), json!(["alice"])),
        (changed("/base_url", "https://elsewhere.example".into()), json!(["alice"])),
        (removed, json!(["alice"])),
    ] {
        let plan = apply(&server, &file, &["--dry-run", "--prune"]).await.unwrap();
        assert_eq!(plan["affected"][0]["stranded_grants"], stranded, "{plan}");
    }

    let tiers = |tier: &str| json!({"projects": {"ops": {"tiers": [tier]}}});
    let strict = server.file("strict.json", tiers("verified").to_string());
    let printed = server.command(["apply", &strict]).run().await.success();
    assert!(printed.contains("this affects connection ops/team\n  - whoAmI"), "{printed}");
    let listed = server.cli(["connection", "list", "-p", "ops"]).await.unwrap();
    assert_eq!(listed[1]["status"], "Error");
    assert!(listed[1]["error"].as_str().unwrap().contains("tier `custom`"));
    let plan = apply(&server, &tiers("custom"), &[]).await.unwrap();
    assert_eq!(plan["affected"][1]["tools"]["added"], json!(["whoAmI"]));
}

#[tokio::test]
async fn an_oauth_app_keeps_its_secret_only_for_the_same_client_and_origins() {
    let server = start().await;
    let has_secret_after = async |app: Value| {
        let first = json!({"client_id": "a", "client_secret": "a-secret"});
        for app in [first, app] {
            apply(&server, &json!({"oauth_apps": {"box": app}}), &[]).await.unwrap();
        }
        server.cli(["oauth-app", "list"]).await.unwrap()[0]["has_secret"] == true
    };
    assert!(has_secret_after(json!({"client_id": "a"})).await);
    assert!(!has_secret_after(json!({"client_id": "b"})).await);
    assert!(!has_secret_after(json!({"client_id": "a", "token_url": "https://b.example"})).await);
}

#[tokio::test]
async fn a_toolbox_gets_one_version_for_each_change_even_one_without_effect_today() {
    let server = start().await;
    let file = |entry: Value| {
        json!({
            "connections": {"files": {"connector": "box", "actions": ["GetFileMetadata"]}},
            "toolboxes": {"kit": {"connections": [entry]}},
        })
    };
    let loose = file(json!({"name": "files", "require_approval": "never"}));
    for (file, versions) in [(loose, 1), (file(json!({"name": "files"})), 2)] {
        let at_once = (0..4).map(|_| async {
            server.rest().post("/api/v1/configuration").json(&file).await.success()
        });
        join_all(at_once).await;
        let shown = server.cli(["toolbox", "show", "kit"]).await.unwrap();
        assert_eq!(shown["versions"].as_array().unwrap().len(), versions);
        assert_eq!(shown["document"], file["toolboxes"]["kit"]);
    }
}

#[tokio::test]
async fn a_start_logs_the_grants_that_its_file_drops() {
    let mut server = start().await;
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    let alice = server.add_user("alice").await;
    alice.consent_at_sample(alice.agent(&notes.url).call("whoAmI", json!({})).await.url()).await;
    let other =
        json!({"connector": "notes", "base_url": sample.url(), "auth": {"client_id": "other"}});
    let file = server.file("c.json", json!({"connections": {"notes": other}}).to_string());

    server.restart_with(|launch| launch.args(["--apply", &file])).await.unwrap();

    let is_logged =
        |line: &str| ["dropped grants", "notes", "alice"].iter().all(|it| line.contains(it));
    eventually(async || server.logs().lines().any(is_logged)).await;
}

#[tokio::test]
async fn only_prune_deletes_and_only_within_the_scope() {
    let (server, sample) = (start().await, Sample::start().await.unwrap());
    apply(&server, &everything(&sample), &[]).await.unwrap();
    server.create_connection("files", json!({"connector": "box"})).await;
    let mine = json!({"connector": "notes", "actions": ["whoAmI", "listNotes"]});
    let file = json!({"connections": {"mine": mine}});

    let kept = apply(&server, &file, &["-p", "ops"]).await.unwrap();
    assert_eq!(kept["changes"], json!([]));
    assert_eq!(steps(&kept["unlisted"]), ["keep connection team", "keep toolbox kit"]);
    let pruned = apply(&server, &file, &["-p", "ops", "--prune"]).await.unwrap();
    assert_eq!(steps(&pruned["changes"]), ["delete connection team", "delete toolbox kit"]);
    assert_eq!(pruned["changes"][0]["dropped_grants"], json!(["(shared)"]));

    for other in [json!({"projects": {"default": null}}), json!({"scope": "namespace"})] {
        let refusal = apply(&server, &other, &["-p", "ops", "--prune"]).await.unwrap_err();
        assert!(refusal.contains("beyond the project `ops`"), "{refusal}");
    }
    for none in [json!({"connections": {}}), json!({"connections": null})] {
        let last = apply(&server, &none, &["-p", "ops", "--prune", "--dry-run"]).await.unwrap();
        assert_eq!(steps(&last["changes"]), ["delete connection mine"]);
    }

    let emptied = apply(&server, &json!({"scope": "namespace"}), &["--prune"]).await.unwrap();
    let gone = ["connection files", "connection mine", "project ops", "oauth_app notes"];
    assert_eq!(steps(&emptied["changes"]), gone.map(|what| format!("delete {what}")));
    assert_eq!(server.cli(["export"]).await.unwrap()["projects"], json!({"default": {}}));
}

#[tokio::test]
async fn each_part_takes_its_own_role() {
    let server = start().await;
    server.cli(["project", "create", "ops"]).await.unwrap();
    let manager = server.add_user_with_role("mia", "manager").await.account().await;
    let member = server.add_user("alice").await.account().await;
    let own = json!({"connections": {"files": {"connector": "box"}}});

    assert!(apply(&member, &own, &["--dry-run"]).await.unwrap_err().contains("manager"));
    assert!(member.cli(["export"]).await.unwrap_err().contains("manager"));
    apply(&manager, &own, &[]).await.unwrap();
    for (file, cause) in [
        (json!({"scope": "namespace"}), "Only an admin"),
        (json!({"catalog": [{"name": "a", "definition": {}}]}), "Only an admin"),
        (json!({"oauth_apps": {"box": {"client_id": "a"}}}), "Only an admin"),
        (json!({"kept": [{"connections": ["default/files"], "definition": {}}]}), "Only an admin"),
        (json!({"projects": {"default": {"tiers": ["custom"]}}}), "Only an admin"),
        (json!({"projects": {"ops": null}}), "no project named `ops`"),
    ] {
        assert!(apply(&manager, &file, &["--prune"]).await.unwrap_err().contains(cause), "{file}");
    }
    let exported = manager.cli(["export"]).await.unwrap();
    assert_eq!(exported["projects"].as_object().unwrap().len(), 1);
    assert_eq!(apply(&manager, &exported, &["--prune"]).await.unwrap()["changes"], json!([]));
}

#[tokio::test]
async fn a_source_is_fetched_and_its_update_reaches_a_connection_only_when_accepted() {
    let (server, site) = (start().await, Recorder::start().await);
    let publish = |summary: &str| {
        let paths = json!({"/a": {"get": {"operationId": "a", "summary": summary}}});
        site.always("/openapi.json", Answer::json(&site.definition(&paths)));
    };
    let file = json!({
        "catalog": [{"source": format!("{}/openapi.json", site.url()), "name": "site"}],
        "connections": {"site": {"connector": "site", "actions": ["a"]}},
    });
    publish("Old");
    apply(&server, &file, &[]).await.unwrap();

    publish("New");
    assert_eq!(
        steps(&apply(&server, &file, &[]).await.unwrap()["changes"]),
        ["update connector site"]
    );
    let accepted = apply(&server, &file, &["--accept-update"]).await.unwrap();
    assert_eq!(accepted["changes"][0]["tools"]["changed"][0]["changes"][0]["after"], "New");
}

#[tokio::test]
async fn a_dry_run_registers_no_client_with_a_remote_server() {
    let (server, remote) = (start().await, Recorder::start().await);
    let at = |path: &str| format!("{}{path}", remote.url());
    remote.always("/mcp", Answer::empty(401).header("www-authenticate", "Bearer"));
    let resource = json!({"resource": at("/mcp"), "authorization_servers": [at("")]});
    remote.always("/.well-known/oauth-protected-resource/mcp", Answer::json(&resource));
    let issuer = json!({
        "issuer": at(""),
        "authorization_endpoint": at("/authorize"),
        "token_endpoint": at("/token"),
        "registration_endpoint": at("/register"),
        "code_challenge_methods_supported": ["S256"],
    });
    remote.always("/.well-known/oauth-authorization-server", Answer::json(&issuer));
    remote.always("/register", Answer::json(&json!({"client_id": "ours"})).status(201));
    let far = json!({"connector": "mcp", "base_url": at("/mcp"), "actions": ["*"]});
    let file = json!({"projects": {"new": {"connections": {"far": far}}}});

    apply(&server, &file, &["--dry-run"]).await.unwrap();
    assert_eq!(remote.requests("/register").len(), 0);
    apply(&server, &file, &[]).await.unwrap();
    assert_eq!(apply(&server, &file, &[]).await.unwrap()["changes"], json!([]));
    assert_eq!(remote.requests("/register").len(), 1);
}

#[tokio::test]
async fn two_hundred_connections_are_applied_at_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("connectory.json");
    let connection = json!({"connector": "gitea", "base_url": "${GITEA}", "actions": ["userGet*"]});
    let connections = Value::from_iter((0..200).map(|n| (format!("git-{n}"), connection.clone())));
    std::fs::write(&path, json!({"connections": connections}).to_string()).unwrap();
    let launch = || crate::launch().args(["--apply"]).args([&path]);

    let refusal = launch().try_start().await.err().unwrap();
    assert!(refusal.contains("GITEA is not set"), "{refusal}");
    let server = launch().env("GITEA", "https://git.example.com/api/v1").start().await;
    assert_eq!(server.cli(["connection", "list"]).await.unwrap().as_array().unwrap().len(), 200);
}
