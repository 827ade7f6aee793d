//! A database that goes away, and a disk that fills.

pub(super) mod relay;
mod sick_database;

use std::{fs, io};

use connectory_testbed::{Invocation, Postgres, eventually};
use serde_json::json;
use tempfile::TempDir;

use super::service::{Service, add_consenting};
use super::{API, launch, note, until_readiness_is, whoami};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_outage_stops_writes_then_reads_and_loses_no_refresh() {
    let mut postgres = Postgres::start().await;
    let server = launch().database(postgres.create_database().await).start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let (bob, carol) =
        (add_consenting(&server, "bob").await, add_consenting(&server, "carol").await);
    let [alice, bob, carol] = [alice, bob, carol].map(|person| person.agent(API));
    for agent in [&alice, &bob, &carol] {
        whoami(agent).await;
    }

    let gate = service.hold_next_tokens();
    service.expire("bob");
    let refreshing = tokio::spawn({
        let bob = bob.clone();
        async move { bob.call("me", json!({})).await }
    });
    eventually(async || service.refreshes() == 1).await;
    postgres.stop().await;
    gate.open();
    until_readiness_is(&server, 503).await;

    server.anonymous().get("/healthz").await.success();
    assert_eq!(whoami(&alice).await, "alice");
    assert!(alice.call("write", note("a")).await.text().contains("database"));
    assert_eq!(service.recorder.requests("/api/write").len(), 0);
    service.expire("carol");
    assert!(carol.call("me", json!({})).await.text().contains("database"));
    assert!(server.cli(["user", "add", "dave"]).await.unwrap_err().contains("database"));
    assert_eq!(service.refreshes(), 1);
    eventually(async || alice.request("tools/list", json!({})).await.status == 503).await;

    postgres.restart().await;
    until_readiness_is(&server, 200).await;
    refreshing.await.unwrap();
    service.expire("bob");
    assert_eq!([whoami(&bob).await, whoami(&carol).await], ["bob", "carol"]);
    assert_eq!(alice.call("write", note("a")).await.json()["user"], "alice");
    let reads = server.cli(["audit", "list", "--user", "alice", "--tool", "me", "--outcome", "ok"]);
    assert_eq!(reads.await.unwrap().as_array().unwrap().len(), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_server_stops_during_an_outage_and_says_what_it_could_not_write() {
    let mut postgres = Postgres::start().await;
    let mut server = launch().database(postgres.create_database().await).start().await;
    let agent = Service::with_alice(&server).await.1.agent(API);
    agent.tools().await;
    postgres.stop().await;
    until_readiness_is(&server, 503).await;
    agent.call("write", note("a")).await;

    assert!(server.stop().await.success());
    assert!(server.logs().contains("could not be written before the stop"));
}

#[tokio::test]
#[ignore = "needs sqlite3, and Linux's user namespaces to mount a small disk"]
async fn a_full_disk_refuses_writes_and_corrupts_nothing() {
    let disk = TempDir::new().unwrap();
    let path = disk.path().to_str().unwrap();
    let mount = "mount -t tmpfs -o size=16m tmpfs \"$0\" && exec \"$@\"";
    let launch = launch().sqlite().under(["unshare", "-rm", "sh", "-c", mount, path]);
    let mut server = launch.args(["--database-url", &format!("sqlite://{path}/db")]).start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);

    let ballast = format!("/proc/{}/root{path}/ballast", server.process().id());
    let mut file = fs::File::create(&ballast).unwrap();
    let filled = io::copy(&mut io::Read::take(io::repeat(0), 32 << 20), &mut file);
    assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
    // The journal has room of its own, which is used up first.
    let mut sent = 0;
    while !agent.call("write", note(&"a".repeat(8000))).await.is_error() {
        sent += 1;
    }

    assert_eq!(service.recorder.requests("/api/write").len(), sent);
    let mut users = (0..).map(|n| format!("user{n}"));
    let refusal = loop {
        if let Err(refusal) = server.cli(["user", "add", &users.next().unwrap()]).await {
            break refusal;
        }
    };
    assert!(refusal.contains("disk") && refusal.contains("full"), "{refusal}");
    assert_eq!(whoami(&agent).await, "alice");
    assert!(until_readiness_is(&server, 503).await.contains("full"));

    file.set_len(0).unwrap();
    until_readiness_is(&server, 200).await;
    service.expire("alice");
    assert_eq!(agent.call("write", note("b")).await.json()["user"], "alice");
    let writes = ["audit", "list", "--tool", "write", "--outcome", "ok", "--limit", "10000"];
    assert_eq!(server.cli(writes).await.unwrap().as_array().unwrap().len(), sent + 1);
    let copy = format!("{path}/copy.db");
    server.cli(["backup", &copy]).await.unwrap();
    let check = Invocation::new("sqlite3").args([&copy, "PRAGMA integrity_check"]);
    assert_eq!(check.run().await.success(), "ok\n");
}
