//! Read-first Azure tools for agents: seven reads, a tag and a restart.
//!
//! Nothing here can create or destroy infrastructure, and the only credential is the one that the
//! caller supplies. [`Toolkit`] runs the tools on their own, as `examples/on_call.rs` shows.
//! [`Azure`] hands them to a host that enforces approval itself.

mod activity;
mod api_version;
mod arguments;
mod arm;
mod call;
mod cloud;
mod confinement;
mod connector;
mod failure;
mod fit;
mod inventory;
mod kql;
mod logs;
mod metrics;
mod operation;
mod progress;
mod resource;
mod resource_id;
mod restart;
mod secrets;
mod series;
mod tag;
mod thinning;
mod toolkit;
mod window;

pub use arm::Arm;
pub use cloud::{ConfigError, auth};
pub use connector::Azure;
pub use resource_id::{IdError, ResourceId};
pub use toolkit::{Approval, Approver, Decision, Toolkit, ToolkitBuilder};
