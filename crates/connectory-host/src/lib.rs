//! Runs local MCP servers, which speak over standard input and output, behind Streamable HTTP.
//!
//! A program must never have the powers of the process that holds the vault, and a manager must
//! never choose a command. So this is a process of its own, with a file that only its operator
//! writes. Each session gets its own confined program. That costs memory and a start for each user,
//! and means that no program holds two people's keys or data.
//!
//! ```text
//! Connectory → host (server, session) → supervisor → program (confined) → its children
//! ```

mod access;
mod config;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
mod message;
mod server;
mod session;
mod sessions;
mod variables;

use std::time::Duration;

pub use config::{Entry, Programs};
pub use launch::{LAUNCH_COMMAND, launch};
pub use server::Host;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Sessions at once, of all entries together.
    pub processes: usize,
    /// The bytes of one message, in either direction.
    pub line_bytes: usize,
    /// How long a program has to answer `initialize`.
    pub start: Duration,
    /// How long a session lasts without a request.
    pub idle: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    /// `place` is dotted, as in `mcpServers.git.args`.
    #[error("{place}: {problem}")]
    Config { place: String, problem: String },
    #[error(
        "Programs cannot be confined here ({0}), so none is run. Run the host in a Linux \
         container, on a kernel of 6.2 or later with Landlock."
    )]
    CannotConfine(String),
    #[error("Cannot make programs' homes in {} ({cause}).", folder.display())]
    Homes { folder: std::path::PathBuf, cause: std::io::Error },
}

impl HostError {
    fn at(place: &str, problem: impl std::fmt::Display) -> Self {
        Self::Config { place: place.to_owned(), problem: problem.to_string() }
    }
}
