//! Connectory as its users meet it: the real binary, through MCP, the CLI, REST and a browser.

mod apps;
mod azure;
mod catalog;
mod clients;
mod configuration;
mod connections;
mod databases;
mod files;
mod foundry;
mod governance;
mod graphql;
#[cfg(target_os = "linux")]
mod host;
mod manual;
mod operations;
mod portal;
mod remote;
mod server;
mod services;
mod sign_in;
mod story;
mod toolboxes;

use connectory_testbed::{Connectory, Launch};

const BINARY: &str = env!("CARGO_BIN_EXE_connectory");

fn launch() -> Launch {
    Connectory::launch(BINARY)
}

async fn start() -> Connectory {
    Connectory::start(BINARY).await
}
