//! The record of every call, decision, consent and change of configuration.

mod activity;
mod log;
mod query;
mod record;
mod row;

pub use activity::ActivityHour;
pub(crate) use log::{AuditLog, Slot};
pub use query::{AuditEntry, AuditFilter, LARGEST_AUDIT_PAGE};
pub(crate) use query::{outcome_of, sweep};
pub use record::Kind as AuditKind;
pub(crate) use record::Kind;
pub(crate) use record::{OK, Record};
pub(crate) use row::insert_all;
