//! A copy taken under load, restored elsewhere.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use connectory_testbed::{Connectory, Database, Person};
use futures_util::future::join_all;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::service::{Service, add_consenting};
use super::{API, agent_at, launch, note, restored, whoami};

async fn under_load<T>(people: &[Person], work: impl Future<Output = T>) -> T {
    let done = CancellationToken::new();
    let calling = join_all(people.iter().map(|person| async {
        let agent = person.agent(API);
        while !done.is_cancelled() {
            assert_eq!(agent.call("write", note("a")).await.json()["user"], whoami(&agent).await);
        }
    }));
    let working = async {
        let _done = done.clone().drop_guard();
        work.await
    };
    tokio::join!(calling, working).1
}

async fn assert_nobody_consents_again(server: &Connectory, service: &Service, people: &[Person]) {
    for person in people {
        service.expire(&person.name);
        assert_eq!(whoami(&agent_at(server, person)).await, person.name);
    }
}

#[tokio::test]
async fn a_backup_under_load_is_restored_elsewhere() {
    let server = launch().sqlite().start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let people = [alice, add_consenting(&server, "bob").await];
    let directory = TempDir::new().unwrap();
    let file = directory.path().join("copy.db");
    let backup = || server.command(["backup"]).args([&file]).run();

    let said = under_load(&people, backup()).await.success();

    assert!(said.contains("master key") && said.contains("must be kept too"), "{said}");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(backup().await.stderr.contains("exists"));
    assert!(!server.data_dir().join("connectory.db.copying").exists());
    let elsewhere = restored(&file, server.data_dir().join("master.key"));
    let server = launch().sqlite().data_dir(elsewhere.path()).start().await;
    assert_nobody_consents_again(&server, &service, &people).await;
    server.cli(["vault", "rotate"]).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_pg_dump_under_load_is_restored_elsewhere() {
    let server = launch().postgres().start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let people = [alice, add_consenting(&server, "bob").await];
    assert!(server.cli(["backup"]).await.unwrap_err().contains("pg_dump"));

    let dump = under_load(&people, server.database().unwrap().dump()).await;

    let elsewhere = Database::fresh().await;
    elsewhere.sql(&dump).await;
    let server = server.replica().database(elsewhere).start().await;
    assert_nobody_consents_again(&server, &service, &people).await;
    server.cli(["vault", "rotate"]).await.unwrap();
}
