//! Reports of a call's progress on their way to its agent. Like a reply, they show no secret.

use connectory_controls::shape::mask_error;
use connectory_toolkit::{Progress, ToolError};
use tokio::sync::mpsc::Sender;

use crate::grant::Access;

const LONGEST_MESSAGE: usize = 1024;

/// An agent that reads slowly misses reports, and never holds the call up.
pub(super) fn forward(mut report: Progress, access: &Access<'_>, agent: &Sender<Progress>) {
    report.message = report.message.map(|message| {
        let mut message =
            access.with_masks(|masks| mask_error(ToolError::upstream(message), masks)).message;
        if message.len() > LONGEST_MESSAGE {
            message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
            message.push_str(" [truncated]");
        }
        message
    });
    agent.try_send(report).ok();
}
