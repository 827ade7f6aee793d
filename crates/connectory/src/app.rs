//! Which part of the server answers which request.

use std::pin::pin;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use connectory_namespace::{Namespace, ServerName};
use http::{Request, StatusCode, header};
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;
use tower_service::Service;

use crate::request::Site;
use crate::serve::observe::{self, Observer, Surface};
use crate::serve::prometheus;
use crate::{api, authorize, foundry, mcp, portal};

pub(crate) struct App {
    namespace: Namespace,
    site: Site,
    router: Router,
    observer: Observer,
}

impl App {
    pub(crate) fn new(namespace: Namespace) -> Self {
        let router = Router::new()
            .route("/healthz", get(|| async { "ok\n" }))
            .route("/readyz", get(readiness))
            .route("/metrics", get(prometheus::scrape))
            .merge(api::router(&namespace))
            .merge(authorize::router(&namespace))
            .merge(foundry::router())
            .merge(portal::router(&namespace))
            .layer(axum::middleware::from_fn(observe::name_route))
            .with_state(namespace.clone());
        let site = Site::new(namespace.public_url());
        Self { site, namespace, router, observer: Observer::new() }
    }

    pub(crate) async fn answer(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        let server = ServerName::from_path(&percent_decode_str(path).decode_utf8_lossy());
        let surface = match path {
            _ if server.is_some() => Surface::Mcp,
            "/healthz" | "/readyz" | "/metrics" => Surface::Probe,
            _ => Surface::Other,
        };
        let observed = self.observer.begin(&self.namespace, surface, &request);
        let answering = pin!(self.dispatch(surface, server.as_ref(), request));
        let mut response = observed.scope.clone().around(answering).await;
        if response.status() == StatusCode::TOO_MANY_REQUESTS {
            response.headers_mut().entry(header::RETRY_AFTER).or_insert(1.into());
        }
        self.observer.end(observed, &mut response);
        response
    }

    async fn dispatch(
        &self,
        surface: Surface,
        server: Option<&ServerName>,
        request: Request<Incoming>,
    ) -> Response {
        // Probes come from whatever name an orchestrator knows this replica by.
        if surface != Surface::Probe
            && let Err(reason) = self.site.check_host(request.headers())
        {
            return refusal(StatusCode::FORBIDDEN, &reason);
        }
        // No name holds one, and PostgreSQL cannot even be asked for it.
        if request.uri().path_and_query().is_some_and(|target| target.as_str().contains("%00")) {
            return refusal(StatusCode::BAD_REQUEST, "A URL cannot hold a NUL character.");
        }
        // Nearly every request is MCP, which has no use for a router, its extractors or its layers.
        if let Some(server) = server {
            return mcp::answer(&self.namespace, &self.site, server, request).await.into_response();
        }
        if surface != Surface::Probe {
            Box::pin(self.namespace.see_every_change()).await;
        }
        self.router.clone().call(request).await.into_response()
    }
}

fn refusal(status: StatusCode, reason: &str) -> Response {
    connectory_mcp::server::refusal(status, reason).map(Body::new)
}

async fn readiness(State(namespace): State<Namespace>) -> (StatusCode, String) {
    match namespace.check_ready().await {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}. The log has more.\n")),
    }
}
