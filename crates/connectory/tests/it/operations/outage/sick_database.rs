//! A database that is there, and is silent, locked, read-only or unfit.

use std::cell::Cell;

use connectory_testbed::{Agent, Connectory, Invocation, PgBouncer, Postgres, eventually};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::relay::Relay;
use crate::operations::service::Service;
use crate::operations::{API, launch, note, refusal, until_readiness_is, whoami};

async fn until_a_write_works(agent: &Agent) {
    eventually(async || !agent.call("write", note("works")).await.is_error()).await;
}

fn written(service: &Service) -> Vec<Value> {
    service.recorder.requests("/api/write").iter().map(|it| it.json()["id"].take()).collect()
}

async fn audit(server: &Connectory, filters: &[&str]) -> Vec<Value> {
    let entries = server.cli([&["audit", "list"], filters].concat()).await.unwrap();
    serde_json::from_value(entries).unwrap()
}

async fn sqlite(server: &Connectory, script: &str) -> String {
    let file = server.data_dir().join("connectory.db");
    let sqlite =
        Invocation::new("sqlite3").args(["-cmd", ".timeout 10000", file.to_str().unwrap()]);
    sqlite.stdin(script).run().await.success().trim().to_owned()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_request_ends_and_writes_resume_after_silent_failovers() {
    let postgres = Postgres::start().await;
    let (relay, database) = Relay::to_new_database(&postgres).await;
    let server = launch().database(database).start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);

    for failover in 0..2 {
        let (calls, has_failed_over) = (Cell::new(0), Cell::new(false));
        let load = (0..12).map(async |worker| {
            while !has_failed_over.get() {
                let tool = ["ask", "write"][worker % 2];
                let id = format!("{failover}/{}", calls.replace(calls.get() + 1));
                agent.request("tools/call", json!({"name": tool, "arguments": note(&id)})).await;
            }
        });
        tokio::join!(join_all(load), async {
            eventually(async || calls.get() > 30).await;
            relay.fail_over();
            has_failed_over.set(true);
        });
        until_readiness_is(&server, 200).await;
        until_a_write_works(&agent).await;
        // Asking uses other connections, each of which must first be found dead.
        let ask = async || agent.call("ask", note("after")).await;
        eventually(async || ask().await.error_code() == "approval_required").await;
    }

    let recorded = audit(&server, &["--tool", "write", "--outcome", "ok", "--limit", "9999"]).await;
    assert_eq!(recorded.len(), written(&service).len());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_that_waits_for_a_lock_is_refused_and_never_sent() {
    let server = launch().postgres().start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let (agent, database) = (alice.agent(API), server.database().unwrap());
    agent.call("ask", note("gated")).await;
    server.approve_pending().await;

    let sleeper =
        "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    let hold = "BEGIN; UPDATE audit_head SET last_id = last_id;
                DO $$ BEGIN PERFORM pg_sleep(100); EXCEPTION WHEN query_canceled THEN END $$; COMMIT";
    tokio::join!(database.sql(hold), async {
        eventually(async || database.sql(&format!("SELECT count(*) {sleeper}")).await == "1").await;
        let late = [agent.call("write", note("late")), agent.call("ask", note("gated"))];
        for refused in join_all(late).await {
            assert!(refused.text().contains("database is busy"), "{}", refused.text());
        }
        assert_eq!(whoami(&agent).await, "alice");
        database.sql(&format!("SELECT pg_cancel_backend(pid) {sleeper}")).await;
    });

    until_a_write_works(&agent).await;
    assert_eq!(written(&service), ["works"]);
    assert_eq!(service.recorder.requests("/api/ask").len(), 0);
    assert!(audit(&server, &["--outcome", "outcome_unknown"]).await.is_empty());
    assert_eq!(agent.call("ask", note("gated")).await.json()["user"], "alice");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_read_only_database_is_not_ready() {
    let postgres = Postgres::start().await;
    let server = launch().database(postgres.create_database().await).start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    let set_read_only = async |value| {
        let setting = format!("ALTER SYSTEM SET default_transaction_read_only = {value}");
        server.database().unwrap().sql(&format!("{setting};\nSELECT pg_reload_conf()")).await
    };

    set_read_only("on").await;
    assert!(until_readiness_is(&server, 503).await.contains("read-only"));
    assert!(agent.call("write", note("a")).await.text().contains("read-only"));
    assert_eq!(whoami(&agent).await, "alice");

    set_read_only("off").await;
    until_readiness_is(&server, 200).await;
    assert_eq!(agent.call("write", note("a")).await.json()["user"], "alice");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_cannot_hold_every_script_is_refused() {
    let postgres = Postgres::start().await;
    let database = postgres.create_database_with("ENCODING 'LATIN1' TEMPLATE template0").await;
    let refusal = refusal(launch().database(database)).await;
    assert!(refusal.contains("LATIN1") && refusal.contains("UTF8"), "{refusal}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer"]
async fn pgbouncer_works_as_it_comes() {
    let postgres = Postgres::start().await;
    let pooler = PgBouncer::start(&postgres).await;
    let database = postgres.create_database().await.reached_at(pooler.address());
    let mut server = launch().database(database).start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    for id in ["before a restart", "after it, on the same sessions"] {
        agent.call("ask", note(id)).await;
        server.approve_pending().await;
        assert_eq!(agent.call("ask", note(id)).await.json()["user"], "alice");
        server.restart().await;
    }
}

#[tokio::test]
#[ignore = "needs sqlite3"]
async fn a_record_that_the_database_rejects_keeps_no_other_out() {
    let server = launch().sqlite().start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    let trigger = "CREATE TRIGGER picky BEFORE INSERT ON audit
                   WHEN NEW.detail LIKE '%poison%' OR NEW.action = 'a b' OR NEW.action = 'bane'
                   BEGIN SELECT RAISE(ABORT, 'not this one'); END";
    sqlite(&server, trigger).await;

    for name in ["a b", "bane"] {
        agent.request("tools/call", json!({"name": name})).await;
    }
    let calls = ["first", "poison", "last"].map(|id| agent.call("write", note(id)));
    let refused = Vec::from_iter(join_all(calls).await.iter().map(|it| it.is_error()));

    assert_eq!((refused, written(&service).len()), (vec![false, true, false], 2));
    assert_eq!(audit(&server, &["--tool", "write"]).await.len(), 3);
    assert_eq!(audit(&server, &["--outcome", "not_found"]).await[0]["action"], "a?b");
    until_readiness_is(&server, 200).await;
}

#[tokio::test]
#[ignore = "needs sqlite3"]
async fn records_are_found_by_time_after_the_clock_was_ahead() {
    let server = launch().sqlite().start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    sqlite(&server, "UPDATE audit_head SET written_at = written_at + 86400000").await;

    let since = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(1);
    agent.call("write", note("a")).await.json();
    let [since, until] =
        [since, since + jiff::SignedDuration::from_hours(1)].map(|it| it.to_string());

    let filters = ["--tool", "write", "--since", &since, "--until", &until];
    assert_eq!(audit(&server, &filters).await.len(), 1);
}

#[tokio::test]
#[ignore = "needs sqlite3"]
async fn retention_deletes_a_long_history_in_many_commits() {
    let mut server = launch().sqlite().start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    agent.call("ask", note("recent")).await;
    server.stop().await;
    // A commit that deleted them all at once would never reach the one that cannot go.
    let history =
        "WITH RECURSIVE old(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM old WHERE n < 9000)
        INSERT INTO approvals (id, project, connection_id, user_name, fingerprint, terms, state,
                               created_at, expires_at, call)
        SELECT n, 'default', '', 'alice', n, '', 'used', n, n, '{}' FROM old;
        CREATE TRIGGER last BEFORE DELETE ON approvals WHEN OLD.id = '9000'
        BEGIN SELECT RAISE(ABORT, 'the last of the old approvals'); END";
    sqlite(&server, history).await;

    server.restart_with(|launch| launch.args(["--audit-retention", "90d"])).await.unwrap();
    server.process().line_after("the last of the old approvals").await.unwrap();

    let left: usize = sqlite(&server, "SELECT count(*) FROM approvals").await.parse().unwrap();
    assert!((2..2100).contains(&left), "{left} are left");
    assert_eq!(server.approvals().await.len(), 1);
}
