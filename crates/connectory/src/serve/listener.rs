//! Accepting connections, keeping their number in bounds, and letting them finish at shutdown.

use std::cmp::Reverse;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use connectory_namespace::Weight;
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use super::client::{Activity, WatchedStream};
use crate::app::App;

/// A little longer than an upstream has to answer.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(65);
const PAUSE_IN_ACCEPTING: Duration = Duration::from_millis(20);
const LARGEST_HEAD: usize = 16 << 10;
const LARGEST_BUFFER: usize = 32 << 10;
/// A body up to this size takes a few milliseconds at most to parse and check.
const LARGEST_LIGHT_BODY: u64 = 64 << 10;
/// Of the connections that wait for their client, this many may keep a buffer that has grown.
const MOST_WASTEFUL: usize = 1024;
const GROWTH_BETWEEN_CHECKS: u32 = 128;

struct Clients {
    open: Vec<(Arc<Activity>, JoinHandle<hyper::Result<()>>)>,
    most: usize,
    http: http1::Builder,
    shutdown: GracefulShutdown,
    app: Arc<App>,
    growth: Arc<Semaphore>,
}

pub(super) async fn serve(
    listener: TcpListener,
    app: App,
    most_clients: usize,
    stop: impl Future<Output = ()>,
) {
    let mut http = http1::Builder::new();
    http.header_read_timeout(None).max_header_size(LARGEST_HEAD).max_buf_size(LARGEST_BUFFER);
    let (shutdown, app) = (GracefulShutdown::new(), Arc::new(app));
    let (open, growth) = (Vec::new(), Arc::new(Semaphore::new(0)));
    let mut clients =
        Clients { open, most: most_clients, http, shutdown, app, growth: growth.clone() };
    let (mut seconds, mut stop) = (interval(Duration::from_secs(1)), pin!(stop));
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let has_room = clients.make_room();
        tokio::select! {
            accepted = accept(&listener), if has_room => clients.serve(accepted),
            () = sleep(PAUSE_IN_ACCEPTING), if !has_room => {}
            _ = seconds.tick() => {
                clients.close_overdue();
                clients.close_wasteful();
            }
            Ok(grown) = growth.acquire_many(GROWTH_BETWEEN_CHECKS) => {
                grown.forget();
                clients.close_wasteful();
            }
            () = &mut stop => break,
        }
    }
    drop(listener);
    if timeout(DRAIN_TIMEOUT, clients.shutdown.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish before the shutdown");
    }
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await.and_then(|(it, _)| it.set_nodelay(true).map(|()| it)) {
            Ok(stream) => return stream,
            Err(cause) => tracing::warn!(%cause, "a connection could not be accepted"),
        }
        sleep(PAUSE_IN_ACCEPTING).await;
    }
}

impl Clients {
    fn serve(&mut self, stream: TcpStream) {
        let (activity, app) = (Arc::<Activity>::default(), self.app.clone());
        let stream = TokioIo::new(WatchedStream {
            stream,
            activity: activity.clone(),
            growth: self.growth.clone(),
        });
        let watched = activity.clone();
        let service = service_fn(move |request: http::Request<Incoming>| {
            let (app, answering) = (app.clone(), watched.answer());
            let weight = match request.body().size_hint().upper() {
                Some(..=LARGEST_LIGHT_BODY) => Weight::Light,
                _ => Weight::Heavy,
            };
            weight
                .run(async move { Ok::<_, Infallible>(answering.with(app.answer(request).await)) })
        });
        let connection = self.shutdown.watch(self.http.serve_connection(stream, service));
        self.open.push((activity, tokio::spawn(connection)));
    }

    fn close_overdue(&mut self) {
        let is_over = |(activity, task): &mut (Arc<Activity>, JoinHandle<_>)| {
            task.is_finished() || activity.tick()
        };
        self.open.extract_if(.., is_over).for_each(|(_, task)| task.abort());
    }

    fn close_wasteful(&mut self) {
        self.open.retain(|(_, task)| !task.is_finished());
        let wasteful =
            self.open.iter().filter_map(|(it, task)| Some((it.seconds_wasteful()?, task)));
        let mut wasteful = Vec::from_iter(wasteful);
        wasteful.sort_by_key(|(seconds, _)| Reverse(*seconds));
        wasteful.iter().rev().skip(MOST_WASTEFUL).for_each(|(_, task)| task.abort());
    }

    /// At the limit, those who have waited longest for their client give way, stalled heads first.
    /// Several go at once, so that the list is not searched for each newcomer.
    fn make_room(&mut self) -> bool {
        if self.open.len() < self.most {
            return true;
        }
        self.open.retain(|(_, task)| !task.is_finished());
        self.open.sort_by_cached_key(|(activity, _)| Reverse(activity.dispensability()));
        let excess = self.open.len().saturating_sub(self.most - self.most.div_ceil(16));
        let closing = self.open.extract_if(..excess, |(it, _)| it.dispensability().is_some());
        closing.for_each(|(_, task)| task.abort());
        self.open.len() < self.most
    }
}
