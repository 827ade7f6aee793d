//! Every address dialled here is a loopback mock that the test itself has started.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use connectory_toolkit::{Effect, Request, TransportError, receive};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::*;

mod codings;
mod connections;
mod proxies;

/// What a mock writes for a request's head and body. Nothing at all hangs up, and so does HTTP/1.0.
type Script = Arc<dyn Fn(&str) -> Vec<u8> + Send + Sync>;

#[derive(Clone)]
struct Mock {
    address: SocketAddr,
    connections: Arc<AtomicUsize>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    async fn start(script: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::start_with(None, Arc::new(script)).await
    }

    async fn start_with(tls: Option<TlsAcceptor>, script: Script) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let mock = Self { address, connections: Arc::default(), requests: Arc::default() };
        let server = mock.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                server.connections.fetch_add(1, Ordering::SeqCst);
                let (server, script) = (server.clone(), script.clone());
                match &tls {
                    None => drop(tokio::spawn(server.serve(socket, script))),
                    Some(tls) => {
                        if let Ok(socket) = tls.accept(socket).await {
                            tokio::spawn(server.serve(socket, script));
                        }
                    }
                }
            }
        });
        mock
    }

    async fn serve(
        self,
        socket: impl AsyncRead + AsyncWrite + Unpin,
        script: Script,
    ) -> Option<()> {
        let mut socket = BufReader::new(socket);
        loop {
            let mut request = String::new();
            while !request.ends_with("\r\n\r\n") {
                socket.read_line(&mut request).await.ok().filter(|read| *read > 0)?;
            }
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
            let length = length.map_or(0, |length| length.parse().unwrap());
            (&mut socket).take(length).read_to_string(&mut request).await.ok()?;
            self.requests.lock().unwrap().push(request.clone());
            let reply = Some(script(&request)).filter(|reply| !reply.is_empty())?;
            socket.write_all(&reply).await.ok()?;
            socket.flush().await.ok()?;
            if reply.starts_with(b"HTTP/1.0") {
                return None;
            }
        }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

fn reply(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

fn ok(_: &str) -> Vec<u8> {
    reply(200, "", b"ok")
}

fn redirect(status: u16, location: &str) -> Vec<u8> {
    reply(status, &format!("location: {location}\r\n"), b"")
}

fn loopback() -> EgressConfig {
    EgressConfig { allow_networks: vec!["127.0.0.1/32".parse().unwrap()], ..Default::default() }
}

fn request(method: &str, url: &str) -> Request {
    let body = if method == "POST" { "payload" } else { "" };
    let builder = http::Request::builder().method(method).uri(url).header("accept", "text/csv");
    builder.header("authorization", "Bearer header-secret").body(body.into()).unwrap()
}

async fn fetch(via: impl Transport, request: Request) -> Result<(u16, String), TransportError> {
    let response = via.send(request).await?;
    let status = response.status().as_u16();
    let received = receive(response.into_body(), 1 << 20).await?;
    Ok((status, String::from_utf8(received.bytes).unwrap()))
}

/// Calls `url` for a connection whose one origin is that of `url`.
async fn call(egress: &Egress, method: &str, url: &str) -> Result<(u16, String), TransportError> {
    fetch(egress.to(&[Origin::of(url).unwrap()]), request(method, url)).await
}

fn refusal<T: std::fmt::Debug>(outcome: Result<T, TransportError>) -> String {
    match outcome {
        Err(TransportError::Refused(reason)) => reason,
        other => panic!("not refused: {other:?}"),
    }
}

#[tokio::test]
async fn an_allowed_upstream_is_called_over_one_connection() {
    let (mock, egress) = (Mock::start(ok).await, Egress::new(loopback()).unwrap());
    for _ in 0..3 {
        assert_eq!(call(&egress, "GET", &mock.url("/a?b=c")).await, Ok((200, "ok".into())));
        tokio::task::yield_now().await;
    }
    let sent = &mock.requests()[2];
    assert!(sent.starts_with("GET /a?b=c ") && sent.contains("user-agent: connectory/"), "{sent}");
    assert_eq!(mock.connections(), 1);
}

#[tokio::test]
async fn headers_choose_neither_the_host_nor_the_framing() {
    let (mock, egress) = (Mock::start(ok).await, Egress::new(loopback()).unwrap());
    let put = http::Request::put(mock.url("/")).header("host", "other").header("content-length", 9);
    fetch(egress.open(CALL_TIMEOUT), put.body(Bytes::new()).unwrap()).await.unwrap();
    let sent = &mock.requests()[0];
    assert!(sent.contains("content-length: 0") && sent.contains("host: 127.0.0.1:"), "{sent}");
}

#[tokio::test]
async fn loopback_is_not_dialled_unless_allowed() {
    let (mock, egress) = (Mock::start(ok).await, Egress::new(EgressConfig::default()).unwrap());
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"] {
        let url = format!("http://{host}:{}/path?key=secret", mock.address.port());
        let reason = refusal(call(&egress, "GET", &url).await);
        assert!(reason.contains("--allow-network") && !reason.contains("path"), "{reason}");
    }
    assert_eq!(mock.connections(), 0);
}

#[tokio::test]
async fn allowing_loopback_opens_no_other_door() {
    let mock = Mock::start(ok).await;
    let (url, egress) = (mock.url("/"), Egress::new(loopback()).unwrap());
    let reason = refusal(fetch(egress.to(&[]), request("GET", &url)).await);
    assert!(reason.contains("origins"), "{reason}");
    for url in [url.clone(), url.replace("http", "https")] {
        assert!(refusal(fetch(egress.public(), request("GET", &url)).await).contains("public"));
    }
    let own = Egress::new(EgressConfig { own_addresses: vec![mock.address], ..loopback() });
    assert!(refusal(call(&own.unwrap(), "GET", &url).await).contains("own address"));
    assert_eq!(mock.connections(), 0);
}

#[tokio::test]
async fn credentials_follow_a_redirect_only_within_their_origin() {
    let other = Mock::start(ok).await;
    let elsewhere = other.url("/file?key=query-secret&signed=1");
    let mock = Mock::start(move |request| match request.starts_with("GET /old") {
        true => redirect(301, "/new"),
        false => redirect(302, &elsewhere),
    })
    .await;
    let egress = Egress::new(loopback()).unwrap();
    assert_eq!(call(&egress, "GET", &mock.url("/old?key=query-secret")).await.unwrap().1, "ok");
    assert!(mock.requests()[1].contains("header-secret"));
    let sent = &other.requests()[0];
    assert!(sent.starts_with("GET /file?signed=1 ") && sent.contains("text/csv"), "{sent}");
    assert!(!sent.contains("secret"), "{sent}");
}

#[tokio::test]
async fn a_redirect_is_checked_like_any_other_address() {
    let own = Mock::start(ok).await;
    let location = own.url("/");
    let mock = Mock::start(move |_| redirect(303, &location)).await;
    let egress = Egress::new(EgressConfig { own_addresses: vec![own.address], ..loopback() });
    let egress = egress.unwrap();
    assert!(refusal(call(&egress, "GET", &mock.url("/")).await).contains("redirect"));
    assert_eq!(call(&egress, "POST", &mock.url("/")).await.unwrap().0, 303);
    assert_eq!(own.connections(), 0);
}

#[tokio::test]
async fn a_loop_of_redirects_ends_after_five() {
    let mock = Mock::start(|_| redirect(307, "/again")).await;
    let egress = Egress::new(loopback()).unwrap();
    assert_eq!(call(&egress, "GET", &mock.url("/")).await.unwrap().0, 307);
    assert_eq!(mock.requests().len(), 6);
}

#[tokio::test]
async fn a_redirect_never_sends_a_write_again() {
    let mock = Mock::start(|request| match request.split(' ').nth(1).unwrap() {
        "/temporary" => redirect(307, "/result"),
        "/created" => redirect(303, "/result"),
        "/guarded" => redirect(303, "/login"),
        "/login" => reply(401, "", b""),
        _ => ok(request),
    })
    .await;
    let egress = Egress::new(loopback()).unwrap();
    for (path, status) in [("/temporary", 307), ("/created", 200), ("/guarded", 303)] {
        assert_eq!(call(&egress, "POST", &mock.url(path)).await.unwrap().0, status, "{path}");
    }
    let opened = fetch(egress.open(CALL_TIMEOUT), request("POST", &mock.url("/created"))).await;
    assert_eq!(opened.unwrap().0, 303);
    assert_eq!(mock.requests().iter().filter(|sent| sent.ends_with("payload")).count(), 4);
    assert_eq!(call(&egress, "GET", &mock.url("/guarded")).await.unwrap().0, 303);
}

#[tokio::test]
async fn a_write_whose_reused_connection_breaks_is_lost_and_not_resent() {
    let script = |request: &str| if request.contains("/break") { Vec::new() } else { ok(request) };
    let (mock, egress) = (Mock::start(script).await, Egress::new(loopback()).unwrap());
    call(&egress, "POST", &mock.url("/")).await.unwrap();
    let outcome = call(&egress, "POST", &mock.url("/break")).await;
    assert!(matches!(outcome, Err(TransportError::Lost(_))), "{outcome:?}");
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn the_deadline_covers_the_head_and_the_body() {
    for stalled in [&b"HTTP/1.1 200 OK\r\n"[..], b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nab"]
    {
        let mock = Mock::start(move |_| stalled.to_vec()).await;
        let (egress, url) = (Egress::new(loopback()).unwrap(), mock.url("/"));
        let calling = tokio::spawn(async move { call(&egress, "POST", &url).await });
        while mock.requests().is_empty() {
            tokio::task::yield_now().await;
        }
        tokio::time::pause();
        let outcome = calling.await.unwrap();
        tokio::time::resume();
        assert!(matches!(outcome, Err(TransportError::Timeout(_))), "{outcome:?}");
    }
}

#[tokio::test]
async fn a_read_that_posts_follows_a_redirect_with_its_body_within_its_origin() {
    let other = Mock::start(ok).await;
    let elsewhere = other.url("/");
    let mock = Mock::start(move |request| match request.split(' ').nth(1).unwrap() {
        "/moved" => redirect(307, "/search"),
        "/away" => redirect(307, &elsewhere),
        _ => ok(request),
    })
    .await;
    let (egress, origins) =
        (Egress::new(loopback()).unwrap(), [Origin::of(&mock.url("")).unwrap()]);
    for (path, status) in [("/moved", 200), ("/away", 307)] {
        let mut search = request("POST", &mock.url(path));
        search.extensions_mut().insert(Effect::Read);
        assert_eq!(fetch(egress.to(&origins), search).await.unwrap().0, status);
    }
    let followed = &mock.requests()[1];
    assert!(followed.starts_with("POST /search ") && followed.ends_with("payload"), "{followed}");
    assert_eq!(other.connections(), 0);
}

#[tokio::test]
async fn a_head_that_curl_reads_is_read() {
    let many = (0..120).map(|n| format!("x-{n}: v\r\n")).collect::<String>();
    for headers in [&many, "x-a: folded\r\n line\r\n", "x-a : spaced\r\n", "x a: no name\r\n"] {
        let answer = reply(200, headers, b"ok");
        let mock = Mock::start(move |_| answer.clone()).await;
        let outcome = call(&Egress::new(loopback()).unwrap(), "GET", &mock.url("/")).await;
        assert_eq!(outcome, Ok((200, "ok".into())), "{headers}");
    }
}
