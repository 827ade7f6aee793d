use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;

use super::*;

/// What `openssl req -x509` makes: a certificate marked as an authority's.
fn self_signed(common_name: &str, other_names: &[&str]) -> CertificateParams {
    let names: Vec<_> = other_names.iter().map(|name| name.to_string()).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

/// A server's side of TLS, and its certificate in PEM.
fn acceptor(params: &CertificateParams, protocol: &str) -> (TlsAcceptor, String) {
    let key = KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    let provider = tls::trust(b"").unwrap().client.crypto_provider().clone();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let mut server = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key)
        .unwrap();
    server.alpn_protocols = vec![protocol.into()];
    (Arc::new(server).into(), certificate.pem())
}

fn trusting(pem: &str) -> Egress {
    Egress::new(EgressConfig { extra_roots_pem: pem.into(), ..loopback() }).unwrap()
}

#[tokio::test]
async fn a_listed_certificate_is_believed_for_its_names_and_within_its_dates() {
    let mut expired = self_signed("localhost", &[]);
    expired.not_after = rcgen::date_time_ymd(2020, 1, 1);
    for (params, is_believed) in [
        (CertificateParams::new(["localhost".to_owned()]).unwrap(), true),
        (self_signed("any", &["localhost"]), true),
        (self_signed("localhost", &[]), true),
        (self_signed("localhost.example", &[]), false),
        (self_signed("localhost", &["other.example"]), false),
        (expired, false),
    ] {
        let (tls, pem) = acceptor(&params, "http/1.1");
        let mock = Mock::start_with(Some(tls), Arc::new(ok)).await;
        let url = format!("https://localhost:{}/", mock.address.port());
        let egress = trusting(&pem.replace('\n', "\r\n"));
        assert_eq!(call(&egress, "GET", &url).await.is_ok(), is_believed, "{params:?}");
        // A pooled connection is of no use to a stranger's URL.
        refusal(fetch(egress.public(), request("GET", &url)).await);

        let unlisted = call(&trusting(&acceptor(&params, "h2").1), "POST", &url).await;
        assert!(matches!(unlisted, Err(TransportError::Unreachable(_))), "{unlisted:?}");
    }
    let no_pem = Egress::new(EgressConfig { extra_roots_pem: "no PEM".into(), ..loopback() });
    assert!(matches!(no_pem, Err(EgressError::Roots(_))));
}

#[tokio::test]
async fn a_server_may_close_without_a_goodbye_but_not_within_a_reply() {
    let (tls, pem) = acceptor(&self_signed("localhost", &[]), "http/1.1");
    let script = |request: &str| match request.starts_with("GET /whole") {
        true => b"HTTP/1.0 200 OK\r\n\r\nok".to_vec(),
        false => b"HTTP/1.0 200 OK\r\ncontent-length: 9\r\n\r\nok".to_vec(),
    };
    let port = Mock::start_with(Some(tls), Arc::new(script)).await.address.port();
    let egress = trusting(&pem);
    let get = async |path| call(&egress, "GET", &format!("https://localhost:{port}{path}")).await;
    assert_eq!(get("/whole").await.unwrap().1, "ok");
    assert!(matches!(get("/short").await, Err(TransportError::Lost(_))));
}

#[tokio::test]
async fn a_server_that_speaks_only_http_2_is_read_and_written() {
    let (tls, pem) = acceptor(&self_signed("localhost", &[]), "h2");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://localhost:{}/", listener.local_addr().unwrap().port());
    let echo = axum::Router::new().fallback(async |body: String| format!("got {body}"));
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let socket = TokioIo::new(tls.accept(socket).await.unwrap());
            let service = hyper_util::service::TowerToHyperService::new(echo.clone());
            let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            tokio::spawn(server.serve_connection(socket, service));
        }
    });
    let egress = trusting(&pem);
    for (method, answer) in [("GET", "got "), ("POST", "got payload"), ("POST", "got payload")] {
        assert_eq!(call(&egress, method, &url).await.unwrap().1, answer);
    }
}

#[tokio::test]
async fn a_write_never_meets_a_connection_that_its_upstream_is_closing() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            // It answers once, and is closing by the time that anything more arrives.
            tokio::spawn(async move {
                let mut request = [0; 1024];
                if socket.read(&mut request).await.is_ok() {
                    socket.write_all(&ok("")).await.unwrap();
                    let closing = Duration::from_millis(20);
                    drop(tokio::time::timeout(closing, socket.read(&mut request)).await);
                }
            });
        }
    });
    let egress = Egress::new(loopback()).unwrap();
    for _ in 0..20 {
        assert_eq!(call(&egress, "POST", &url).await, Ok((200, "ok".into())));
    }
}

#[tokio::test]
async fn writes_share_a_connection_once_the_upstream_has_kept_one_open() {
    let (mock, egress) = (Mock::start(ok).await, Egress::new(loopback()).unwrap());
    let sharing = async {
        while mock.requests().len() == mock.connections() {
            call(&egress, "POST", &mock.url("/")).await.unwrap();
        }
    };
    tokio::time::timeout(CALL_TIMEOUT, sharing).await.unwrap();
}

#[tokio::test]
async fn tcp_reaches_only_the_connections_checked_destinations() {
    let mock = Mock::start(ok).await;
    let database = Origin::new("postgres", "localhost", mock.address.port()).unwrap();
    let origins = [database.clone()];
    let connect = async |config, origins: &[Origin]| {
        let dialer = Egress::new(config).unwrap().to(origins).dialer().unwrap();
        dialer.connect(&database).await
    };
    assert!(refusal(connect(loopback(), &[]).await).contains("origins"));
    assert!(refusal(connect(EgressConfig::default(), &origins).await).contains("--allow-network"));
    let http = fetch(trusting("").to(&origins), request("GET", database.as_str())).await;
    assert!(refusal(http).contains("http"));
    assert_eq!(mock.connections(), 0);
    assert_eq!(connect(loopback(), &origins).await.unwrap().peer, Some(mock.address));
}
