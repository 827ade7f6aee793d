//! Keys, roles and the walls between projects.

use serde_json::json;

use crate::start;

const CONNECTIONS: &str = "/api/v1/projects/default/connections";

#[tokio::test]
async fn each_kind_of_key_opens_only_its_own_door() {
    let server = start().await;
    let notes = server.connect_sample_by_key("notes", &server.add_sample().await).await;
    let agent_key = server.person("admin").await.agent_key;
    let statuses = async |key: &str| {
        let account = server.with_key(key);
        let mcp = account.agent(&notes.url).request("tools/list", json!({})).await;
        [mcp, account.rest().get(CONNECTIONS).await].map(|reply| reply.status.as_u16())
    };
    assert_eq!(statuses(&agent_key).await, [200, 403]);
    assert_eq!(statuses(server.key()).await, [403, 200]);
    assert_eq!(statuses("no-such-key").await, [401, 401]);
    assert_eq!(server.anonymous().get(CONNECTIONS).await.status, 401);
}

#[tokio::test]
async fn one_projects_members_cannot_see_or_call_anothers_connections() {
    let server = start().await;
    let notes = server.connect_sample_by_key("notes", &server.add_sample().await).await;
    server.cli(["project", "create", "other"]).await.unwrap();
    let outsider = server.in_project("other").add_user_with_role("outsider", "manager").await;
    let rest = outsider.account().await.rest();

    let call = outsider.agent(&notes.url).request("tools/call", json!({"name": "whoAmI"})).await;
    assert!(call.status.is_client_error(), "{call}");
    for (method, path) in [("GET", ""), ("POST", "/consent-links"), ("DELETE", "")] {
        let ask = |name| rest.request(method, &format!("{CONNECTIONS}/{name}{path}"));
        let (real, absent) = (ask("notes").await, ask("absent").await);
        assert!(real.status.is_client_error(), "{real}");
        assert_eq!(real.body, absent.body);
    }
    assert!(rest.get(CONNECTIONS).await.status.is_client_error());
    assert_eq!(rest.get("/api/v1/projects/other/connections").await.json(), json!([]));
}

#[tokio::test]
async fn each_role_may_do_what_the_one_below_may_and_more() {
    let server = start().await;
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_key("notes", &sample).await;
    let definition = server.file("more.yaml", sample.definition());
    for (role, permitted) in [("member", 1), ("approver", 2), ("manager", 4), ("admin", 8)] {
        let person = server.add_user_with_role(&format!("a-{role}"), role).await;
        let write = json!({"body": {"title": role}});
        person.agent(&notes.url).call("createNote", write).await;
        let pending = server.approvals().await;
        let own = pending.iter().find(|approval| approval["user"] == *person.name).unwrap();
        let commands: [&[&str]; 8] = [
            &["connection", "list"],
            &["approval", "approve", own["id"].as_str().unwrap()],
            &["connection", "create", role, "--connector-name", "github"],
            &["audit", "list", "-p", "default"],
            &["catalog", "add", &definition],
            &["oauth-app", "set", "github", "--client-id", "app"],
            &["user", "add", "newcomer"],
            &["user", "sign-in-link", "admin"],
        ];
        let account = person.account().await;
        for (rank, command) in commands.into_iter().enumerate() {
            let outcome = account.cli(command).await;
            assert_eq!(outcome.is_ok(), rank < permitted, "{role}, {command:?}: {outcome:?}");
        }
    }
}

#[tokio::test]
async fn a_project_does_not_inherit_the_audit_of_a_deleted_namesake() {
    let server = crate::start().await;
    let ops = server.in_project("ops");
    server.cli(["project", "create", "ops"]).await.unwrap();
    ops.add_user("earlier").await;
    server.cli(["project", "delete", "ops"]).await.unwrap();
    server.cli(["project", "create", "ops"]).await.unwrap();
    let manager = ops.add_user_with_role("later", "manager").await.account().await;

    let list = ["audit", "list", "--project", "ops"];
    let seen = manager.cli(list).await.unwrap().to_string();
    assert!(seen.contains("later") && !seen.contains("earlier"), "{seen}");
    assert!(server.cli(list).await.unwrap().to_string().contains("earlier"));
}
