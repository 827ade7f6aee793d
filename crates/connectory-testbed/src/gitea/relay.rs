//! Stands before Gitea's token endpoint, since Gitea itself tells nobody what was asked of it.

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::routing::post;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::Client;
use crate::recorder::field;

const PATH: &str = "/login/oauth/access_token";

#[derive(Default)]
pub(super) struct Seen {
    pub(super) refresh_requests: usize,
    pub(super) access_tokens: Vec<String>,
    pub(super) refresh_tokens: Vec<String>,
}

pub(super) struct TokenRelay {
    pub(super) url: String,
    shared: Arc<Shared>,
    server: JoinHandle<std::io::Result<()>>,
}

struct Shared {
    gitea: Client,
    seen: Mutex<Seen>,
}

impl Shared {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().expect("an unpoisoned relay")
    }
}

impl TokenRelay {
    pub(super) async fn start(gitea: Client) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a free port");
        let url = format!("http://{}{PATH}", listener.local_addr().expect("a bound address"));
        let shared = Arc::new(Shared { gitea, seen: Mutex::default() });
        let routes = Router::new().route(PATH, post(relay)).with_state(Arc::clone(&shared));
        Self { url, shared, server: tokio::spawn(axum::serve(listener, routes).into_future()) }
    }

    pub(super) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.shared.seen()
    }
}

impl Drop for TokenRelay {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn relay(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    form: Bytes,
) -> impl IntoResponse {
    if field(&form, "grant_type").as_deref() == Some("refresh_token") {
        shared.seen().refresh_requests += 1;
    }
    let mut request = shared.gitea.post(PATH).body("application/x-www-form-urlencoded", form);
    if let Some(client) = headers.get("authorization").and_then(|value| value.to_str().ok()) {
        request = request.header("authorization", client);
    }
    let reply = request.await;

    let tokens: Value = reply.json();
    let token = |name| tokens[name].as_str().map(str::to_owned);
    let mut seen = shared.seen();
    seen.access_tokens.extend(token("access_token"));
    seen.refresh_tokens.extend(token("refresh_token"));
    (reply.status, [("content-type", "application/json")], reply.body)
}
