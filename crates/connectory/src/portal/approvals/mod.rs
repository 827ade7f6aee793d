//! The inbox, and the pages at which a person decides one call or a group of like ones.
//!
//! No page that follows a decision has a button that decides where the last one stood, since a
//! slow second click would land on it.

mod arguments;
mod call;
mod group;
mod inbox;

use axum::Router;
use axum::routing::{get, post};
use connectory_namespace::{Approval, ApprovalState, Decision, Error, Namespace, Result};
use connectory_toolkit::ErrorCode;

pub(super) use self::arguments::glimpse;

/// How an approval stands, as a page says it.
struct Progress {
    tone: &'static str,
    title: &'static str,
    meaning: &'static str,
}

pub(super) fn router() -> Router<Namespace> {
    Router::new()
        .route("/approvals", get(inbox::show))
        .route("/approvals/{name}", get(call::show).post(call::decide))
        .route("/approvals/{name}/files/{position}", get(call::download_file))
        .route("/approvals/{name}/group", get(group::show).post(group::decide))
        .route("/approvals/{name}/standing", post(inbox::end_standing))
}

fn decision(pressed: &str) -> Result<Decision> {
    match pressed {
        "approve" => Ok(Decision::Approve),
        "deny" => Ok(Decision::Deny),
        _ => Err(Error::invalid("Press Approve or Deny.")),
    }
}

fn progress(approval: &Approval) -> Progress {
    let (tone, title, meaning) = match (approval.state, approval.outcome.as_deref()) {
        (ApprovalState::Pending, _) => {
            ("waiting", "Pending", "Nothing is sent until someone says yes.")
        }
        (ApprovalState::Approved, _) => {
            ("good", "Approved", "The agent may now make this exact call, once.")
        }
        (ApprovalState::Denied, _) => {
            ("bad", "Denied", "Nothing was sent, and the agent is told so.")
        }
        (ApprovalState::Expired, _) => {
            ("idle", "Expired", "Nothing was sent. The agent has to ask again.")
        }
        (ApprovalState::Used, None) => ("waiting", "Sent", "No answer to the call is known yet."),
        (ApprovalState::Used, Some("ok")) => ("good", "Used", "The agent has made the call."),
        (ApprovalState::Used, Some(outcome)) if outcome == ErrorCode::OutcomeUnknown.as_str() => (
            "waiting",
            "Outcome unknown",
            "The call was sent and not answered, so it may have taken effect.",
        ),
        (ApprovalState::Used, Some(_)) => {
            ("bad", "Tried and failed", "The yes is used up, so another try has to ask again.")
        }
    };
    Progress { tone, title, meaning }
}
