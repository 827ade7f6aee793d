use super::*;

async fn proxy() -> Mock {
    Mock::start(|request| match request.starts_with("CONNECT") {
        true => b"HTTP/1.1 200 OK\r\n\r\n".to_vec(),
        false => reply(200, "", b"proxied"),
    })
    .await
}

fn through(proxy: &Mock, bypass: &[&str], by_name: bool) -> EgressConfig {
    let bypass = bypass.iter().map(|text| text.parse().unwrap()).collect();
    let proxy = Proxy::new(&format!("http://me:p%40ss@{}", proxy.address), bypass, by_name);
    EgressConfig { proxy: Some(proxy.unwrap()), ..loopback() }
}

#[tokio::test]
async fn a_proxy_is_asked_for_a_checked_address_or_else_for_a_name() {
    let upstream = Mock::start(ok).await;
    let url = format!("http://localhost:{}/", upstream.address.port());
    let asked = [format!("CONNECT {} ", upstream.address), format!("GET {url} ")];
    for (by_name, asked) in [false, true].into_iter().zip(asked) {
        let proxy = proxy().await;
        let strict = EgressConfig { allow_networks: Vec::new(), ..through(&proxy, &[], by_name) };
        refusal(call(&Egress::new(strict).unwrap(), "GET", &url).await);
        assert_eq!(proxy.connections(), 0);

        let egress = Egress::new(through(&proxy, &[], by_name)).unwrap();
        assert_eq!(call(&egress, "GET", &url).await.unwrap().1, "proxied");
        let first = &proxy.requests()[0];
        assert!(first.starts_with(&asked) && first.contains("Basic bWU6cEBzcw=="), "{first}");
    }
    assert_eq!(upstream.connections(), 0);
}

#[tokio::test]
async fn what_bypasses_the_proxy_is_not_shown_its_password() {
    let (upstream, proxy) = (Mock::start(ok).await, proxy().await);
    let url = format!("http://localhost:{}/", upstream.address.port());
    for (bypass, by_name) in [("127.0.0.0/8", false), ("127.0.0.0/8", true), ("localhost", true)] {
        let egress = Egress::new(through(&proxy, &[bypass], by_name)).unwrap();
        assert_eq!(call(&egress, "GET", &url).await.unwrap().1, "ok");
    }
    assert!(proxy.connections() == 0 && !upstream.requests().concat().contains("proxy-"));
}

#[tokio::test]
async fn a_proxys_refusal_names_the_option_that_helps() {
    let url = Mock::start(ok).await.url("/");
    for (status, by_name, option) in
        [(403, false, "`--proxy-by-name`"), (407, false, "password"), (407, true, "password")]
    {
        let proxy = Mock::start(move |_| reply(status, "", b"")).await;
        let egress = Egress::new(through(&proxy, &[], by_name)).unwrap();
        assert!(refusal(call(&egress, "POST", &url).await).contains(option));
    }
}

#[tokio::test]
async fn a_tunnel_keeps_the_greeting_of_a_server_that_speaks_first() {
    let proxy = Mock::start(|_| b"HTTP/1.1 200 OK\r\n\r\nhello".to_vec()).await;
    let database = Origin::new("mysql", "localhost", proxy.address.port()).unwrap();
    let egress = Egress::new(through(&proxy, &[], true)).unwrap();
    let dialer = egress.to(std::slice::from_ref(&database)).dialer().unwrap();
    let mut greeting = [0; 5];
    dialer.connect(&database).await.unwrap().stream.read_exact(&mut greeting).await.unwrap();
    assert_eq!(&greeting, b"hello");
    assert!(proxy.requests()[0].starts_with("CONNECT localhost:"));
}
