//! Running Connectory in production: replicas, outages, keys, backups, upgrades and observing.

mod backup;
mod crowding;
mod grant_address;
mod https;
mod keys;
mod network;
mod nginx;
mod observing;
mod outage;
mod replicas;
mod service;
mod shutdown;
mod soak;
mod upgrade;

use std::fs;
use std::path::Path;

use connectory_testbed::{Agent, Connectory, Launch, Person, eventually};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::launch;

/// The connection that every test here calls.
const API: &str = "/projects/default/connections/api/mcp";

fn agent_at(server: &Connectory, person: &Person) -> Agent {
    server.with_key(&person.agent_key).agent(API)
}

/// Whom the upstream takes the agent for.
async fn whoami(agent: &Agent) -> Value {
    agent.call("me", json!({})).await.json()["user"].take()
}

fn note(id: &str) -> Value {
    json!({"body": {"id": id}})
}

/// Gives what `/readyz` then says.
async fn until_readiness_is(server: &Connectory, status: u16) -> String {
    let mut said = String::new();
    eventually(async || {
        let reply = server.anonymous().get("/readyz").await;
        said = reply.body;
        reply.status == status
    })
    .await;
    said
}

/// A data directory as the manual says to restore one.
fn restored(database: impl AsRef<Path>, master_key: impl AsRef<Path>) -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::copy(database, directory.path().join("connectory.db")).unwrap();
    fs::copy(master_key, directory.path().join("master.key")).unwrap();
    directory
}

/// Why the server would not start.
async fn refusal(launch: Launch) -> String {
    launch.try_start().await.err().expect("the server started")
}
