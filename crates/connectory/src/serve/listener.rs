//! Accepting connections, and letting those that are open finish at shutdown.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;

use crate::app::App;

/// Longer than load balancers keep an idle connection, so that they close it first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(620);
/// A little longer than an upstream has to answer.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(65);
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

pub(super) async fn serve(listener: TcpListener, app: App, stop: impl Future<Output = ()>) {
    let (app, open, mut stop) = (Arc::new(app), GracefulShutdown::new(), pin!(stop));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        let stream =
            match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
                Ok(stream) => stream,
                Err(cause) => {
                    tracing::warn!(%cause, "a connection could not be accepted");
                    tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                    continue;
                }
            };
        let app = app.clone();
        let service = service_fn(move |request| {
            let app = app.clone();
            async move { Ok::<_, Infallible>(app.answer(request).await) }
        });
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    if tokio::time::timeout(DRAIN_TIMEOUT, open.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish before the shutdown");
    }
}
