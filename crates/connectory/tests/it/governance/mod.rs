//! Approvals, pins, trimmed replies, limits and the audit.

mod approvals;
mod approvers;
mod audit;
mod crashes;
mod dodges;
mod events;
mod failures;
mod pins;
mod replies;
mod rules;
pub(crate) mod shop;
mod volume;
