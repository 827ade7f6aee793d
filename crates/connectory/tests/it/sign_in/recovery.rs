//! Getting back in when no admin can sign in.

use std::path::Path;

use connectory_testbed::{Connectory, Invocation, eventually};
use tempfile::TempDir;

use crate::{BINARY, start};

/// The CLI as it is run on the server's machine, with no URL or key.
fn on(data_dir: &Path, server: &Connectory, args: &[&str]) -> Invocation {
    let command = Invocation::new(BINARY).env("CONNECTORY_DATA_DIR", data_dir).args(args);
    match server.database() {
        Some(database) => command.env("CONNECTORY_DATABASE_URL", database.url()),
        None => command,
    }
}

#[tokio::test]
async fn the_master_key_makes_an_admin_beside_a_running_server_or_a_stopped_one() {
    let mut server = start().await;
    let data_dir = server.data_dir().to_owned();
    let alice = server.add_user("alice").await.browser().await;
    let bob = server.add_user_with_role("bob", "admin").await.account().await;
    assert_eq!(alice.open("/settings/users").await.status, 403);
    bob.cli(["user", "remove", "admin"]).await.unwrap();
    on(&data_dir, &server, &["user", "list"]).json().await.unwrap_err();

    on(&data_dir, &server, &["recover-admin", "alice"]).json().await.unwrap();
    eventually(async || alice.open("/settings/users").await.status == 200).await;

    server.stop().await;
    let link = on(&data_dir, &server, &["recover-admin", "carol"]).json().await.unwrap();
    server.restart().await;
    let carol = server.browser();
    carol.confirm(link["url"].as_str().unwrap()).await.success();
    carol.open("/settings/users").await.success();
    let audit = on(&data_dir, &server, &["audit", "list", "--kind", "change"]).json().await;
    assert_eq!(audit.unwrap().to_string().matches("admin.recover").count(), 2);
}

#[tokio::test]
async fn without_the_stores_own_master_key_nothing_is_made() {
    let (server, empty) = (start().await, TempDir::new().unwrap());
    let wrong = server.file("wrong.key", "0".repeat(64));

    let astray = on(empty.path(), &server, &["recover-admin", "eve"]).json().await.unwrap_err();
    let recover = ["recover-admin", "eve", "--master-key-file", &wrong];
    let refused = on(server.data_dir(), &server, &recover).json().await.unwrap_err();

    assert!(astray.contains("--data-dir") && refused.contains("not the one"), "{astray} {refused}");
    assert_eq!(empty.path().read_dir().unwrap().count(), 0);
    server.cli(["user", "show", "eve"]).await.unwrap_err();
}
