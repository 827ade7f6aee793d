//! Real servers and a scripted browser for Connectory's tests and benchmarks.
//!
//! Everything listens and dials on loopback only, and is stopped when dropped. A step that a test
//! merely relies on panics when it fails, with what the other side said; a step whose failure a
//! test may expect returns a `Result`.

mod account;
mod agent;
mod answer;
mod browser;
mod client;
mod command;
mod form;
mod gitea;
mod launch;
mod person;
mod port;
mod postgres;
mod process;
mod recorder;
mod server;
mod sql_server;
mod toy;
mod transcript;
mod wait;

pub use connectory_sample::{CLIENT_ID as SAMPLE_CLIENT_ID, Sample};

pub use crate::account::{Account, Endpoint};
pub use crate::agent::{Agent, Revision, ToolResult};
pub use crate::answer::{Answer, Gate};
pub use crate::browser::Browser;
pub use crate::client::{Client, Reply, Request};
pub use crate::command::{Invocation, Output};
pub use crate::form::Form;
pub use crate::gitea::{Gitea, GiteaUser, OauthClient};
pub use crate::launch::Launch;
pub use crate::person::Person;
pub use crate::port::Port;
pub use crate::postgres::{Database, PgBouncer, Postgres};
pub use crate::process::{Process, installed};
pub use crate::recorder::{Recorded, Recorder};
pub use crate::server::Connectory;
pub use crate::sql_server::{Engine, Shop, SqlServer};
pub use crate::toy::Toy;
pub use crate::wait::eventually;
