//! Failures as an agent receives them: a code to branch on, and a sentence that says what to do.

use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Capability;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidArguments,
    ConsentRequired,
    ApprovalRequired,
    ApprovalDenied,
    Unauthorized,
    Forbidden,
    NotFound,
    Throttled,
    Timeout,
    OutcomeUnknown,
    EgressRefused,
    UpstreamError,
}

impl ErrorCode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidArguments => "invalid_arguments",
            Self::ConsentRequired => "consent_required",
            Self::ApprovalRequired => "approval_required",
            Self::ApprovalDenied => "approval_denied",
            Self::Unauthorized => "unauthorized",
            Self::Forbidden => "forbidden",
            Self::NotFound => "not_found",
            Self::Throttled => "throttled",
            Self::Timeout => "timeout",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::EgressRefused => "egress_refused",
            Self::UpstreamError => "upstream_error",
        }
    }

    /// The code for an upstream's failure when nothing but its status is understood.
    pub fn of_status(status: StatusCode) -> Self {
        match status {
            StatusCode::UNAUTHORIZED => Self::Unauthorized,
            StatusCode::FORBIDDEN => Self::Forbidden,
            StatusCode::NOT_FOUND | StatusCode::GONE => Self::NotFound,
            StatusCode::TOO_MANY_REQUESTS => Self::Throttled,
            StatusCode::REQUEST_TIMEOUT | StatusCode::GATEWAY_TIMEOUT => Self::Timeout,
            _ => Self::UpstreamError,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct ToolError {
    pub code: ErrorCode,
    pub message: String,
    /// Where a person consents or approves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The approval that the call waits for, or that was denied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<Box<str>>,
    /// Seconds to wait before trying again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
    /// What the client would have to declare for the tool to run.
    #[serde(skip)]
    pub missing_capability: Option<Capability>,
    /// No connection could be made to the service.
    #[serde(skip)]
    pub is_unreachable: bool,
    /// See [`Self::cut_at`].
    #[serde(skip)]
    pub longest_message: Option<u32>,
}

impl ToolError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            url: None,
            approval_id: None,
            retry_after: None,
            missing_capability: None,
            is_unreachable: false,
            longest_message: None,
        }
    }

    pub fn invalid_arguments(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidArguments, message)
    }

    pub fn upstream(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::UpstreamError, message)
    }

    pub fn unreachable(message: impl Into<String>) -> Self {
        Self { is_unreachable: true, ..Self::upstream(message) }
    }

    /// A write that may or may not have happened; `cause` says why that is not known.
    pub fn outcome_unknown(cause: impl std::fmt::Display) -> Self {
        let message = format!(
            "The request was sent, but its result is not known: {cause}. It may have taken \
             effect, so check with a read before asking for it again."
        );
        Self::new(ErrorCode::OutcomeUnknown, message)
    }

    /// For a message that ends with an upstream's own words, given whole. It is cut to `bytes` only
    /// once secrets have been masked, because a secret that is cut in two cannot be recognised.
    #[must_use]
    pub fn cut_at(self, bytes: usize) -> Self {
        Self { longest_message: bytes.try_into().ok(), ..self }
    }

    #[must_use]
    pub fn with_url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    #[must_use]
    pub fn with_approval(self, id: &str) -> Self {
        Self { approval_id: Some(id.into()), ..self }
    }

    #[must_use]
    pub fn with_retry_after(self, retry_after: Option<u64>) -> Self {
        Self { retry_after, ..self }
    }
}
