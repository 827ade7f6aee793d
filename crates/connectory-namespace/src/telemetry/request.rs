//! The request that a task is working for, which its log lines and its span are tied to.
//!
//! A `tracing` span would do the same at many times the cost, on every call.

use std::sync::Arc;

use http::HeaderValue;

use super::Span;

tokio::task_local! {
    static CURRENT: Option<RequestScope>;
}

#[derive(Clone)]
pub struct RequestScope {
    pub id: HeaderValue,
    /// Present when traces are exported. It ends when the last work for the request does.
    pub span: Option<Arc<Span>>,
}

impl RequestScope {
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Clone::clone).ok().flatten()
    }

    pub fn around<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(Some(self), work)
    }

    /// For work that moves to a task of its own.
    pub(crate) fn carry_into<F: Future>(work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(Self::current(), work)
    }

    pub(crate) fn current_span() -> Option<Arc<Span>> {
        CURRENT.try_with(|scope| scope.as_ref()?.span.clone()).ok().flatten()
    }
}

/// Makes the current request part of the trace that its message names, whatever its headers said.
pub fn continue_trace(traceparent: &str) {
    if let Some(span) = RequestScope::current_span() {
        span.continue_from(traceparent);
    }
}
