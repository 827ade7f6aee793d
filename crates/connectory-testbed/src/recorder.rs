//! A scripted upstream or token endpoint, which keeps every request just as it arrived.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, Request, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

use crate::Answer;
use crate::wait::PATIENCE;

/// A request that a [`Recorder`] received.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub method: Method,
    /// The path and query, not decoded.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Recorded {
    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    /// The first query parameter of this name, decoded.
    pub fn query(&self, name: &str) -> Option<String> {
        field(self.target.split_once('?')?.1.as_bytes(), name)
    }

    /// The first field of this name in a form-encoded body, decoded.
    pub fn form(&self, name: &str) -> Option<String> {
        field(&self.body, name)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    fn matches(&self, route: &str) -> bool {
        let (method, path) = route.split_once(' ').unwrap_or((self.method.as_str(), route));
        let prefix = path.strip_suffix('*');
        self.method == method
            && prefix.map_or(self.path() == path, |prefix| self.path().starts_with(prefix))
    }
}

pub(crate) fn field(encoded: &[u8], name: &str) -> Option<String> {
    form_urlencoded::parse(encoded).find(|(key, _)| key == name).map(|(_, value)| value.into())
}

type Handler = Box<dyn FnMut(&Recorded) -> Answer + Send>;

#[derive(Default)]
struct Script {
    queued: Vec<(String, Answer)>,
    handlers: Vec<(String, Handler)>,
}

impl Script {
    fn answer(&mut self, request: &Recorded) -> Answer {
        if let Some(index) = self.queued.iter().position(|(route, _)| request.matches(route)) {
            return self.queued.remove(index).1;
        }
        match self.handlers.iter_mut().rfind(|(route, _)| request.matches(route)) {
            Some((_, handler)) => handler(request),
            None => Answer::json(&json!({})),
        }
    }
}

#[derive(Default)]
struct Shared {
    script: Mutex<Script>,
    requests: watch::Sender<Vec<Recorded>>,
}

impl Shared {
    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().expect("handlers that do not panic")
    }

    async fn receive(&self, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(Body::new(body), usize::MAX).await;
        let request = Recorded {
            method: head.method,
            target: head.uri.to_string(),
            headers: head.headers,
            body: body.map_err(io::Error::other)?,
        };
        let answer = self.script().answer(&request);
        self.requests.send_modify(|requests| requests.push(request));
        answer.deliver().await
    }
}

/// A route is a path, with an optional method before it and `*` after it: `POST /token`,
/// `/items/*`, or `*` for all. A request gets the oldest answer queued for it, else the newest
/// handler's, else 200 with `{}`. Dropping the recorder closes its port and its connections.
pub struct Recorder {
    url: String,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Recorder {
    pub async fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound address"));
        let shared = Arc::<Shared>::default();
        Self { url, server: tokio::spawn(serve(listener, Arc::clone(&shared))), shared }
    }

    /// Without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// An OpenAPI 3 document with these `paths` and this recorder as its server.
    pub fn definition(&self, paths: &Value) -> Value {
        json!({
            "openapi": "3.0.3",
            "info": {"title": "Recorder", "version": "1"},
            "servers": [{"url": self.url}],
            "paths": paths,
        })
    }

    pub fn on(&self, route: &str, handler: impl FnMut(&Recorded) -> Answer + Send + 'static) {
        self.shared.script().handlers.push((route.to_owned(), Box::new(handler)));
    }

    pub fn always(&self, route: &str, answer: Answer) {
        self.on(route, move |_| answer.clone());
    }

    /// Answers one request.
    pub fn queue(&self, route: &str, answer: Answer) {
        self.shared.script().queued.push((route.to_owned(), answer));
    }

    /// The route's requests so far, oldest first.
    pub fn requests(&self, route: &str) -> Vec<Recorded> {
        let requests = self.shared.requests.borrow();
        requests.iter().filter(|request| request.matches(route)).cloned().collect()
    }

    /// The newest request of all.
    pub fn last(&self) -> Recorded {
        self.shared.requests.borrow().last().expect("at least one request").clone()
    }

    /// Waits until the route has had `count` requests, answered or not, and gives them.
    pub async fn wait_for(&self, route: &str, count: usize) -> Vec<Recorded> {
        let mut requests = self.shared.requests.subscribe();
        let enough = requests
            .wait_for(|all| all.iter().filter(|request| request.matches(route)).count() >= count);
        let arrived = tokio::time::timeout(PATIENCE, enough).await.is_ok();
        assert!(arrived, "{route} had fewer than {count} requests: {:#?}", self.requests("*"));
        self.requests(route)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = listener.accept().await.expect("to accept a connection");
        let shared = Arc::clone(&shared);
        connections.spawn(async move {
            let service = service_fn(|request| shared.receive(request));
            // Without half-close, a request whose sender has just died could go unrecorded.
            let mut http = http1::Builder::new();
            http.half_close(true).serve_connection(TokioIo::new(stream), service).await
        });
        while connections.try_join_next().is_some() {}
    }
}
