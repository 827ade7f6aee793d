//! Stores of other formats.
//!
//! `tests/stores/` has a populated store of each format, which every later version must open. Its
//! secrets open nothing but the mock service here. `CONNECTORY_TEST_WRITE_STORE=1` writes that of
//! the present format, and must never be used on one that has been released.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::{env, fs, io};

use connectory_testbed::{Invocation, Launch};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

use super::network::Proxy;
use super::service::{Service, add_consenting, connect};
use super::{API, launch, note, refusal, restored, whoami};

const PRESENT_FORMAT: u32 = 3;
/// Grants are bound to an origin, so the store needs a fixed one. The proxy stands in for it.
const UPSTREAM: &str = "http://127.0.0.1:7421";

async fn write_store(launch: Launch, to: &Path) {
    let server = launch.args(["--approval-lifetime", "36500d"]).start().await;
    connect(&server, UPSTREAM).await;
    let alice = add_consenting(&server, "alice").await;
    server.create_toolbox("box", json!({"connections": [{"name": "api"}]})).await;
    let agent = alice.agent(API);
    agent.call("write", note("written")).await.json();
    agent.call("ask", note("approved")).await;
    server.approve_pending().await;
    agent.call("ask", note("pending")).await;

    let directory = TempDir::new().unwrap();
    let saved = server.command(["backup"]).args([directory.path()]).json().await.unwrap();
    let copy = fs::File::open(saved["file"].as_str().unwrap()).unwrap();
    fs::create_dir_all(to).unwrap();
    let mut packed = fs::File::create(to.join("connectory.db.gz")).unwrap();
    io::copy(&mut GzEncoder::new(copy, Compression::best()), &mut packed).unwrap();
    fs::write(to.join("master.key"), fs::read(server.data_dir().join("master.key")).unwrap())
        .unwrap();
    fs::write(to.join("alice.key"), &alice.agent_key).unwrap();
}

#[tokio::test]
async fn a_store_of_every_format_opens_with_all_that_it_held() {
    for format in 1..=PRESENT_FORMAT {
        check_store(format).await;
    }
}

async fn check_store(format: u32) {
    let (store, service) =
        (&Path::new("tests/stores").join(format.to_string()), Service::start().await);
    let proxy = Proxy::to(&service.recorder).await;
    let launch = launch().sqlite().args(["--proxy", &proxy.url]);
    if format == PRESENT_FORMAT && env::var_os("CONNECTORY_TEST_WRITE_STORE").is_some() {
        write_store(launch.clone(), store).await;
    }
    let mut database = NamedTempFile::new().unwrap();
    let packed = fs::File::open(store.join("connectory.db.gz")).unwrap();
    io::copy(&mut GzDecoder::new(packed), &mut database).unwrap();
    let directory = restored(&database, store.join("master.key"));

    let server = launch.data_dir(directory.path()).start().await;

    let writes = server.cli(["audit", "list", "--tool", "write"]).await.unwrap();
    assert_eq!([&writes[0]["user"], &writes[0]["outcome"]], ["alice", "ok"]);
    let alice = server.with_key(fs::read_to_string(store.join("alice.key")).unwrap().trim());
    let (agent, toolbox) = (alice.agent(API), alice.agent("/projects/default/toolboxes/box/mcp"));
    service.expire("alice");
    assert_eq!(whoami(&agent).await, "alice");
    assert_eq!(toolbox.call("api_me", json!({})).await.json()["user"], "alice");
    assert_eq!(agent.call("ask", note("approved")).await.json()["user"], "alice");
    server.approve_pending().await;
    assert_eq!(agent.call("ask", note("pending")).await.json()["user"], "alice");
}

fn files_in(directory: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

#[tokio::test]
#[ignore = "needs sqlite3"]
async fn a_newer_sqlite_store_is_refused_and_left_untouched() {
    let mut server = launch().sqlite().start().await;
    server.stop().await;
    // As a server leaves it, and as a backup is.
    for journal in ["WAL", "DELETE"] {
        let newer = format!("PRAGMA journal_mode = {journal}; REPLACE INTO format VALUES (999)");
        let sqlite = Invocation::new("sqlite3").args([server.data_dir().join("connectory.db")]);
        sqlite.args([newer]).run().await.success();
        let before = files_in(server.data_dir());

        let log = refusal(launch().sqlite().data_dir(server.data_dir())).await;

        assert!(log.contains("format 999") && log.contains("newer Connectory"), "{log}");
        assert!(files_in(server.data_dir()) == before, "the files changed");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_newer_postgres_store_is_refused_and_left_untouched() {
    let mut server = launch().postgres().start().await;
    server.stop().await;
    let database = server.database().unwrap();
    database.sql("INSERT INTO format VALUES (999)").await;
    // Each dump has a random word on its lines of `\restrict`.
    let contents = async || {
        let dump = database.dump().await;
        String::from_iter(dump.lines().filter(|line| !line.starts_with('\\')))
    };
    let before = contents().await;

    assert!(refusal(server.replica()).await.contains("format 999"));
    assert!(contents().await == before, "the database changed");
}
