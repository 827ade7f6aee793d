//! Connectory turns an API definition into a managed MCP server.
//!
//! This crate only translates: HTTP, MCP, pages and the command line each end in a call to
//! `connectory-namespace`, which holds the logic and checks every permission.

mod api;
mod app;
mod authorize;
mod body;
mod cli;
mod data_dir;
mod demo;
mod download;
mod foundry;
mod host;
mod mcp;
mod portal;
mod request;
mod schema;
mod serve;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The host starts each program through this same binary.
    if std::env::args_os().nth(1).is_some_and(|it| it == connectory_host::LAUNCH_COMMAND) {
        return connectory_host::launch();
    }
    cli::run()
}
