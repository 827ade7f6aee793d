use connectory_testbed::{Answer, Connectory, Recorder};

const LEAKY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/leaky-server.sh");

#[tokio::test]
async fn a_leak_is_found_wherever_it_is() {
    let mut server = Connectory::launch(LEAKY).sqlite().args(["first-start"]).start().await;
    let elsewhere = Recorder::start().await;
    elsewhere.always("*", Answer::text("in-reply").header("x-leak", "in-header"));
    server.browser().open(elsewhere.url()).await;
    assert_eq!(server.with_key("in-output").cli(["echo"]).await.unwrap()["token"], "in-output");
    let alice = server.add_user("alice").await;
    server.kill().await;
    server.restart().await;

    for secret in ["on-disk", "in-log", "in-audit", "in-reply", "in-header", "in-output"] {
        assert_eq!(server.leaks([secret]).await.len(), 1, "{secret}");
    }
    assert_eq!(server.leaks([alice.agent_key]).await, [""; 0]);
    assert_eq!(server.logs().matches("first-start").count(), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_replica_shares_the_database_and_the_master_key() {
    let first = Connectory::launch(LEAKY).postgres().start().await;
    let second = tokio::spawn(first.replica().start()).await.unwrap();
    let (database, master_key) = (first.database().unwrap(), first.data_dir().join("master.key"));
    let shared = format!("{} --master-key-file {}", database.url(), master_key.display());
    assert!(second.logs().contains(&shared), "{}", second.logs());
    assert_ne!(first.data_dir(), second.data_dir());

    database.sql("CREATE TABLE grants AS SELECT 'as-bytes'::bytea").await;
    assert_eq!(second.leaks(["as-bytes"]).await, ["as-bytes is in the database"]);
}
