//! Squid with Debian's own configuration, and a company's list of domains.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use connectory_testbed::{Answer, Port, Process, Recorder};
use serde_json::json;
use tempfile::TempDir;

use super::certificates;
use crate::governance::shop::assert_says;
use crate::launch;
use crate::operations::nginx::Nginx;

/// `tls` stands for port 443, the only one to which Squid makes tunnels. Only Squid knows the names.
async fn squid(directory: &TempDir, port: &Port, tls: &Port) -> Process {
    let path = |name: &str| directory.path().join(name);
    std::fs::set_permissions(directory.path(), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::write(path("hosts"), "127.0.0.1 allowed.test\n").unwrap();
    let stock = std::fs::read_to_string("/etc/squid/squid.conf").unwrap();
    let configuration = stock
        .replace("\nacl SSL_ports port 443", &format!("\nacl SSL_ports port {}", tls.number()))
        .replace("\nhttp_port 3128", &format!("\nhttp_port {}", port.address()))
        .replace("\ninclude /etc/squid/conf.d/*.conf", "")
        .replace(
            "\nhttp_access allow localhost\n",
            "\nacl listed dstdomain -n allowed.test\nhttp_access allow listed\n",
        )
        + &format!(
            "hosts_file {}\ndns_nameservers 127.0.0.1\npid_filename none\naccess_log none\n\
             cache_log /dev/null\npinger_enable off\nnetdb_filename none\n",
            path("hosts").display()
        );
    std::fs::write(path("squid.conf"), configuration).unwrap();
    let mut command = Command::new("/usr/sbin/squid");
    let name = format!("test{}", port.number());
    let mut squid =
        Process::spawn(command.args(["-N", "-d1", "-n", &name, "-f"]).arg(path("squid.conf")));
    squid.line_after("Accepting HTTP Socket").await.unwrap();
    squid
}

#[tokio::test]
#[ignore = "needs Squid, nginx and openssl"]
async fn behind_squid_listed_domains_are_reached_by_name_and_the_rest_by_a_bypass() {
    let (directory, port, tls) = (TempDir::new().unwrap(), Port::reserve(), Port::reserve());
    let upstream = Recorder::start().await;
    upstream.always("*", Answer::json(&json!("reached")));
    let [authority, chain, key] = certificates(&directory).await;
    let _tls = Nginx::start(&tls, &[upstream.url()], Some((&chain, &key))).await;
    let _squid = squid(&directory, &port, &tls).await;
    let mut server = launch().args(["--proxy", &port.url(), "--ca-file", &authority]).start().await;
    let paths = json!({"/": {"get": {"operationId": "read"}, "post": {"operationId": "write"}}});
    server.add_definition("api", upstream.definition(&paths)).await;
    let (alice, mut agents) = (server.add_user("alice").await, Vec::new());
    for (name, url) in [
        ("secure", format!("https://allowed.test:{}", tls.number())),
        ("plain", upstream.url().replace("127.0.0.1", "allowed.test")),
        ("inside", upstream.url().to_owned()),
    ] {
        let document = json!({"connector": "api", "base_url": url, "actions": ["*"], "require_approval": "never"});
        agents.push(alice.agent(&server.create_connection(name, document).await.url));
    }
    let refusal = async || agents[2].call("read", json!({})).await.text().to_owned();
    assert_says(&refusal().await, &["403", "--proxy-by-name", "--proxy-bypass"]);

    server.restart_with(|launch| launch.args(["--proxy-by-name"])).await.unwrap();
    assert_says(&refusal().await, &["403", "--proxy-bypass"]);

    server.restart_with(|launch| launch.args(["--proxy-bypass", "127.0.0.0/8"])).await.unwrap();
    for (agent, is_proxied) in agents.iter().zip([false, true, false]) {
        for tool in ["read", "write"] {
            assert_eq!(agent.call(tool, json!({})).await.json(), "reached");
            assert_eq!(upstream.last().header("via").is_some(), is_proxied);
        }
    }
}
