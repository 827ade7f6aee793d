//! The record of every call, decision, consent and change of configuration.
//!
//! Whatever was sent or changed is in it. A change commits with its record, and a write is recorded
//! before it is sent. A read is recorded a moment after, in a batch, which trades the last 200 ms of
//! reads in a crash for calls that never wait for the disk.

mod activity;
mod batch;
mod health;
mod index;
mod log;
mod names;
mod query;
mod record;
mod refusals;
mod row;
mod writer;

pub use activity::ActivityHour;
pub(crate) use activity::forget_activity;
pub(crate) use health::sweep_failures_of_end_users;
pub(crate) use log::{AuditLog, Slot, recorded_in_time};
pub use query::{AuditEntry, AuditFilter, FAILED, LARGEST_AUDIT_PAGE};
pub(crate) use query::{outcome_of, sweep};
pub use record::Kind as AuditKind;
pub(crate) use record::Kind;
pub(crate) use record::{ASKED, OK, Record};
pub(crate) use row::insert_all;
