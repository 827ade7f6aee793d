//! Company networks: a TLS proxy in front, an outbound proxy, and a private certificate authority.

mod squid;

use std::sync::{Arc, Mutex};

use connectory_testbed::{Invocation, Port, Recorder};
use serde_json::json;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use super::nginx::Nginx;
use super::service::{Service, add_consenting, connect};
use super::{API, launch, whoami};
use crate::BINARY;

/// Tunnels to one recorder, whatever it is asked for.
pub(super) struct Proxy {
    pub(super) url: String,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub(super) async fn to(recorder: &Recorder) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (asked, target) =
            (Arc::<Mutex<Vec<_>>>::default(), recorder.url().replace("http://", ""));
        let heads = asked.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (mut client, mut head) = (BufReader::new(client), String::new());
                while client.read_line(&mut head).await.unwrap() > "\r\n".len() {}
                heads.lock().unwrap().push(head);
                let mut upstream = TcpStream::connect(&target).await.unwrap();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
                tokio::spawn(async move { copy_bidirectional(&mut client, &mut upstream).await });
            }
        });
        Self { url, asked }
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

#[tokio::test]
async fn an_outbound_proxy_carries_everything_and_weakens_nothing() {
    let service = Service::start().await;
    let (proxy, closed) = (Proxy::to(&service.recorder).await, Port::reserve());
    let with_login = proxy.url.replace("://", "://user:password@");
    let mut server = launch().args(["--proxy", &with_login]).start().await;
    connect(&server, &closed.url()).await;
    let agent = add_consenting(&server, "alice").await.agent(API);

    assert_eq!(whoami(&agent).await, "alice");
    let head = &proxy.take_requests()[0];
    assert!(head.starts_with(&format!("CONNECT {} ", closed.address())), "{head}");
    assert!(head.contains("dXNlcjpwYXNzd29yZA=="), "{head}");

    server.restart_with(|launch| launch.allow_networks(&[])).await.unwrap();
    assert_eq!(agent.call("me", json!({})).await.error_code(), "egress_refused");
    assert_eq!(proxy.take_requests(), [""; 0]);
}

#[tokio::test]
async fn plain_http_beyond_loopback_must_be_asked_for() {
    let directory = TempDir::new().unwrap();
    let serve = ["serve", "--listen", "0.0.0.0:0", "--public-url", "http://tools.example.com"];
    let serve = Invocation::new(BINARY).args(serve).env("CONNECTORY_DATA_DIR", directory.path());
    let refused = serve.run().await;
    assert!(!refused.status.success() && refused.stderr.contains("--allow-plain-http"));
}

#[tokio::test]
async fn a_proxys_password_is_never_printed() {
    for url in ["http://me:pa55/word@127.0.0.1:9", "https://me:pa55@127.0.0.1:9"] {
        let refusal = launch().env("CONNECTORY_PROXY", url).try_start().await.err().unwrap();
        assert!(refusal.contains("--proxy") && !refusal.contains("pa55"), "{refusal}");
    }
}

/// The files of a new authority's certificate, one for loopback that it has signed, and its key.
pub(super) async fn certificates(directory: &TempDir) -> [String; 3] {
    let script = r#"cd "$0" && new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -subj /CN=authority -keyout ca.key -out ca.pem &&
        $new -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
          -addext subjectAltName=IP:127.0.0.1,DNS:allowed.test -addext basicConstraints=CA:FALSE"#;
    Invocation::new("sh").args(["-c", script]).args([directory.path()]).run().await.success();
    ["ca.pem", "server.pem", "server.key"].map(|it| format!("{}/{it}", directory.path().display()))
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn a_private_authority_is_trusted_only_when_named() {
    let (directory, port, service) =
        (TempDir::new().unwrap(), Port::reserve(), Service::start().await);
    let [authority, chain, key] = certificates(&directory).await;
    let _tls = Nginx::start(&port, &[service.recorder.url()], Some((&chain, &key))).await;
    let mut server = launch().env("CONNECTORY_CA_FILE", &authority).start().await;
    connect(&server, &format!("https://{}", port.address())).await;
    let agent = add_consenting(&server, "alice").await.agent(API);
    assert_eq!(whoami(&agent).await, "alice");

    let [another, ..] = certificates(&directory).await;
    server.restart_with(|launch| launch.env("CONNECTORY_CA_FILE", another)).await.unwrap();
    let refused = agent.call("me", json!({})).await;
    assert!(refused.is_error() && refused.text().contains("certificate"), "{refused:?}");
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn behind_a_tls_proxy_every_link_is_the_public_one() {
    let (directory, port) = (TempDir::new().unwrap(), Port::reserve());
    let [authority, chain, key] = certificates(&directory).await;
    let public = format!("https://{}", port.address());
    let server = launch().args(["--public-url", &public]).start().await;
    let _tls = Nginx::start(&port, &[server.url()], Some((&chain, &key))).await;

    let cli = server.command(["user", "sign-in-link", "admin"]).env("CONNECTORY_URL", &public);
    let link = cli.env("CONNECTORY_CA_FILE", &authority).json().await.unwrap();

    let path = link["url"].as_str().unwrap().strip_prefix(&public).unwrap();
    let signed_in = server.browser().stopping_before("/").confirm(path).await;
    assert!(signed_in.header("set-cookie").unwrap().contains("Secure"), "{signed_in}");
}
