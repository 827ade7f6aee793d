//! Approvals: a person's yes or no to one exact call, and the ways to give many at once.
//!
//! `gate` is where a call waits, `decision` where a person answers, and `standing` what lets one
//! answer cover like calls. Every change goes through `writer`, which applies a replica's changes
//! one after another and commits them together with their audit records and events. That makes
//! each check and its write one step on every replica, without the lock that edits take. The price
//! is that a change waits for the commit before its own.

mod attempt;
mod content;
mod decision;
mod expiry;
mod file;
mod gate;
mod list;
mod request;
mod rule_limit;
mod shown_request;
mod standing;
mod variation;
mod view;
mod waiting;
mod webhook;
mod writer;

pub(crate) use self::attempt::CallAttempt;
pub use self::decision::{Decision, Decisions, RefusedDecision};
pub(crate) use self::expiry::{
    disown_all, forget_app, forget_end_user, forget_project, void_for_connection, void_for_grant,
    void_for_member, void_for_user,
};
pub use self::file::AttachedFile;
pub(crate) use self::gate::{Gate, GatedCall, SpentApproval};
pub use self::list::{ApprovalFilter, ApprovalGroup, PENDING_PAGE};
pub use self::shown_request::ShownRequest;
pub use self::standing::{StandingApproval, StandingTerms};
pub use self::view::{Approval, ApprovalState, AskedCall};
pub(crate) use self::waiting::ApprovalProgress;
pub(crate) use self::webhook::announce_consent;
pub use self::webhook::{EventKind, Webhook, WebhookDocument};
pub(crate) use self::writer::ApprovalWriter;
