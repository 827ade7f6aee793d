//! `vault rotate` and `vault rekey`.

use std::fs;

use connectory_testbed::{Account, Process, eventually};
use serde_json::{Value, json};

use super::service::{CLIENT_SECRET, Service, document};
use super::{API, agent_at, launch, refusal, whoami};
use crate::start;

/// Each data key's version, and how many secrets it seals.
async fn data_keys(server: &Account) -> Value {
    let keys = server.rest().get("/api/v1/vault/keys").await.success().json();
    keys.as_array().unwrap().iter().map(|key| json!([key["version"], key["secrets"]])).collect()
}

#[tokio::test]
async fn a_rotation_keeps_the_tokens_of_a_refresh_that_it_overtakes() {
    let mut server = start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let agent = alice.agent(API);
    let gate = service.hold_next_tokens();
    service.expire("alice");

    let rotating = async {
        eventually(async || service.refreshes() == 1).await;
        let rotated = server.cli(["vault", "rotate"]).await.unwrap();
        gate.open();
        rotated
    };
    let (user, rotated) = tokio::join!(whoami(&agent), rotating);

    assert_eq!((user, rotated), (json!("alice"), json!({"version": 2, "resealed": 2})));
    assert_eq!(data_keys(&server).await, json!([[2, 2]]));
    server.restart().await;
    service.expire("alice");
    assert_eq!(whoami(&agent).await, "alice");
    assert_eq!(server.leaks([CLIENT_SECRET, "access.alice", "refresh.alice"]).await, [""; 0]);
}

#[tokio::test]
async fn a_rotation_finishes_by_itself_after_a_crash() {
    let mut server = start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let rest = server.rest();
    // More than one batch.
    for n in 0..210 {
        let named = json!({"name": format!("c{n}"), "document": document(service.recorder.url())});
        rest.post("/api/v1/projects/default/connections").json(&named).await.success();
    }

    let _rotating = Process::spawn(&mut server.command(["vault", "rotate"]).into_command());
    eventually(async || data_keys(&server).await != json!([[1, 212]])).await;
    server.kill().await;
    server.restart().await;

    assert_eq!(whoami(&alice.agent(API)).await, "alice");
    eventually(async || data_keys(&server).await == json!([[2, 212]])).await;
    assert_eq!(server.cli(["vault", "rotate"]).await.unwrap()["resealed"], 212);
}

#[tokio::test]
async fn a_rekey_leaves_the_right_key_on_disk_at_every_step() {
    let mut server = start().await;
    let (_service, alice) = Service::with_alice(&server).await;
    let (file, next) =
        (server.data_dir().join("master.key"), server.data_dir().join("master.key.new"));
    let old = fs::read_to_string(&file).unwrap();

    let rekeyed = server.cli(["vault", "rekey"]).await.unwrap();
    let new = fs::read_to_string(&file).unwrap();
    assert_ne!(new, old);
    assert_eq!(fs::read_to_string(rekeyed["old_key_file"].as_str().unwrap()).unwrap(), old);
    server.cli(["vault", "rotate"]).await.unwrap();

    // What a crash leaves: before the commit, after it, and between the two renames.
    let unused = "0".repeat(64);
    for (in_file, in_next) in [(Some(&new), &unused), (Some(&old), &new), (None, &new)] {
        server.stop().await;
        in_file.map_or_else(|| fs::remove_file(&file), |key| fs::write(&file, key)).unwrap();
        fs::write(&next, in_next).unwrap();
        server.restart().await;
        assert_eq!(whoami(&alice.agent(API)).await, "alice");
        assert_eq!(fs::read_to_string(&file).unwrap(), new);
    }

    fs::write(&file, old).unwrap();
    let log = server.restart_with(|launch| launch).await.unwrap_err();
    assert!(log.contains("not the one that sealed this store"), "{log}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_replica_without_the_new_master_key_harms_nothing_and_recovers_when_given_it() {
    let first = launch().postgres().start().await;
    let (service, alice) = Service::with_alice(&first).await;
    let master_key = || fs::read(first.data_dir().join("master.key")).unwrap();
    let copy = first.file("master.key", master_key());
    let second = first.replica().master_key_file(&copy).start().await;
    let agent = agent_at(&second, &alice);

    first.cli(["vault", "rekey"]).await.unwrap();
    service.expire("alice");
    assert_eq!(whoami(&agent).await, "alice");
    assert!(second.cli(["vault", "rotate"]).await.unwrap_err().contains("master key"));
    assert!(refusal(first.replica().master_key_file(&copy)).await.contains("master key"));

    first.cli(["vault", "rotate"]).await.unwrap();
    eventually(async || second.anonymous().get("/readyz").await.status == 503).await;
    fs::write(format!("{copy}.new"), master_key()).unwrap();
    eventually(async || second.anonymous().get("/readyz").await.status == 200).await;
    service.expire("alice");
    assert_eq!(whoami(&agent).await, "alice");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_damaged_secret_is_named_and_keeps_its_data_key() {
    let server = launch().postgres().start().await;
    let _service = Service::with_alice(&server).await;
    server.database().unwrap().sql("UPDATE grants SET sealed = sealed || 'x'::bytea").await;

    let refusal = server.cli(["vault", "rotate"]).await.unwrap_err();

    assert!(refusal.contains("grants/") && refusal.contains("/alice"), "{refusal}");
    assert_eq!(data_keys(&server).await, json!([[1, 1], [2, 1]]));
}

#[tokio::test]
async fn only_an_admin_looks_after_the_server() {
    let server = start().await;
    let manager = server.add_user_with_role("mona", "manager").await.account().await.rest();
    for path in ["vault/rotate", "vault/rekey", "backup"] {
        assert_eq!(manager.post(&format!("/api/v1/{path}")).await.status, 403, "{path}");
    }
    for path in ["/api/v1/vault/keys", "/metrics"] {
        assert_eq!(manager.get(path).await.status, 403, "{path}");
        assert_eq!(server.anonymous().get(path).await.status, 401, "{path}");
    }
}
