//! A call whose client asked to hear of its progress. The answer turns into a stream of events
//! with the first report, and is plain JSON if there is none.

use std::convert::Infallible;
use std::pin::Pin;

use axum::body::Body;
use bytes::Bytes;
use connectory_mcp::server::{EVENT_STREAM, ProgressToken, Response, last_event, serve};
use connectory_namespace::Weight;
use connectory_toolkit::Progress;
use futures_util::future::{MaybeDone, maybe_done};
use futures_util::{StreamExt, stream};
use http::{HeaderValue, header};
use tokio::sync::mpsc::{self, Receiver};

use super::Admitted;
use crate::body::charge_response;

/// How many reports wait for a client that is slow to read.
const BACKLOG: usize = 256;

/// Dropping it, as happens when the client hangs up, ends a read as it would without a stream.
struct Running<F: Future> {
    call: Pin<Box<MaybeDone<F>>>,
    reports: Receiver<Progress>,
}

enum NextEvent<F: Future> {
    Report(Progress, Running<F>),
    End(Response),
}

pub(super) async fn answer(
    admitted: Admitted<'_>,
    body: Bytes,
    token: ProgressToken,
) -> http::Response<Body> {
    let share = admitted.namespace.share(admitted.caller).clone();
    let (first, running) = match start(admitted, body).step().await {
        NextEvent::Report(first, running) => (token.event(&first), running),
        NextEvent::End(mut response) => {
            charge_response(&mut response, &share);
            return response.map(Body::new);
        }
    };
    // The rest runs after the handler has returned, and so outside its weight.
    let weight = Weight::current();
    let rest = stream::unfold(Some((running, token)), move |state| async move {
        let (running, token) = state?;
        Some(match weight.run(running.step()).await {
            NextEvent::Report(report, running) => (token.event(&report), Some((running, token))),
            NextEvent::End(response) => (last_event(&response), None),
        })
    });
    let charged = move |event: Bytes| Ok::<_, Infallible>(share.charge(event.len()).attach(event));
    let events = stream::iter([first]).chain(rest).map(charged);
    let mut response = http::Response::new(Body::from_stream(events));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, EVENT_STREAM);
    // nginx would otherwise keep the reports until the end.
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// The call outlives its handler, so it takes copies of what that has borrowed.
fn start(
    admitted: Admitted<'_>,
    body: Bytes,
) -> Running<impl Future<Output = Response> + Send + use<>> {
    let Admitted { namespace, name, headers, caller, server, .. } = admitted;
    let owned = (namespace.clone(), name.clone(), headers.clone(), caller.clone(), server.clone());
    let (sender, reports) = mpsc::channel(BACKLOG);
    let call = async move {
        let (namespace, name, headers, caller, server) = &owned;
        let admitted =
            Admitted { namespace, name, headers, caller, server, progress: Some(&sender) };
        serve(headers, &body, |request| admitted.answer(request)).await
    };
    Running { call: Box::pin(maybe_done(call)), reports }
}

impl<F: Future<Output = Response>> Running<F> {
    async fn step(mut self) -> NextEvent<F> {
        let report = tokio::select! {
            biased;
            Some(report) = self.reports.recv() => Some(report),
            () = &mut self.call => self.reports.try_recv().ok(),
        };
        match report {
            Some(report) => NextEvent::Report(report, self),
            None => {
                NextEvent::End(self.call.as_mut().take_output().expect("the call has just ended"))
            }
        }
    }
}
