//! nginx in front of servers, as a balancer or as the end of TLS.

use std::fs;
use std::process::Command;

use connectory_testbed::{Port, Process, eventually};
use tempfile::TempDir;
use tokio::net::TcpStream;

pub(super) struct Nginx {
    _process: Process,
    _home: TempDir,
}

impl Nginx {
    /// `tls` is a certificate's file and its key's.
    pub(super) async fn start(port: &Port, backends: &[&str], tls: Option<(&str, &str)>) -> Self {
        let home = TempDir::new().unwrap();
        let server = |url: &&str| format!("server {} fail_timeout=1s;", &url["http://".len()..]);
        let servers = String::from_iter(backends.iter().map(server));
        let tls = tls
            .map(|(chain, key)| format!("ssl; ssl_certificate {chain}; ssl_certificate_key {key}"));
        let buffers = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let buffers = String::from_iter(buffers.map(|it| format!("{it}_temp_path {it};")));
        let settings = format!(
            "daemon off; master_process off; pid pid; events {{}}
             http {{
               access_log off; {buffers}
               upstream backends {{ {servers} }}
               server {{
                 listen {} {};
                 location / {{ proxy_pass http://backends; proxy_set_header Host $http_host; }}
               }}
             }}",
            port.address(),
            tls.unwrap_or_default(),
        );
        fs::write(home.path().join("nginx.conf"), settings).unwrap();
        let mut nginx = Command::new("/usr/sbin/nginx");
        let process =
            Process::spawn(nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(home.path()));
        eventually(async || TcpStream::connect(port.address()).await.is_ok()).await;
        Self { _process: process, _home: home }
    }
}
