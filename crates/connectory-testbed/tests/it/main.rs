//! The testbed and the sample service, each tried against the other and against real servers.

mod agent;
mod browser;
mod gitea;
mod oauth;
mod postgres;
mod process;
mod recorder;
mod sample;
mod server;
