//! Which part of the server answers which request.

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use connectory_namespace::{Namespace, ServerName};
use http::{Request, StatusCode};
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;
use tower_service::Service;

use crate::request::Site;
use crate::{api, authorize, foundry, mcp, portal};

pub(crate) struct App {
    namespace: Namespace,
    site: Site,
    router: Router,
}

impl App {
    pub(crate) fn new(namespace: Namespace) -> Self {
        let router = Router::new()
            .route("/healthz", get(|| async { "ok\n" }))
            .route("/readyz", get(readiness))
            .merge(api::router())
            .merge(authorize::router())
            .merge(foundry::router())
            .merge(portal::router())
            .with_state(namespace.clone());
        Self { site: Site::new(namespace.public_url()), namespace, router }
    }

    pub(crate) async fn answer(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        // Probes come from whatever name an orchestrator knows this replica by.
        let is_probe = matches!(path, "/healthz" | "/readyz" | "/metrics");
        if !is_probe && let Err(reason) = self.site.check_host(request.headers()) {
            return connectory_mcp::server::refusal(StatusCode::FORBIDDEN, &reason).map(Body::new);
        }
        // Nearly every request is MCP, which has no use for a router, its extractors or its layers.
        // Foundry's SDKs put `/api` before the same paths.
        let path = path.strip_prefix("/api").unwrap_or(path);
        match ServerName::from_path(&percent_decode_str(path).decode_utf8_lossy()) {
            Some(server) => {
                mcp::answer(&self.namespace, &self.site, &server, request).await.map(Body::new)
            }
            None => self.router.clone().call(request).await.into_response(),
        }
    }
}

async fn readiness(State(namespace): State<Namespace>) -> (StatusCode, &'static str) {
    if namespace.is_ready() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "The database is not reachable.\n")
    }
}
