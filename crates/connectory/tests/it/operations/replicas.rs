//! Servers that share only PostgreSQL and the master key.

use std::sync::Arc;

use connectory_testbed::{Connectory, Database, eventually};
use futures_util::future::join_all;
use serde_json::json;
use tempfile::TempDir;

use super::service::{Service, document};
use super::{API, agent_at, launch, note, refusal, whoami};

async fn two_replicas() -> [Connectory; 2] {
    let first = launch().postgres().start().await;
    let second = first.replica().start().await;
    [first, second]
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn replicas_that_start_together_migrate_once() {
    let (database, keys) = (Arc::new(Database::fresh().await), TempDir::new().unwrap());
    let replica = launch().database(database.clone()).master_key_file(keys.path().join("key"));

    let replicas = join_all((0..3).map(|_| replica.clone().start())).await;

    let counts = "SELECT COUNT(*) FROM data_keys; SELECT COUNT(*) FROM users";
    assert_eq!(database.sql(counts).await, "1\n1");
    replicas[2].with_key(replicas[0].key()).rest().get("/api/v1/me").await.success();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_refresh_happens_once_and_an_approval_is_used_once() {
    let replicas = two_replicas().await;
    let (service, alice) = Service::with_alice(&replicas[0]).await;
    let agents = Vec::from_iter((0..12).map(|n| agent_at(&replicas[n % 2], &alice)));

    for round in 1..=3 {
        service.expire("alice");
        assert_eq!(join_all(agents.iter().map(whoami)).await, vec![json!("alice"); 12]);
        assert_eq!(service.refreshes(), round);
    }

    assert_eq!(agents[0].call("ask", note("a")).await.error_code(), "approval_required");
    replicas[1].approve_pending().await;
    let results = join_all(agents.iter().map(|agent| agent.call("ask", note("a")))).await;
    assert_eq!(results.iter().filter(|result| !result.is_error()).count(), 1);
    assert_eq!(service.recorder.requests("/api/ask").len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn changes_reach_a_replica_that_gets_no_notification() {
    let [first, second] = two_replicas().await;
    let (service, alice) = Service::with_alice(&first).await;
    let agent = agent_at(&second, &alice);
    assert_eq!(whoami(&agent).await, "alice");

    // Found first on this database's search path, it stands in for PostgreSQL's own.
    let silence = "CREATE FUNCTION public.pg_notify(text, text) RETURNS text AS 'SELECT $1' LANGUAGE sql;
         SELECT format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database()) \\gexec
         SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE datname = current_database() AND pid <> pg_backend_pid()";
    first.database().unwrap().sql(silence).await;

    let mut fewer = document(service.recorder.url());
    fewer["actions"] = json!(["me"]);
    first.update_connection("api", fewer).await;
    eventually(async || agent.tool_names().await == ["me"]).await;

    first.cli(["connection", "revoke", "api", "--user", "alice"]).await.unwrap();
    eventually(async || agent.call("me", json!({})).await.error()["code"] == "consent_required")
        .await;

    let keys = first.cli(["key", "list", "--user", "alice"]).await.unwrap();
    first.cli(["key", "revoke", keys[0]["id"].as_str().unwrap()]).await.unwrap();
    eventually(async || agent.request("tools/list", json!({})).await.status == 401).await;

    // A person is never behind at all.
    let bob = first.add_user("bob").await.account().await;
    let me = || second.with_key(bob.key()).rest().get("/api/v1/me");
    me().await.success();
    first.rest().delete("/api/v1/users/bob").await.success();
    assert_eq!(me().await.status, 401);
}

#[tokio::test]
async fn a_second_server_on_one_sqlite_directory_is_refused() {
    let first = launch().sqlite().start().await;
    let log = refusal(launch().sqlite().data_dir(first.data_dir())).await;
    assert!(log.contains("Another Connectory is already running"), "{log}");
    first.cli(["user", "list"]).await.unwrap();
}

#[tokio::test]
async fn a_nul_is_the_requests_fault_in_either_database() {
    let server = crate::start().await;
    for target in ["/api/v1/users/a%00", "/api/v1/audit?user=a%00", &API.replace("api", "%00")] {
        assert_eq!(server.rest().get(target).await.status, 400, "{target}");
    }
    let reply = server.rest().post("/api/v1/keys").json(&json!({"user": "a\0"})).await;
    assert!(reply.status.is_client_error(), "{reply}");
}
