//! How far a long call has come, for an agent that asked to be told.

use serde::{Deserialize, Serialize};

/// Its members are those of MCP's `notifications/progress`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub progress: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Takes each report without waiting, and may drop it.
pub type ProgressSink<'a> = &'a (dyn Fn(Progress) + Sync);
