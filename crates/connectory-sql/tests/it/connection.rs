//! A connector bound to a database, as a host would hold it.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_sql::Sql;
use connectory_testbed::{Engine, Shop};
use connectory_toolkit::{
    Action, ActionOptions, Binding, Body, ConnectionState, Connector, Content, Credential, Dialer,
    Effect, Origin, Request, TcpConnection, TlsTrust, ToolError, Transport, TransportError,
    Upstream,
};
use rustls::client::WebPkiServerVerifier;
use rustls::pki_types::{Der, TrustAnchor};
use rustls::{ClientConfig, RootCertStore};
use serde_json::{Value, json};
use tokio::net::TcpStream;

pub(crate) const REPLY_BYTES: usize = 65_536;

pub(crate) struct Connection {
    connector: Sql,
    pub binding: Binding,
    state: ConnectionState,
    pub credential: Arc<Credential>,
    network: Loopback,
}

#[derive(Clone)]
struct Loopback(TlsTrust);

impl Connection {
    pub(crate) fn to(shop: &Shop) -> Self {
        Self::at(shop.server.engine(), &shop.url(), &shop.name, RootCertStore::empty())
    }

    pub(crate) fn at(engine: Engine, url: &str, username: &str, mut roots: RootCertStore) -> Self {
        let connector = engine.pick(Sql::POSTGRES, Sql::MYSQL);
        #[expect(deprecated, reason = "it takes the provider that the workspace enables")]
        let client =
            ClientConfig::builder().with_root_certificates(roots.clone()).with_no_client_auth();
        let provider = client.crypto_provider().clone();
        // A verifier needs some authority, so one stands in that has signed nothing.
        let nobody = || Der::from_slice(b"nobody");
        roots.roots.push(TrustAnchor {
            subject: nobody(),
            subject_public_key_info: nobody(),
            name_constraints: None,
        });
        let verifier =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build().unwrap();
        let trust = TlsTrust { client: client.into(), verifier };
        let login =
            Credential::default().with("username", username).with("password", Shop::PASSWORD);
        let binding = Binding {
            base_url: Some(url.to_owned()),
            settings: Default::default(),
            scheme: connector.auth().remove(0),
            api_key_place: None,
        };
        let (state, network) = (ConnectionState::default(), Loopback(trust));
        Self { connector, binding, state, credential: login.into(), network }
    }

    pub(crate) fn with_timeout(mut self, seconds: u64) -> Self {
        self.binding.settings.insert("timeout_seconds".into(), seconds.to_string());
        self
    }

    pub(crate) fn action(&self, name: &str, options: &ActionOptions) -> Arc<dyn Action> {
        self.connector.bind(&self.binding, &self.state).unwrap().action(name, options).unwrap()
    }

    pub(crate) fn built_in(&self, name: &str) -> Arc<dyn Action> {
        self.action(name, &ActionOptions::default())
    }

    pub(crate) fn upstream(&self, effect: Effect) -> Upstream<'_> {
        Upstream {
            transport: &self.network,
            resolver: &self.credential,
            refresher: None,
            effect,
            max_reply_bytes: REPLY_BYTES,
            max_read_bytes: REPLY_BYTES,
        }
    }

    pub(crate) async fn run(
        &self,
        action: &dyn Action,
        arguments: Value,
    ) -> Result<Value, ToolError> {
        let upstream = self.upstream(action.tool().effect);
        let reply = action.run(arguments.as_object().unwrap(), &upstream).await?;
        let [Content::Json(json)] = &reply.content[..] else { panic!("{reply:?}") };
        assert!(json.len() <= REPLY_BYTES);
        Ok(serde_json::from_str(json).unwrap_or_else(|error| panic!("{error}: {json}")))
    }

    pub(crate) async fn call(&self, name: &str, arguments: Value) -> Result<Value, ToolError> {
        self.run(&*self.built_in(name), arguments).await
    }

    pub(crate) async fn query(&self, sql: &str) -> Result<Value, ToolError> {
        self.call("query", json!({ "sql": sql })).await
    }

    pub(crate) async fn execute(&self, sql: &str) -> Result<Value, ToolError> {
        self.call("execute", json!({ "sql": sql })).await
    }

    /// The first value of the first row.
    pub(crate) async fn value(&self, sql: &str) -> Value {
        self.query(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"))["rows"][0][0].take()
    }
}

#[async_trait]
impl Transport for Loopback {
    async fn send(&self, _: Request) -> Result<http::Response<Body>, TransportError> {
        panic!("a database speaks no HTTP")
    }

    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Dialer for Loopback {
    async fn connect(&self, destination: &Origin) -> Result<TcpConnection, TransportError> {
        let port: u16 = destination.as_str().rsplit(':').next().unwrap().parse().unwrap();
        let stream = TcpStream::connect(("127.0.0.1", port)).await;
        let stream = stream.map_err(|error| TransportError::Unreachable(error.to_string()))?;
        stream.set_nodelay(true).unwrap();
        Ok(TcpConnection { peer: stream.peer_addr().ok(), stream })
    }

    fn trust(&self) -> &TlsTrust {
        &self.0
    }
}
