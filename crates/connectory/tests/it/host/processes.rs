//! When programs start and end, and what their callers are told.

use connectory_testbed::eventually;
use serde_json::json;

use super::{Hosted, program, run, wait_until_gone};

/// Prints the program's id, and that of a grandchild which has left its group and its parent.
const DAEMON: &str = "echo $$; setsid sh -c 'sleep 600 >/dev/null 2>&1 & echo $!'";

#[tokio::test]
async fn nothing_outlives_a_host_that_is_killed() {
    let mut host = Hosted::start(json!({"own": program(json!({}))}), &[]).await;
    let pids = run(&host.agent("own").await, DAEMON).await;
    assert_eq!(pids.split(' ').count(), 2, "{pids}");
    host.process.kill().await;
    for pid in pids.split(' ') {
        wait_until_gone(pid).await;
    }
    eventually(async || host.homes().is_empty()).await;
}

#[tokio::test]
async fn an_idle_program_ends_with_its_children_and_starts_again_on_demand() {
    let host = Hosted::start(json!({"own": program(json!({}))}), &["--idle-timeout", "2s"]).await;
    let agent = host.agent("own").await;
    for pid in run(&agent, DAEMON).await.split(' ') {
        wait_until_gone(pid).await;
    }
    assert_eq!(run(&agent, "echo again").await, "again");
}

#[tokio::test]
async fn a_crash_fails_its_own_call_once_and_says_why_without_a_secret() {
    let notes = tempfile::tempdir().unwrap();
    let entry = program(json!({"env": {"KEY": "a-secret-value"}, "paths": [notes.path()]}));
    let host = Hosted::start(json!({ "own": entry }), &[]).await;
    let url = host.connect("own", "--require-approval never").await.unwrap();
    let alice = host.server.add_user("alice").await.agent(&url);
    let bob = host.server.add_user("bob").await.agent(&url);
    let bobs = run(&bob, "echo $$").await;

    let runs = notes.path().join("runs");
    let script = format!("echo ran >>{}; echo cannot use $KEY >&2; echo crash", runs.display());
    let crashed = alice.call("run", json!({ "script": script })).await;
    assert_eq!(crashed.error_code(), "outcome_unknown");
    for phrase in ["exit status: 3", "cannot use REDACTED", "`paths`", "network"] {
        assert!(crashed.text().contains(phrase), "{crashed:?}");
    }
    assert_eq!(run(&alice, "echo again").await, "again");
    assert_eq!(run(&bob, "echo $$").await, bobs);
    assert_eq!(std::fs::read_to_string(runs).unwrap(), "ran\n");
}

#[tokio::test]
async fn each_limit_is_named_when_it_is_met() {
    let entries = json!({"own": program(json!({})), "slow": {"command": "sleep", "args": [600]}});
    let slow = Hosted::start(entries.clone(), &["--start-timeout", "1s"]).await;
    assert!(slow.connect("slow", "").await.unwrap_err().contains("within the limit of 1 s"));

    let host = Hosted::start(entries, &["--max-processes", "1", "--max-line-bytes", "1000"]).await;
    let alice = host.agent("own").await;
    assert_eq!(run(&alice, "echo one").await, "one");
    let url = format!("{}/projects/default/connections/own/mcp", host.server.url());
    let bob = host.server.add_user("bob").await.agent(&url);
    assert!(run(&bob, "echo two").await.contains("limit of 1 processes"));
    assert!(run(&alice, "seq 1000").await.contains("past the limit of 1000 bytes"));
    assert_eq!(run(&bob, "echo two").await, "two");
}

#[tokio::test]
async fn a_stranger_starts_nothing() {
    let host = Hosted::start(json!({"own": program(json!({}))}), &[]).await;
    let endpoint = format!("{}/own/mcp", host.url);
    let document = json!({"connector": "mcp", "base_url": endpoint, "actions": ["*"], "auth": {"kind": "bearer"}, "secrets": {"token": "another-token"}});
    let refusal = host.server.save(["connection", "create", "own"], document).await;
    assert!(refusal.unwrap_err().contains("401"));
    assert!(host.homes().is_empty());
}
