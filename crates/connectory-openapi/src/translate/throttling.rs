//! `x-throttled-when`: how a service says "too many requests" under a status other than 429.

use bytes::Bytes;
use connectory_toolkit::lenient::Lenient;
use http::{Response, StatusCode};
use serde_json::Value;

/// Phrases, any of which marks a failure as a rate limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Throttling(Vec<String>);

impl Throttling {
    pub(crate) fn of(root: &Value) -> Self {
        Self(root.texts("x-throttled-when").map(str::to_owned).collect())
    }

    /// Only a refusal can be one: after a server's error, a write may have run.
    pub(crate) fn explains(&self, failure: &Response<Bytes>) -> bool {
        let said = String::from_utf8_lossy(failure.body());
        matches!(failure.status(), StatusCode::BAD_REQUEST | StatusCode::FORBIDDEN)
            && self.0.iter().any(|phrase| said.contains(phrase))
    }
}
